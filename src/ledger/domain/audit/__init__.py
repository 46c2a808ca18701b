"""The Merkle tree, erasure, holds and retention."""
