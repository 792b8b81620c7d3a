"""These functions do the commands' work. A command parses its options, calls one of them, and prints."""
