"""When two values say the same thing, and how a value reads as text."""

from ledger.domain.core.unicode import normalize
from ledger.domain.core.values import canonical
from ledger.wire.codec import encode
from ledger.wire.common import Json


def likeness(value: Json) -> bytes:
    """Equal for values whose strings differ only in case, or in the amount of white space."""
    return canonical(_folded(value))


def as_text(value: Json) -> str:
    return value if isinstance(value, str) else encode(value).decode()


def folded_text(text: str) -> str:
    return " ".join(normalize("NFD", text).casefold().split())


def _folded(value: Json) -> Json:
    if isinstance(value, str):
        return folded_text(value)
    if isinstance(value, dict):
        return {key: _folded(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_folded(item) for item in value]
    return value
