"""Labeled LDA, in which a document uses only its own labels' topics and the shared ones."""
