"""Which rows of imported files are in the log."""
