"""Memories, how they fade, and how they are consolidated."""
