"""How messages become the turns of a thread."""
