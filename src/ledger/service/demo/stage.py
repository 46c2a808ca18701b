"""Runs ordinary use cases at past times, within one transaction."""

from collections.abc import Callable
from typing import ParamSpec, TypeVar

from ledger.service.engine.callers import Caller
from ledger.service.engine.ledger import Ledger
from ledger.service.engine.use_cases import Writes
from ledger.service.engine.write import Write
from ledger.store.models.view import View
from ledger.store.running.appender import Appender
from ledger.wire.time import DAY, HOUR, MINUTE

P = ParamSpec("P")
T = TypeVar("T")


class Stage:
    """The ledger and clock on which the demo's story is played. Each command takes a minute."""

    def __init__(self, ledger: Ledger, caller: Caller, end: Appender) -> None:
        self._ledger = ledger
        self._caller = caller
        self._end = end
        self._midnight = self._micros = ledger.clock() // DAY * DAY

    def go_to(self, days_ago: int, hour: int) -> None:
        self._micros = self._midnight - days_ago * DAY + hour * HOUR

    def run(self, use_case: Writes[P, T], *arguments: P.args, **_none: P.kwargs) -> T:
        caller, checked = self._ledger.admit(self._caller, use_case, arguments)
        write = self._write(caller)
        self._micros += MINUTE
        decide: Callable[..., T] = use_case.function
        return decide(write, *checked)

    def view(self) -> View:
        return self._write(self._caller).view()

    def _write(self, caller: Caller) -> Write:
        return Write(self._end, caller, self._ledger.settings, self._end.next_time(self._micros))
