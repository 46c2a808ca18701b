"""Beliefs in which an agent framework keeps its own data. These names are a stored format."""

import re

from ledger.domain.core.likeness import as_text
from ledger.wire.beliefs import Belief
from ledger.wire.common import Json, Record

STORE_ITEM = "langgraph"
"""The predicate of an item in the LangGraph store."""
STORE_PREFIX = "langgraph:"
SESSION_ITEM = "agent_session.item"
"""The predicate of what a session keeps verbatim, such as a tool's call or result."""

Path = tuple[str, ...]

_UUID = re.compile(r"[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}", re.IGNORECASE)


def is_store_item(belief: Belief) -> bool:
    return belief.predicate == STORE_ITEM and belief.subject.startswith(STORE_PREFIX)


def is_session_item(record: Record) -> bool:
    """It is part of a transcript, and goes as its thread's turns do."""
    return isinstance(record, Belief) and record.predicate == SESSION_ITEM


def session_subject(thread: str) -> str:
    return f"agent_session:{thread}"


def is_unindexed(record: Record) -> bool:
    """It is kept only to be read back: it is in no recall or context, and no model is sent it."""
    if isinstance(record, Belief) and is_store_item(record):
        return record.metadata.get("indexed") is False
    return is_session_item(record)


def indexed_value(belief: Belief) -> Json:
    """What recall, context and models see of it. A store's item may name only some fields."""
    if is_store_item(belief) and isinstance(texts := belief.metadata.get("indexed"), list):
        return texts
    return belief.value


def subject_of(namespace: Path, key: str) -> str:
    """A label is never empty and has no dot, so the first two dots end the namespace."""
    return f"{STORE_PREFIX}{'.'.join(namespace)}..{key}"


def place_of(item: Belief) -> tuple[Path, str]:
    labels, _, key = item.subject.removeprefix(STORE_PREFIX).partition("..")
    return tuple(labels.split(".")), key


def is_filed_under(item: Belief, user_id: str) -> bool:
    """Whether a store's item names the user in its namespace, or as its key among `users`."""
    namespace, key = place_of(item)
    return user_id in namespace or (key == user_id and namespace[-1] in ("user", "users"))


def title_of(item: Belief) -> str:
    """Its namespace and key, less the UUIDs, which tell a reader nothing."""
    namespace, key = place_of(item)
    names = [one for one in (*namespace, key) if one and not _UUID.fullmatch(one)]
    return " / ".join(names).replace("_", " ") or "item"


def in_words(value: Json) -> str:
    """As in `diet: vegan; pets: (cat, dog)`."""
    if isinstance(value, dict):
        return "; ".join(f"{name.replace('_', ' ')}: {_part(one)}" for name, one in value.items())
    return ", ".join(map(_part, value)) if isinstance(value, list) else as_text(value)


def _part(value: Json) -> str:
    return f"({in_words(value)})" if isinstance(value, dict | list) else as_text(value)
