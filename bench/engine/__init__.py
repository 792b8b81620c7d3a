"""What runs a pairing of a model and a task."""
