"""Writing and reading beliefs, predicates and relationships."""
