"""What the use cases of several capabilities share."""
