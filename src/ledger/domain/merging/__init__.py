"""The rules by which one log takes in the events of another."""
