"""The figures. They are built without pyplot, so they touch no global state."""
