"""What was retracted joins another log as a *blank*: a record with its history and no text.

A blank keeps its place, so neither an older export nor a resent turn brings the text back.
"""

from collections.abc import Sequence
from typing import Any, TypeVar

from msgspec import NODEFAULT
from msgspec.structs import fields, replace

from ledger.domain.conversations.conversations import digest_of
from ledger.domain.core.events import Event
from ledger.domain.core.scope import Owner
from ledger.domain.memories.memory_events import TurnRecorded
from ledger.domain.merging.translation import ID_FIELDS
from ledger.wire.conversations import Message

E = TypeVar("E", bound=Event)

BLANK = "[removed]"
"""It stands for each text that an event must have. Events keep it, so it is a stored format."""

_NEEDED_TEXTS = (
    *("content", "subject", "predicate", "value"),
    *("from_subject", "to_subject", "relationship_type"),
)
_KEPT = (
    *("actor", *ID_FIELDS, "thread", "message_id", "first_position", "answers_position"),
    *("valid_to", "cardinality", "memory_type", "evidence", "seen_position"),
)


def blanked(event: E) -> E:
    """An optional field is dropped unless it is known to hold no text, so a new one leaks none."""
    changes: dict[str, Any] = {}
    for field in fields(event):
        if field.required:
            if field.name in _NEEDED_TEXTS:
                changes[field.name] = BLANK
        elif field.name not in _KEPT and field.type is not bool:
            has_factory = field.default is NODEFAULT
            changes[field.name] = field.default_factory() if has_factory else field.default
    return replace(event, **changes)


def is_blank(record: object) -> bool:
    """It takes a memory or a belief, or the first event of one."""
    return BLANK in (getattr(record, "content", None), getattr(record, "predicate", None))


def message_of(turn: TurnRecorded) -> tuple[str, int, str]:
    """The parts of one long message share their conversation, place and digest."""
    return turn.conversation, turn.place, turn.digest


def digest_for(user_id: str, parts: Sequence[TurnRecorded]) -> str:
    """A message's digest as this user's. A blank was given it while it still had its text.

    A message that was edited back to an earlier text has that text twice.
    """
    first, texts = parts[0], dict.fromkeys(part.content for part in parts)
    if is_blank(first):
        return first.digest
    name = first.speaker if first.named else None
    return digest_of(Message(role=first.role, name=name, content="".join(texts)), Owner(user_id))
