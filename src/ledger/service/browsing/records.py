"""Look at one record, whatever its kind, and at what rests on a belief."""

from msgspec import Struct

from ledger.domain.ids import position_in
from ledger.projections.beliefs.beliefs import BELIEFS
from ledger.projections.browsing import browsing
from ledger.projections.decisions.decisions import DECISIONS
from ledger.service.audit import hindsight
from ledger.service.beliefs import histories
from ledger.service.browsing.standings import ShownBelief, in_place_of, standings
from ledger.service.core.log import history_of
from ledger.service.engine.use_cases import reads
from ledger.store.models.presenting import present, present_page
from ledger.store.models.view import View
from ledger.wire.beliefs import Belief
from ledger.wire.codec import decode
from ledger.wire.common import Id, Json, Page, PagedPast, Past
from ledger.wire.decisions import Decision
from ledger.wire.errors import NotFoundError
from ledger.wire.hindsight import AnyRecord
from ledger.wire.log import HistoryLine
from ledger.wire.time import Time

_FIRST_DAY = Time.of("0001-01-01")


class RecordsQuery(Past, kw_only=True):
    ids: list[Id]


class Sequel(Struct, frozen=True):
    """What holds in a belief's place: `next` from when it gave way, and `current` now."""

    next: list[Belief]
    current: list[Belief]


class History(Struct, frozen=True):
    """A belief's events, with the beliefs that they name.

    `beliefs` has, by id, those that the events are about or name as a successor.
    """

    events: Page[HistoryLine]
    beliefs: dict[str, Belief]


class Reach(Struct, frozen=True):
    """What rests on a record. `derived` has the newest of `derived_count` records."""

    derived: list[AnyRecord]
    derived_count: int
    decisions: Page[Decision]


@reads()
def find(view: View, query: RecordsQuery) -> dict[str, AnyRecord]:
    """Give, by id, those of these records that exist in scope."""
    return {
        record.id: AnyRecord(table.kind, present(view, table, record))
        for table, record in filter(None, map(view.find_any, query.ids))
    }


@reads()
def standing(view: View, belief_id: str, _query: Past) -> ShownBelief:
    """Read a belief, and whether it holds."""
    return standings(view, [view.get(BELIEFS, belief_id)])[0]


@reads()
def sequel(view: View, belief_id: str, _query: Past) -> Sequel:
    """Ask what took a belief's place. Its successor may since have been corrected or retracted."""
    belief = view.get(BELIEFS, belief_id)
    following: list[Belief] = []
    if belief.status == "superseded":
        successor = view.find(BELIEFS, belief.superseded_by or "") or belief
        since = successor.valid_from if belief.corrected else belief.valid_to
        following = in_place_of(view, belief, since or _FIRST_DAY)
    return Sequel(following, in_place_of(view, belief))


@reads()
def history(view: View, record_id: str, query: PagedPast) -> History:
    """List a record's events, or those of a belief's whole chain."""
    found = view.find_any(record_id)
    if found is None:
        raise NotFoundError(f"no record has the id {record_id}")
    if not isinstance(record := found[1], Belief):
        return History(history_of(view, [record.position], query.cursor, query.limit), {})
    page = histories.of_belief(view, record, query)
    bodies = [decode(dict[str, Json], one.body) for one in page.items if one.body]
    ids = {body.get(name) or "" for body in bodies for name in ("id", "superseded_by")}
    named = view.rows(BELIEFS).at([position_in(one, "bel") or 0 for one in ids])
    return History(page, {one.id: one for one in named})


@reads()
def reach(view: View, belief_id: str, query: PagedPast) -> Reach:
    """Give what is derived from a belief, and a page of the decisions that cited any of it."""
    derived = hindsight.derived_from(view, belief_id)
    newest = sorted(derived.values(), key=lambda one: -one.record.position)[: query.limit]
    page = browsing.citing(view, [belief_id, *derived], query.cursor, query.limit)
    return Reach(
        [AnyRecord(table.kind, present(view, table, record)) for table, record in newest],
        len(derived),
        present_page(view, DECISIONS, page),
    )
