"""Operational tables, which are outside the log."""
