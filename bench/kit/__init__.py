"""Any plugin may borrow these tools for drawing, displays, torch and downloads."""
