"""Each class of concept has a file that generates its panels, from a small vocabulary of shapes."""
