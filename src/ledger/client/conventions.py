"""Names and scores by convention, and context for a prompt. None of it needs a ledger."""

from collections.abc import Mapping
from enum import StrEnum
from types import MappingProxyType
from typing import Any, get_args

import msgspec

from ledger.domain.core import confidence
from ledger.domain.people import signals
from ledger.wire.codec import encode
from ledger.wire.errors import ValidationError
from ledger.wire.memories import MemoryType
from ledger.wire.people import Identity
from ledger.wire.signals import SignalType


class ConfidenceLevel(StrEnum):
    CONFIRMED = "confirmed"
    HIGH = "high"
    MODERATE = "moderate"
    LOW = "low"
    SPECULATIVE = "speculative"


ConfidenceScores: Mapping[str, float] = MappingProxyType(
    {ConfidenceLevel(level): score for level, score in confidence.SCORES.items()}
)

SYSTEM_SIGNAL_TYPES: frozenset[SignalType] = frozenset(get_args(SignalType))
POSITIVE_SIGNALS = signals.POSITIVE
NEGATIVE_SIGNALS = signals.NEGATIVE


def confidence_to_score(level: str) -> float:
    """0.99 for `confirmed`, down to 0.3 for `speculative`."""
    if level not in ConfidenceScores:
        raise ValidationError(f"expected one of {', '.join(ConfidenceScores)}", field="level")
    return ConfidenceScores[level]


def score_to_confidence(score: float) -> ConfidenceLevel:
    """The highest level that the score reaches; below all of them, `speculative`."""
    if not 0 <= score <= 1:
        raise ValidationError("must be from 0 to 1", field="score")
    return ConfidenceLevel(confidence.level_of(score))


def categorize_memory_type(content: str) -> MemoryType:
    """What `memory_type="auto"` would choose. It goes by English words."""
    from ledger.domain.memories.memories import categorise

    return categorise(content)


def to_dict(result: msgspec.Struct) -> dict[str, Any]:
    """A record or other result as the HTTP API gives it, ready for `json.dumps`."""
    return msgspec.json.decode(encode(result), type=dict[str, Any])


def to_context_xml(user: Identity, *, max_tokens: int = 2000) -> str:
    """What `users.identify` gave, as one XML element in which stored text stays text."""
    from ledger.domain.search.context import context_of

    return context_of(user, "xml", max_tokens).text
