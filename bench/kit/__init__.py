"""Any plugin may borrow these tools for drawing, displays, torch, downloads and progress."""
