"""What a model is shown: the context, and what is marked in it."""
