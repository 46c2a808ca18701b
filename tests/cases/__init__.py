"""What the isolation and erasure tests walk. Each capability has a module here, with:

- `populate(world)`, which writes each of its kinds of record as Ines, with MARKER in their text;
- `CALLS`, which has a `Call` for each of its routes, by method and path.
"""

import pkgutil
from collections.abc import Callable
from importlib import import_module
from typing import NamedTuple

USER = "ines"
AGENT = "scout"
SUBJECT = f"user:{USER}"
MARKER = "quenzifar"


class Call(NamedTuple):
    """A request that is aimed at Ines's records.

    id: the key in `World.ids` of the path's parameter, or that parameter itself.
    given: gives the body or the query, from `World.ids`.
    differs: why a stranger's reply may differ from the one in a tenant without Ines.
    tenant_wide: its records are read in every scope, and changed only by an unbound credential.
    prepare: adds to the world what only this call needs.
    no_agent: it is for all of a user's agents, so a key that is bound to one is refused.
    """

    id: str | None = None
    given: Callable[[dict], dict] = lambda _ids: {}
    differs: str | None = None
    tenant_wide: bool = False
    prepare: Callable[["World"], None] = lambda _world: None
    no_agent: bool = False


class World:
    """A tenant in which Ines's agent has written one of everything."""

    def __init__(self, admin):
        self.admin = admin
        self.ines = admin.with_key(user_id=USER, agent_id=AGENT)
        self.ids = {}
        for module in sorted(modules(), key=lambda one: one.__name__ != f"{__name__}.core"):
            module.populate(self)


def modules():
    return [import_module(f"{__name__}.{one.name}") for one in pkgutil.iter_modules(__path__)]


def calls():
    return {route: call for module in modules() for route, call in module.CALLS.items()}
