"""The six sets of displays."""
