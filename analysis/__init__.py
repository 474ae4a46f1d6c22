"""What is read off any fit: tables of words and documents, and segments."""
