"""Use cases, one module per capability. The only layer that the edges call."""
