"""Export decisions for a spreadsheet."""

from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator

from msgspec.structs import asdict, replace

from ledger.domain.core.spreadsheets import csv_of
from ledger.service.decisions import decisions
from ledger.service.engine.callers import Caller
from ledger.service.engine.ledger import Ledger
from ledger.service.engine.tasks import task
from ledger.service.engine.use_cases import Reply, serves
from ledger.wire import endpoints
from ledger.wire.common import Page
from ledger.wire.decisions import Decision, DecisionFilter, DecisionQuery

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
]


@serves(endpoints.DECISIONS_CSV)
@task()
def export(ledger: Ledger, caller: Caller, chosen: DecisionFilter) -> Reply[Iterable[bytes]]:
    """List all decisions that match as CSV, newest first.

    Text that a spreadsheet would take for a formula starts with an apostrophe.
    """
    query = DecisionQuery(**asdict(chosen), limit=1000)
    first = ledger.run(caller, decisions.query, query)
    query = replace(query, as_of=None, as_of_position=first.position)
    return Reply(_pieces(ledger, caller, query, first.value), first.position)


def _pieces(
    ledger: Ledger, caller: Caller, query: DecisionQuery, page: Page[Decision]
) -> Iterator[bytes]:
    # Without the mark, Excel does not read it as UTF-8.
    yield BOM_UTF8 + csv_of([_COLUMNS, *map(_row, page.items)])
    while page.next_cursor is not None:
        page = ledger.run(caller, decisions.query, replace(query, cursor=page.next_cursor)).value
        yield csv_of(map(_row, page.items))


def _row(decision: Decision) -> list[object]:
    fields = asdict(decision) | {"correct": decision.verdict.correct if decision.verdict else None}
    return [fields[name] for name in _COLUMNS]
