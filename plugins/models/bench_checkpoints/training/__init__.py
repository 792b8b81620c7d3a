"""This package trains a series of checkpoints on an ImageFolder."""
