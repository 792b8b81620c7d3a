"""The sets of displays."""
