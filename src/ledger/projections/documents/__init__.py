"""Queries for documents, whose passages are in the table of memories."""
