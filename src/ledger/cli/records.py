"""Records of any kind, in few enough words for a terminal."""

from collections.abc import Sequence

from msgspec import NODEFAULT
from msgspec.structs import fields

from ledger.wire.codec import encode
from ledger.wire.common import Record
from ledger.wire.time import Time

_COLUMNS = {
    "Belief": ["subject", "predicate", "value", "confidence", "valid_from", "valid_to"],
    "DeclaredPredicate": ["name", "cardinality"],
    "Signal": ["user_id", "type", "content", "intensity", "occurred_at", "resolved"],
    "Decision": ["id", "question", "choice", "confidence", "decided_at"],
    "Outcome": ["id", "decision_id", "correct", "observed_at"],
    "Memory": ["user_id", "content", "memory_type", "importance", "occurred_at", "status"],
    "Agent": ["id", "name", "model", "version", "deleted"],
    "IntakeItem": ["agent_id", "subject", "predicate", "value", "status", "pending", "resolution"],
}
_LEADING_FIELDS = 5


def columns_of(records: Sequence[Record]) -> list[str]:
    """For a kind that is not listed: its owner, its first fields, and what has befallen it."""
    kind = type(records[0])
    if kind.__name__ in _COLUMNS:
        return _COLUMNS[kind.__name__]
    own = [one for one in fields(kind) if one.name not in Record.__struct_fields__]

    def filled(name: str, default: object = NODEFAULT) -> bool:
        return any(getattr(one, name) not in (None, (), [], {}, default) for one in records)

    leading = [one.name for one in own if filled(one.name)][:_LEADING_FIELDS]
    moved = [f.name for f in own if f.default is not NODEFAULT and filled(f.name, f.default)]
    return [*dict.fromkeys([*filter(filled, ["user_id"]), *leading, *moved])]


def summary(record: Record) -> str:
    values = ((name, getattr(record, name)) for name in columns_of([record]) if name != "id")
    return ", ".join(f"{name} {_text(value)}" for name, value in values if value is not None)


def changes(before: Record, after: Record, names: Sequence[str]) -> str:
    return "; ".join(
        f"{name}: {_text(getattr(before, name))} -> {_text(getattr(after, name))}" for name in names
    )


def _text(value: object) -> str:
    return value.text[:19] + "Z" if isinstance(value, Time) else encode(value).decode()
