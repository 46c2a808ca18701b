"""Says of each line of a context's text which records it shows, and why it was chosen."""

from collections import deque
from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from ledger.domain.search.context import Composition
from ledger.domain.search.context_budget import Reason


class ExplainedLine(Struct, frozen=True):
    """One line of text. A tag or a date shows no record, and has no `reason`.

    A `source` is the sentence that an extracted belief came from. A match has its `rank` among
    all that the query found, from 1. It is `beside` if it hardly matches by itself.
    """

    text: str
    ids: Sequence[str] = ()
    reason: Reason | Literal["source", "beside"] | None = None
    rank: int | None = None


def explain(made: Composition) -> list[ExplainedLine]:
    """For XML. A record is printed on one line, which at most has a time of day put before it."""
    reasons = {name: why for budget in made.budgets for name, why in budget.reasons().items()}
    matches = list(enumerate(made.material.matches or (), 1))
    waiting, explained = deque(made.printed), []
    for text in made.context.text.split("\n"):
        if not waiting or not f"{text}\n".endswith(made.layout.line(waiting[0])):
            explained.append(ExplainedLine(text))
            continue
        ids = waiting.popleft().ids
        if (reason := reasons.get(ids[0])) != "match":
            explained.append(ExplainedLine(text, ids, reason or "source"))
            continue
        rank, match = next((rank, match) for rank, match in matches if match.id in ids)
        explained.append(ExplainedLine(text, ids, "beside" if match.is_beside else "match", rank))
    return explained
