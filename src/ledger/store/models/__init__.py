"""How read models are declared, filled, queried and cleared."""
