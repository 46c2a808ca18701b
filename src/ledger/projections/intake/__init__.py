"""The read models of intake items and agents."""
