"""The models that propose facts: how each has done, and how the one in use stands."""

from typing import Literal

from msgspec import Struct

from ledger.wire.beliefs import ConfidenceLevel


class ConfidenceScore(Struct, frozen=True):
    """The accepted proposals whose confidence reached this level, and not the next."""

    confidence: ConfidenceLevel
    accepted: int
    changed: int
    wrong: int


class ExtractorScore(Struct, frozen=True, kw_only=True):
    """How one extractor's proposals have fared.

    Each proposal is `accepted`, `reinforced`, `held` or `rejected`. A held one that is reviewed
    moves to `accepted` and counts as `approved`, or moves to `rejected` and counts as `declined`.

    Of the accepted, `changed` were since superseded or ended, `wrong` corrected or retracted, and
    `undone` taken back with their label. Errors that nobody has found are in no count.
    """

    extractor: str
    calls: int
    tokens: int
    proposed: int
    accepted: int
    reinforced: int
    held: int
    rejected: int
    approved: int = 0
    declined: int = 0
    changed: int
    wrong: int
    undone: int
    by_confidence: list[ConfidenceScore]


class ExtractorStatus(Struct, frozen=True):
    """Whether the extractor works, and how much waits for it.

    `waiting` user turns will be sent; `stuck` ones failed, and wait for `ledger extract`.

    It is `failed` while any turn's last try did, and `reason` says why.
    """

    state: Literal["off", "ready", "failed"]
    extractor: str | None = None
    waiting: int = 0
    stuck: int = 0
    reason: str | None = None
