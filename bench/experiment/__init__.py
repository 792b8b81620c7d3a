"""`bench experiment`: a choice task as a web page for people."""
