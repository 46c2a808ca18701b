"""Forget or correct a fact, a memory or a relationship."""
