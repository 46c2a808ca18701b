"""The HTTP edge: it translates requests to use cases and holds no rule."""
