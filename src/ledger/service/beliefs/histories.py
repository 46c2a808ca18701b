"""The history of a belief."""

from ledger.domain.beliefs.beliefs import chain_of
from ledger.projections.beliefs import chains
from ledger.projections.beliefs.beliefs import BELIEFS
from ledger.service.core import log
from ledger.store.models.view import View
from ledger.wire.beliefs import Belief
from ledger.wire.common import Page, PagedPast
from ledger.wire.log import HistoryLine


def of_belief(view: View, belief: Belief, query: PagedPast) -> Page[HistoryLine]:
    last = log.last_before(view, query.cursor)
    newest = chains.newest_events(view, belief, last, query.limit + 1)
    records = {record for _, record in newest}
    if len(view.rows(BELIEFS).at(list(records))) == len(records):
        return log.page_of(view, [position for position, _ in newest], query.limit)
    # Knowledge may pass between agents, or into public view. This reader sees only a part.
    return log.history_of(view, _seen_in_chain(view, belief), query.cursor, query.limit)


def _seen_in_chain(view: View, belief: Belief) -> list[int]:
    relatives = view.rows(BELIEFS).where(subject=belief.subject, predicate=belief.predicate)
    return [one.position for one in chain_of(belief, relatives.where(user_id=belief.user_id).all())]
