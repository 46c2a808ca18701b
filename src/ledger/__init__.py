"""Cognition Ledger: memory for AI agents that can be trusted and audited.

The names in `public.py`, and `ledger.langgraph`, `ledger.openai_agents` and `ledger.pydantic_ai`,
are the public Python API. All other submodules are internal. `public.py` is loaded when one of
its names is first used, so that a command or a server does not load the client.
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ledger.public import *  # noqa: F403
    from ledger.public import __version__ as __version__
else:
    from importlib import import_module
    from importlib.util import find_spec

    def __dir__() -> list[str]:
        names = vars(import_module("ledger.public"))
        return sorted(["__version__", *(name for name in names if not name.startswith("_"))])

    def __getattr__(name: str) -> object:
        if name == "__all__":
            return __dir__()
        # `from ledger import tracing` asks here first, and then imports the submodule itself.
        is_submodule = name.isidentifier() and find_spec(f"ledger.{name}") is not None
        if is_submodule or name not in __dir__():
            raise AttributeError(f"module 'ledger' has no attribute {name!r}")
        value = globals()[name] = getattr(import_module("ledger.public"), name)
        return value
