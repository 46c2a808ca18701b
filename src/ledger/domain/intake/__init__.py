"""Facts that agents and models propose, and the conflicts that they raise."""
