"""This package keeps results and embeddings on disk, and finds them again."""
