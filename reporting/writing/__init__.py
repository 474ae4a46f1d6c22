"""What goes into a paper: its methods, its figures, and tests of its topics by people."""
