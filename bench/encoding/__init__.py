"""From a network or a function to cached vectors."""
