"""The Merkle tree, holds and retention rules."""
