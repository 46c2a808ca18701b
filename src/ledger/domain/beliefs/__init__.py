"""Beliefs, their predicates, and relationships."""
