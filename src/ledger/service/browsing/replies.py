"""From a reply to what its model was given, and from a belief to the replies that saw it."""

from msgspec import Struct

from ledger.projections.beliefs.beliefs import BELIEFS
from ledger.projections.conversations import replies
from ledger.service.audit import hindsight
from ledger.service.browsing.pairs import Pair, pair_of
from ledger.service.engine.use_cases import reads
from ledger.store.models.rows import read_cursor, write_cursor
from ledger.store.models.view import View
from ledger.wire.common import Page, PagedPast, Past
from ledger.wire.hindsight import TurnReplay
from ledger.wire.memories import Memory
from ledger.wire.time import Time


class Given(Struct, frozen=True):
    """What a reply's model had, as it was read at `known_at` and as it is today."""

    replay: TurnReplay
    known_at: Time
    changed: list[Pair]
    unchanged: list[Pair]


@reads()
def given(view: View, reply_id: str, query: Past) -> Given:
    """Pair each record that a reply saw with what has become of it."""
    replay = hindsight.replay_turn.function(view, reply_id, query)
    then = view.at_position(replay.position or replay.turn.position)
    used_at = max(then.now, replay.turn.occurred_at)
    pairs = [pair_of(then, view, seen, used_at) for seen in replay.evidence]
    changed = [pair for pair in pairs if pair.differs]
    return Given(replay, then.now, changed, [pair for pair in pairs if not pair.differs])


@reads()
def that_saw(view: View, belief_id: str, query: PagedPast) -> Page[Memory]:
    """List the replies that saw a belief or what is derived from it, newest first."""
    derived = [found.record for found in hindsight.derived_from(view, belief_id).values()]
    every = replies.replies_that_saw(view, [view.get(BELIEFS, belief_id), *derived])
    below = read_cursor(query.cursor)[0] if query.cursor else view.position + 1
    left = [reply for reply in reversed(every) if reply.position < below]
    shown = left[: query.limit]
    return Page(shown, write_cursor(shown[-1].position) if len(left) > len(shown) else None)
