"""Confidence as a score or as a level."""

from ledger.wire.beliefs import Confidence, ConfidenceLevel

SCORES: dict[ConfidenceLevel, float] = {
    "confirmed": 0.99,
    "high": 0.85,
    "moderate": 0.7,
    "low": 0.5,
    "speculative": 0.3,
}
DEFAULT = SCORES["high"]


def score_of(confidence: Confidence | None) -> float:
    if confidence is None:
        return DEFAULT
    return SCORES[confidence] if isinstance(confidence, str) else float(confidence)


def level_of(score: float) -> ConfidenceLevel:
    """The highest level that the score reaches; below all of them, the lowest."""
    return next((level for level, least in SCORES.items() if score >= least), "speculative")
