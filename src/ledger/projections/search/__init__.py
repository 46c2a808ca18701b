"""The vectors of memories and beliefs."""
