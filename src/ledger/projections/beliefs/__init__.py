"""The read models of beliefs, predicates and relationships."""
