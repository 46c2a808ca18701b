"""Export decisions for a spreadsheet."""

from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator

from msgspec.structs import asdict, replace

from ledger.domain.core.spreadsheets import csv_of
from ledger.projections.decisions.decisions import OUTCOMES
from ledger.service.decisions import decisions
from ledger.service.engine.callers import Caller
from ledger.service.engine.ledger import Ledger
from ledger.service.engine.tasks import task
from ledger.service.engine.use_cases import Reply, reads, serves
from ledger.store.models.view import View
from ledger.wire import endpoints
from ledger.wire.common import Page
from ledger.wire.decisions import Decision, DecisionFilter, DecisionQuery, Outcome

_Row = list[object]

_COLUMNS = [
    "id",
    "decided_at",
    "question",
    "choice",
    "confidence",
    "correct",
    "automated",
    "policy",
    "subject",
    "user_id",
    "agent_id",
    "rationale",
    "alternatives",
    "evidence",
    "seen_position",
    "reflex_version",
    "trace_id",
    "metadata",
    "actual",
    "observed_at",
]


@serves(endpoints.DECISIONS_CSV)
@task()
def export(ledger: Ledger, caller: Caller, chosen: DecisionFilter) -> Reply[Iterable[bytes]]:
    """List all decisions that match as CSV, newest first.

    Text that a spreadsheet would take for a formula starts with an apostrophe.
    """
    query = DecisionQuery(**asdict(chosen), limit=1000)
    first = ledger.run(caller, _rows, query)
    query = replace(query, as_of=None, as_of_position=first.position)
    return Reply(_pieces(ledger, caller, query, first.value), first.position)


def _pieces(
    ledger: Ledger, caller: Caller, query: DecisionQuery, page: Page[_Row]
) -> Iterator[bytes]:
    # Without the mark, Excel does not read it as UTF-8.
    yield BOM_UTF8 + csv_of([_COLUMNS, *page.items])
    while page.next_cursor is not None:
        page = ledger.run(caller, _rows, replace(query, cursor=page.next_cursor)).value
        yield csv_of(page.items)


@reads()
def _rows(view: View, query: DecisionQuery) -> Page[_Row]:
    page = decisions.query.function(view, query)
    ids = [decision.verdict.outcome_id for decision in page.items if decision.verdict]
    outcomes = view.rows(OUTCOMES).among("id", ids).all() if ids else []
    by_decision = {outcome.decision_id: outcome for outcome in outcomes}
    rows = [_row(decision, by_decision.get(decision.id)) for decision in page.items]
    return Page(rows, page.next_cursor)


def _row(decision: Decision, outcome: Outcome | None) -> _Row:
    """`outcome` is the one that gave the decision's verdict."""
    fields = asdict(decision) | {
        "correct": decision.verdict.correct if decision.verdict else None,
        "actual": outcome.actual if outcome else None,
        "observed_at": outcome.observed_at if outcome else None,
    }
    return [fields[name] for name in _COLUMNS]
