"""The read models of shares and signing keys, and queries for knowledge objects."""
