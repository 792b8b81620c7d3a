"""Checks on the generated panels, for the tests and the audit. Scoring uses none of them."""
