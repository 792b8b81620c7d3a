"""This package turns a network or a function into cached vectors."""
