"""The models of a document's time, class or number."""
