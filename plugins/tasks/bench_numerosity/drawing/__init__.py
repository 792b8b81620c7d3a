"""This package draws the sets of displays."""
