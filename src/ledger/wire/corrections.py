"""Forgetting and correcting a fact, a memory or a relationship."""

from msgspec import Struct

from ledger.wire.beliefs import Belief
from ledger.wire.common import Id, Json, Scoped, Text
from ledger.wire.time import Time


class Forgetting(Scoped, kw_only=True):
    """A request to take a fact, a memory or a relationship out of every later prompt.

    `by_model` says that a model asks. It cannot remove what is pinned or from a person.
    `take_back` treats a turn as never said, so it leaves all that was also said elsewhere.
    """

    id: Id
    reason: Text | None = None
    by_model: bool = False
    take_back: bool = False


class Forgotten(Struct, frozen=True):
    """The ids of what a forget took, oldest first. What had gone before is not listed.

    `proposals` were held, and are turned down. `kept` would have gone, had a person asked.
    """

    facts: list[str]
    memories: list[str]
    relationships: list[str]
    proposals: list[str]
    session_items: list[str]
    kept: list[str]


class NewCorrection(Scoped, kw_only=True):
    """A person's correction of a fact, a memory or a relationship.

    `value` is a fact's new value, a memory's whole new text, or a relationship's new `to_subject`.
    With `changed`, the old one was true until `valid_from`, or until now. Without, it never was.
    """

    id: Id
    value: Json
    changed: bool = False
    valid_from: Time | None = None
    reason: Text | None = None


class Corrected(Struct, frozen=True):
    """What a correction did. `id` is the record that holds in place of the one `replaced`.

    `resolved` are the conflicts that it closed. `standing` are other owners' beliefs that still
    say otherwise.
    """

    id: str
    replaced: str
    resolved: list[str]
    standing: list[Belief]
