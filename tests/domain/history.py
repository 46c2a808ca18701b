"""A log in memory, for tests that give a rule some past, run it, and read what follows."""

from ledger.domain.beliefs import belief_events, beliefs
from ledger.domain.core.events import Entry
from ledger.domain.core.scope import Owner
from ledger.domain.core.validity import end_meant, end_of, start_of
from ledger.wire.beliefs import Assertion
from ledger.wire.time import Time

NOW = Time.of("2030-01-10")
INES = Owner("ines")


def types(events):
    return [event.TYPE for event in events]


class History:
    """The records that the events so far fold into, by id."""

    def __init__(self, evolve):
        self.records = {}
        self._evolve = evolve
        self._position = 0

    def mint(self, after=0):
        return f"id_{self._position + 1 + after}"

    def append(self, *events):
        """Gives the record of the last event. A new record's id must fit its position."""
        for event in events:
            assert not event.STARTS_RECORD or event.id == self.mint()
            self._position += 1
            before = self.records.get(event.id)
            first = before.position if before else self._position
            self.records[event.id] = self._evolve(before, Entry(self._position, first, NOW, event))
        return self.records[events[-1].id]

    def now(self, record):
        return self.records[record.id]


def claim(value, since="2020-01-01", until=None, *, cardinality="one", owner=INES, **fields):
    """That Ines has this `location`."""
    start, end = since and Time.of(since), until and Time.of(until)
    assertion = Assertion(
        subject="user:ines", predicate="location", value=value, valid_to=end_meant(end), **fields
    )
    slot = beliefs.Slot(owner, None, assertion.subject, assertion.predicate)
    return beliefs.Claim(assertion, slot, start, cardinality, bool(end and end.is_date))


class Beliefs(History):
    def __init__(self):
        super().__init__(belief_events.evolve)

    def standing(self):
        return [belief for belief in self.records.values() if not beliefs.is_void(belief)]

    def decide(self, claimed, ceiling=1.0):
        """The resulting belief's id, and the events, which are not appended."""
        rivals = [belief for belief in self.standing() if beliefs.slot_of(belief) == claimed.slot]
        return beliefs.assert_belief(claimed, rivals, lambda _sources: ceiling, self.mint)

    def accept(self, claimed, ceiling=1.0):
        belief_id, events = self.decide(claimed, ceiling)
        self.append(*events)
        return self.records[belief_id]

    def believe(self, *arguments, **fields):
        return self.accept(claim(*arguments, **fields))

    def values_at(self, time):
        micros = Time.of(time).micros
        return [
            belief.value
            for belief in self.standing()
            if start_of(belief.valid_from) <= micros < end_of(belief.valid_to)
        ]
