"""Submitting facts, resolving conflicts, and defining agents."""
