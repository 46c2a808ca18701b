"""Set a record as a decision or a reply had it beside what has become of it."""

from msgspec import Struct

from ledger.service.browsing.standings import Fate, fate_of, in_place_of
from ledger.store.models.view import View
from ledger.wire.beliefs import Belief
from ledger.wire.hindsight import Evidence, SeenRecord
from ledger.wire.time import Time


class Pair(Struct, frozen=True):
    """How a record stood then, and stands now. `instead` holds in a belief's place."""

    evidence: Evidence | SeenRecord
    was: Fate | None
    fate: Fate | None
    instead: list[Belief]

    @property
    def differs(self) -> bool:
        then, now = self.evidence.then, self.evidence.now
        in_doubt = getattr(then, "doubted", False) != getattr(now, "doubted", False)
        return now is None or bool(self.evidence.changed) or self.was != self.fate or in_doubt


def pair_of(then: View, view: View, evidence: Evidence | SeenRecord, used_at: Time) -> Pair:
    was = evidence.then and fate_of(then, evidence.then, used_at)
    fate = evidence.now and fate_of(view, evidence.now, view.now)
    if isinstance(evidence.now, Belief) and fate != "holds":
        return Pair(evidence, was, fate, in_place_of(view, evidence.now))
    return Pair(evidence, was, fate, [])
