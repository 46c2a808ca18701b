"""Proofs, signed checkpoints and the export format. Nothing here touches a database."""
