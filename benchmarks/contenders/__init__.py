"""The libraries that speed.py compares. Each runs in a process of its own."""
