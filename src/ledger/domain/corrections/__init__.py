"""The rules of forgetting and correcting."""
