"""From a file or a folder to a table, indexed by the row numbers that an editor would show."""
