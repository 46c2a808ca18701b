"""What a record says."""

from ledger.domain.beliefs.items import (
    in_words,
    indexed_value,
    is_store_item,
    is_unindexed,
    title_of,
)
from ledger.recall.pieces import pieces_of
from ledger.wire.beliefs import Belief
from ledger.wire.codec import encode
from ledger.wire.common import Json
from ledger.wire.memories import Memory
from ledger.wire.relationships import Relationship

Searchable = Belief | Memory
Indexed = Searchable | Relationship
"""No vector is stored for a relationship: a recall makes it, and the index keeps it."""


def content_of(record: Indexed) -> str:
    """As a hit shows it."""
    if isinstance(record, Memory):
        return record.content
    if isinstance(record, Relationship):
        return f"{record.from_subject} {record.relationship_type} {record.to_subject}"
    if is_store_item(record):
        return f"{title_of(record)}: {in_words(indexed_value(record))}"
    value = record.value if isinstance(record.value, str) else encode(record.value).decode()
    return f"{record.subject} {record.predicate}: {value}"


def text_of(record: Indexed) -> str:
    """As it is searched. This never changes for a record, so its vector is made once."""
    if isinstance(record, Memory):
        return record.content
    if isinstance(record, Relationship):
        return content_of(record).replace("_", " ")
    if is_store_item(record):
        return content_of(record)
    return f"{record.subject} {record.predicate.replace('_', ' ')}: {_plain(record.value)}"


def names_of(record: Indexed) -> tuple[str, ...]:
    """What finds it by keyword, beside its text: its tags, and the name of its document."""
    if isinstance(record, Memory) and record.document:
        return (*record.tags, record.document.title or record.document.key)
    return getattr(record, "tags", ())


def further_texts(record: Indexed) -> list[str]:
    """What is embedded beside its start: its pieces, and the question that a belief answers."""
    if is_unindexed(record):
        return []
    texts = ["".join(piece).strip() for piece in pieces_of(text_of(record))]
    if isinstance(record, Belief) and is_about_its_user(record):
        texts.append(f"What is my {record.predicate.replace('_', ' ')}?")
    return texts


def is_about_its_user(record: Indexed) -> bool:
    if not isinstance(record, Belief):
        return False
    if record.user_id is None:
        return record.subject.partition(":")[0] == "user"
    return record.subject in ("user", record.user_id, f"user:{record.user_id}")


def _plain(value: Json) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{name} {_plain(item)}" for name, item in value.items())
    if isinstance(value, list):
        return ", ".join(map(_plain, value))
    return value if isinstance(value, str) else encode(value).decode()
