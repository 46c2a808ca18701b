"""Run a write's own rules to see what it would do, and store nothing."""

from collections.abc import Sequence

from ledger.domain.beliefs.belief_events import BeliefCorrected, BeliefSuperseded
from ledger.domain.core.events import Event
from ledger.domain.core.scope import Scope
from ledger.projections.beliefs.beliefs import BELIEFS
from ledger.service.engine.callers import Caller, Credential
from ledger.service.engine.write import Write
from ledger.service.review.changes import ShownEvent
from ledger.store.models.view import View
from ledger.store.running.appender import Appender


class Rehearsal(Write):
    """A write at the end of a view of the present. Its events stay in memory, so it needs no lock.

    Its lookups see those events, but its queries do not.
    """

    def __init__(self, view: View) -> None:
        appender = Appender(view.connection, view.catalog, view.head)
        caller = Caller(Credential(view.head.tenant_id, view.role, view.scope), view.scope, "")
        super().__init__(appender, caller, view.settings, appender.next_time(view.now.micros))
        self._events: list[Event] = []

    def emit(self, events: Sequence[Event], scope: Scope | None = None) -> None:
        super().emit(events, scope)
        self._events += events

    def view(self, scope: Scope | None = None) -> View:
        return self._unflushed_view(scope or self.scope)

    def changes(self) -> list[ShownEvent]:
        """What it would do to beliefs. The ids of the new ones name no record."""
        found = []
        for event in self._events:
            if (belief := self.find(BELIEFS, event.id)) is not None:
                gives_way = isinstance(event, BeliefCorrected | BeliefSuperseded)
                successor = self.find(BELIEFS, belief.superseded_by or "") if gives_way else None
                found.append(ShownEvent(event.TYPE, belief, successor, None, None))
        return found
