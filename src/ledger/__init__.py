"""Cognition Ledger: memory for AI agents that can be trusted and audited.

The names exported here are the public Python API. Every submodule is internal.
"""

__version__ = "1.0.0"

__all__ = ["__version__"]
