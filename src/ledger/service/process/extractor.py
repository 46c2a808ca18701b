"""A ledger's extractor: its model, and the conversations that this process is working on."""

import time
from threading import Condition
from typing import NamedTuple

from ledger.domain.extraction.extraction import LONGEST_PAUSE_SECONDS
from ledger.service.process.model import Model
from ledger.service.process.traces import Traces
from ledger.settings import Settings


class ConversationId(NamedTuple):
    """Names a conversation among those of all tenants."""

    tenant: str
    key: str


class Extractor:
    """The model, with the conversations that have a run under way or must rest after one."""

    def __init__(self, settings: Settings) -> None:
        self.model = Model(settings)
        self.traces = Traces()
        self.closed = False
        self._most_runs = settings.extractor_calls
        self._busy: set[ConversationId] = set()
        self._resting: dict[ConversationId, float] = {}
        self._changed = Condition()

    def busy_and_resting(self) -> tuple[set[ConversationId], set[ConversationId]]:
        now = time.monotonic()
        with self._changed:
            self._resting = {name: until for name, until in self._resting.items() if until > now}
            return {*self._busy}, {*self._resting}

    def begin_run(self, conversation: ConversationId, *, waited_for: bool) -> bool:
        """False if its run is under way, or must wait."""
        with self._changed:
            is_full = not waited_for and len(self._busy) >= self._most_runs
            is_resting = self._resting.get(conversation, 0) > time.monotonic()
            if self.closed or is_full or is_resting or conversation in self._busy:
                return False
            self._busy.add(conversation)
            return True

    def end_run(self, conversation: ConversationId, rest_seconds: float) -> None:
        with self._changed:
            if rest_seconds:
                rest_seconds = min(rest_seconds, LONGEST_PAUSE_SECONDS)
                self._resting[conversation] = time.monotonic() + rest_seconds
            self._busy.remove(conversation)
            self._changed.notify_all()

    def pause(self, seconds: float) -> bool:
        """Until a run ends, at the longest. False once the ledger is closing."""
        with self._changed:
            if not self.closed:
                self._changed.wait(seconds)
            return not self.closed

    def close(self) -> None:
        """Calls under way are given up, and their turns wait for the next process."""
        with self._changed:
            self.closed = True
            self._changed.notify_all()
            self._changed.wait_for(lambda: not self._busy)
