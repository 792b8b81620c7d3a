"""This package holds the two kinds of task that the core fills in: choices and ratings."""
