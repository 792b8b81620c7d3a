"""This package is the `bench` command. Heavy imports stay inside the commands that need them."""
