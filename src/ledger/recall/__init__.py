"""Search: words, vectors, the index of a scope, and the scorer."""
