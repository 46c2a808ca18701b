"""The order of each conversation's turns."""
