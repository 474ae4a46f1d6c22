"""What is taken out of a text, or mended in it, before its words are counted."""
