"""Documents, and how they are split into passages."""
