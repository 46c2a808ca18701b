"""Decides which events of a stretch are taken, and says why the others are not."""

from functools import partial

from ledger.domain.beliefs.belief_events import BeliefRestored
from ledger.domain.core.scope import WHOLE_TENANT
from ledger.domain.memories.memory_events import RecallRecorded, TurnRecorded
from ledger.domain.merging import translation
from ledger.domain.merging.blanks import is_blank
from ledger.domain.merging.translation import FORWARD_FIELDS, SOURCE_FIELDS, Reference
from ledger.service.engine.write import Write
from ledger.service.merging.stretches import Incoming, Source, Stretch
from ledger.service.merging.turns import Turns
from ledger.store.log import origins, receipts
from ledger.store.tables import erased_users

_ERASED = "erased here"
_REPEATS = "drawn from what was forgotten or erased here"
_CHANGED = "a change to a record that has since been changed here"
_NO_TEXT = "restores a record that came without its text"
_SENT = "already sent to this ledger"
_ALONE = "refers to a record that is not here"


class Admission:
    """`taken` is in order. `refused` has the reason for each of the others, by position."""

    def __init__(self, write: Write, stretch: Stretch, turns: Turns, user_id: str) -> None:
        self._write, self._stretch, self._turns, self._user_id = write, stretch, turns, user_id
        self._origin = origins.find(write.appender.connection, write.appender.head.tenant_id)
        self._ever_erased: dict[str | None, bool] = {}
        self._starts = {own.source.position for own in stretch.incoming if own.event.STARTS_RECORD}
        self.refused: dict[int, str] = {}
        self.barred: list[str] = []
        """The keys that need a tombstone, so that what is drawn from them is left out too."""
        self.taken = self._sifted(stretch.incoming, first=True)
        while len(fewer := self._sifted(self.taken, first=False)) < len(self.taken):
            self.taken = fewer

    def _sifted(self, events: list[Incoming], *, first: bool) -> list[Incoming]:
        """Leaving out a record may leave out an earlier event, which names it."""
        taken = []
        for incoming in events:
            source, starts = incoming.source, incoming.event.STARTS_RECORD
            if not starts and not self._is_here(source):
                continue
            reason = (first and self._own_reason(incoming)) or self._reason_in_references(incoming)
            if not reason:
                taken.append(incoming)
                continue
            self.refused[incoming.sent.position] = reason
            if starts:
                self._starts.discard(source.position)
                if reason in (_ERASED, _REPEATS) and not source.erased:
                    source.erased = True
                    self.barred.append(source.key)
        return taken

    def _own_reason(self, incoming: Incoming) -> str | None:
        event, source, write = incoming.event, incoming.source, self._write
        if incoming.fault or source.table is not incoming.table:
            return f"not valid here ({incoming.fault or 'its record is of another kind'})"
        if isinstance(event, BeliefRestored) and is_blank(source.here):
            return _NO_TEXT
        if not event.STARTS_RECORD:
            return _CHANGED if source.changed and not is_retraction(incoming) else None
        if source.erased or self._is_of_an_erased_user(incoming):
            return _ERASED
        if (
            (origin := event.actor.merged_from)
            and self._origin
            and origin.log == self._origin.origin
        ):
            return _SENT
        if isinstance(event, TurnRecorded) and self._turns.is_here(event):
            return _SENT
        if incoming.table.prefix is None:
            if receipts.buried(write.appender.connection, write.appender.head, "id", [event.id]):
                return _ERASED
            namesake = write.find(incoming.table, event.id, WHOLE_TENANT)
            if namesake is not None and namesake.user_id == self._user_id:
                return _SENT
        return None

    def _reason_in_references(self, incoming: Incoming) -> str | None:
        event, named = incoming.event, list(translation.references(incoming.event))
        for field, reference in named if event.STARTS_RECORD else ():
            source = self._stretch.source(reference)
            if field in SOURCE_FIELDS and source and (source.erased or source.forgotten):
                return _REPEATS
        found = {reference for field, reference in named if self.finds(incoming, field, reference)}
        if isinstance(event, RecallRecorded) and not found:
            return _ALONE
        return None if found.issuperset(translation.needs(event)) else _ALONE

    def finds(self, incoming: Incoming, field: str, reference: Reference) -> bool:
        """Whether the record that a field names is here, or will be in time."""
        source = self._stretch.source(reference)
        if source is None or source is incoming.source or not self._is_here(source):
            return False
        return field in FORWARD_FIELDS or source.position < incoming.sent.position

    def _is_here(self, source: Source) -> bool:
        return source.here is not None or source.position in self._starts

    def _is_of_an_erased_user(self, incoming: Incoming) -> bool:
        """What was recorded before its user or its thread was erased here goes with them."""
        thread, end = getattr(incoming.event, "thread", None), self._write.appender
        erased_since = partial(
            erased_users.erased_since, end.connection, end.head, self._user_id, thread
        )
        if thread not in self._ever_erased:
            self._ever_erased[thread] = erased_since(0)
        return self._ever_erased[thread] and erased_since(incoming.sent.recorded_at.micros)


def is_retraction(incoming: Incoming) -> bool:
    return incoming.event.TYPE.endswith(".retracted")
