"""What holds at a time, and what begins next, in a slot with too many beliefs to read.

Intervals may overlap, so no single order finds those that hold. They are sorted by scale instead:
one of scale n is shorter than 16^n microseconds, so it starts at most that long before the time,
and few others of its scale do.
"""

from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Sequence

from msgspec import Struct

from ledger.domain.beliefs.beliefs import Slot, in_any_spelling, is_void, slot_of
from ledger.domain.core.validity import ALWAYS, FOREVER, end_of, scale_of, start_of
from ledger.domain.slot_keys import slot_key, span_key
from ledger.projections.beliefs.beliefs import ALL_ENDING_AFTER, BELIEFS, ENDING_AFTER
from ledger.store.db.database import Probe
from ledger.store.db.sql import Row
from ledger.store.models.records import CURRENT
from ledger.store.models.unit_of_work import UnitOfWork
from ledger.wire.beliefs import Belief

_SCALES = range(1, scale_of(ALWAYS, FOREVER) + 1)
_IN_SPAN = tuple((column, "=") for column in ("tenant_id", "generation", "subject", "span_key"))
_CURRENT = f"until = {CURRENT} AND {BELIEFS.hint_sql('span')}"
_NEXT_START = Probe(
    BELIEFS.table,
    ("subject", "span_key", "valid_from"),
    (*_IN_SPAN, ("valid_from", ">")),
    _CURRENT,
    most=1,
    order="valid_from",
)
_STARTING_WITHIN = Probe(
    BELIEFS.table,
    ("record", "state"),
    (*_IN_SPAN, ("valid_from", ">="), ("valid_from", "<="), ("valid_to", ">")),
    _CURRENT,
)

_Span = tuple[str, int]
"""A subject and a span key: the stored beliefs of one slot and scale."""
_Interval = tuple[int, int, int]
"""A belief's start, position and end."""
_NEVER = (FOREVER, 0, FOREVER)


class _Placed(Struct, gc=False):
    among: list[_Interval]
    interval: _Interval
    belief: Belief


def key_of(slot: Slot) -> Row:
    return slot.subject, slot_key(slot.owner.user_id, slot.project, slot.predicate)


class Timelines:
    """Keeps the beliefs of a unit of work in order of time, and reads more as needed."""

    def __init__(self, unit: UnitOfWork[Belief]) -> None:
        self._unit = unit
        self._intervals: dict[Slot, dict[int, list[_Interval]]] = defaultdict(
            lambda: defaultdict(list)
        )
        self._placed: dict[int, _Placed] = {}
        self._loaded: set[tuple[Slot, int]] = set()
        self._stored: dict[Slot, dict[int, _Span]] = {}
        self._next: dict[tuple[_Span, int], int] = {}
        unit.watch(self._place)

    def load(self, asked: Sequence[tuple[Slot, int]]) -> None:
        """Read what `around` needs for each slot and start."""
        asked = [
            (in_any_spelling(slot), start)
            for slot, start in asked
            if self._unit.is_cut(ENDING_AFTER, key_of(slot))
        ]
        self._loaded.update(asked)
        self._open({slot for slot, _ in asked} - self._stored.keys())
        searches = {
            (span, start): scale
            for slot, start in asked
            for scale, span in self._stored[slot].items()
            if (span, start) not in self._next
        }
        self._read(searches)

    def around(self, slot: Slot, start: int) -> list[Belief]:
        """Those that hold at `start`, and the next to begin, oldest first."""
        slot = in_any_spelling(slot)
        if (slot, start) not in self._loaded:
            self.load([(slot, start)])
        found, following = self._near(slot, start)
        for scale, span in self._stored.get(slot, {}).items():
            # The next one that is stored may have been voided since, or be another slot's.
            reached = self._next[span, start]
            while reached < following:
                self._read({(span, reached): scale})
                reached = self._next[span, reached]
                found, following = self._near(slot, start)
        return [self._placed[record].belief for record in sorted(found)]

    def _near(self, slot: Slot, start: int) -> tuple[list[int], int]:
        """Among those that are held: the positions for `around`, and when the next begins."""
        found, following, later = [], _NEVER, (start + 1,)
        for scale, intervals in self._intervals[slot].items():
            place = bisect_left(intervals, later)
            if place < len(intervals) and intervals[place] < following:
                following = intervals[place]
            earliest = start - 16**scale
            while place and intervals[place := place - 1][0] >= earliest:
                if intervals[place][2] > start:
                    found.append(intervals[place][1])
        return found if following is _NEVER else [*found, following[1]], following[0]

    def _open(self, slots: set[Slot]) -> None:
        """Read the beliefs without an end, and learn which scales the others have."""
        if not slots:
            return
        spans = {slot: {scale: _span(slot, scale) for scale in _SCALES} for slot in slots}
        keys = [(*span, ALWAYS - 1) for scales in spans.values() for span in scales.values()]
        present = {row[:2] for row in self._unit.probe(_NEXT_START, keys)}
        for slot, scales in spans.items():
            self._stored[slot] = {scale: span for scale, span in scales.items() if span in present}
            self._unit.want(ALL_ENDING_AFTER, key_of(slot), FOREVER)
        self._unit.read_wanted()

    def _read(self, searches: dict[tuple[_Span, int], int]) -> None:
        if not searches:
            return
        nexts: dict[_Span, list[int]] = defaultdict(lambda: [FOREVER])
        after = [(*span, start) for span, start in searches]
        for subject, key, begins in set(self._unit.probe(_NEXT_START, after)):
            insort(nexts[subject, key], begins)
        ranges: set[Row] = set()
        soonest: dict[Row, list[tuple[int, _Span]]] = defaultdict(list)
        for (span, start), scale in searches.items():
            begins = self._next[span, start] = nexts[span][bisect_left(nexts[span], start + 1)]
            ranges.add((*span, max(start - 16**scale, ALWAYS), start, start))
            soonest[span[0], span[1] - scale, start].append((begins, span))
        for of_scales in soonest.values():
            if (first := min(of_scales)[0]) < FOREVER:
                ranges.update((*span, at, at, at) for at, span in of_scales if at == first)
        self._unit.take(self._unit.probe(_STARTING_WITHIN, list(ranges)))

    def _place(self, record: int, belief: Belief | None) -> None:
        if placed := self._placed.pop(record, None):
            del placed.among[bisect_left(placed.among, placed.interval)]
        if belief is not None and not is_void(belief):
            start, end = start_of(belief.valid_from), end_of(belief.valid_to)
            among = self._intervals[in_any_spelling(slot_of(belief))][scale_of(start, end)]
            insort(among, interval := (start, record, end))
            self._placed[record] = _Placed(among, interval, belief)


def _span(slot: Slot, scale: int) -> _Span:
    return slot.subject, span_key(key_of(slot)[1], slot.owner.agent_id, scale)
