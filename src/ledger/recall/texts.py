"""What a record says."""

from ledger.wire.beliefs import Belief
from ledger.wire.codec import encode
from ledger.wire.common import Json
from ledger.wire.memories import Memory

Searchable = Belief | Memory


def content_of(record: Searchable) -> str:
    """As a hit shows it."""
    if isinstance(record, Memory):
        return record.content
    value = record.value if isinstance(record.value, str) else encode(record.value).decode()
    return f"{record.subject} {record.predicate}: {value}"


def text_of(record: Searchable) -> str:
    """As it is searched. This never changes for a record, so its vector is made once."""
    if isinstance(record, Memory):
        return record.content
    return f"{record.subject} {record.predicate.replace('_', ' ')}: {_plain(record.value)}"


def _plain(value: Json) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{name} {_plain(item)}" for name, item in value.items())
    if isinstance(value, list):
        return ", ".join(map(_plain, value))
    return value if isinstance(value, str) else encode(value).decode()
