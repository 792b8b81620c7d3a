"""Training a checkpoint series on an ImageFolder."""
