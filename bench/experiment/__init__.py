"""`bench experiment` writes a choice task as a web page for people."""
