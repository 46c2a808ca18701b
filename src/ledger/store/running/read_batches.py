"""Several brief reads with one round trip for each statement that they share."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any, cast

from ledger.store.db.database import Connection, Statement
from ledger.store.db.sql import Row
from ledger.wire.errors import LedgerError

_ROUNDS = 3

ReadResult = tuple[Any, Exception | None]


class _WantedError(Exception):
    """Stops a read at the first statement that has no answer yet."""


class _Answers:
    """Stands in for the connection. A read is a function of the snapshot, so when it is run again
    it asks the same of each statement. Only its first use of one is answered from here.
    """

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.dialect = connection.dialect
        self.known: dict[Statement, list[Row]] = {}
        self.unused: dict[Statement, list[Row]] = {}

    def run(self, statement: Statement, **parameters: Any) -> list[Row]:
        if statement in self.unused:
            return self.unused.pop(statement)
        if statement in self.known or len(self.known) >= _ROUNDS:
            return self.connection.run(statement, **parameters)
        raise _WantedError(statement, parameters)


def run_together(
    connection: Connection, reads: Sequence[Callable[[Connection], Any]]
) -> list[ReadResult]:
    """Where there are several, each read may use only `Connection.run`, and must change nothing."""
    if len(reads) == 1:
        return [_outcome(reads[0], connection)]
    outcomes: list[ReadResult] = [(None, None)] * len(reads)
    unfinished = [(place, _Answers(connection)) for place in range(len(reads))]
    while unfinished:
        wanted: dict[Statement, list[tuple[int, _Answers, dict[str, Any]]]] = defaultdict(list)
        for place, answers in unfinished:
            answers.unused = answers.known.copy()
            try:
                outcomes[place] = _outcome(reads[place], cast(Connection, answers))
            except _WantedError as stop:
                statement, parameters = stop.args
                wanted[statement].append((place, answers, parameters))
        unfinished = []
        for statement, askers in wanted.items():
            results = connection.run_each(statement, [parameters for *_, parameters in askers])
            for (place, answers, _parameters), rows in zip(askers, results, strict=True):
                answers.known[statement] = rows
                unfinished.append((place, answers))
    return outcomes


def _outcome(read: Callable[[Connection], Any], connection: Connection) -> ReadResult:
    try:
        return read(connection), None
    except LedgerError as error:
        return None, error
