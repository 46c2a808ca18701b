"""The console's queries, which have no tables of their own."""
