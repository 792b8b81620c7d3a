"""Generators of panels: one file for each class, over a small vocabulary of shapes."""
