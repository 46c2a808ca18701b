"""Says of each line of a context's text which records it shows, and why it was chosen."""

from collections import deque
from collections.abc import Sequence
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from ledger.domain.search.context import Composition
from ledger.domain.search.context_budget import Reason


class ExplainedLine(Struct, frozen=True):
    """One line of text. A tag or a date shows no record, and has no `reason`.

    A `source` is the sentence that an extracted belief came from. A match is `beside` if it hardly
    matches by itself. `rank` is the line's place among all that the query found, from 1.
    """

    text: str
    ids: Sequence[str] = ()
    reason: Reason | Literal["source", "beside"] | None = None
    rank: int | None = None


def explain(made: Composition) -> list[ExplainedLine]:
    """For XML. A record is printed on one line, which at most has a time of day put before it."""
    reasons = {name: why for budget in made.budgets for name, why in budget.reasons().items()}
    matches = made.material.matches or ()
    ranks = {match.id: rank for rank, match in enumerate(matches, 1)}
    waiting, explained = deque(made.printed), []
    for text in made.context.text.split("\n"):
        if not waiting or not f"{text}\n".endswith(made.layout.line(waiting[0])):
            explained.append(ExplainedLine(text))
            continue
        ids = waiting.popleft().ids
        rank = min((ranks[name] for name in ids if name in ranks), default=None)
        line = ExplainedLine(text, ids, reasons.get(ids[0], "source"), rank)
        is_beside = line.reason == "match" and rank is not None and matches[rank - 1].is_beside
        explained.append(replace(line, reason="beside") if is_beside else line)
    return explained
