"""Import rows from a file: all of them or none, and none twice."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from hashlib import sha256
from itertools import islice
from typing import Any, NamedTuple

from msgspec import Struct, field

from ledger.projections.importing import imports as model
from ledger.service.engine.callers import Caller
from ledger.service.engine.ledger import Ledger
from ledger.service.engine.use_cases import Writes
from ledger.service.engine.write import Write
from ledger.store.running import appender
from ledger.store.running.appender import Appender
from ledger.wire.errors import ErasedError, LedgerError

MAX_INVALID = 1000
"""Unless bad rows are skipped, checking stops once there are more than this."""

_CHUNK_ROWS = 1000
_PLACE_IN_BATCH = re.compile(r"^(decisions|outcomes)\[0\](\.|: )")


class ImportItem(NamedTuple):
    """A write that a row stands for. `identity` is the same whenever the row is.

    If it `refers_to` identities, its use case also gets `Earlier`. One that refers to itself is
    run even if it was imported before, and decides for itself what is new.
    `shared` are last arguments, which the rows of a file have in common.
    """

    line: int
    kind: str
    identity: bytes
    use_case: Writes[..., Any]
    command: Any
    refers_to: tuple[bytes, ...] = ()
    shared: tuple[object, ...] = ()


class Earlier(NamedTuple):
    """The records of each identity referred to, oldest first, and where this import began.

    `expiries` has those of the records that ever had one.
    """

    records: list[list[int]]
    position: int
    expiries: Mapping[int, int | None]


class Ended:
    """What a use case returns for a row that no longer holds in the system that it comes from."""


class Counted(NamedTuple):
    """What a use case returns for a row that holds many things, each new or already there."""

    imported: int
    skipped: int


class BadRow(Struct, frozen=True):
    line: int
    cause: str


class Summary(Struct):
    """What an import did.

    `skipped` were there already, or erased. Unless `written`, the counts are what would be.

    `kinds` divides `imported`, and `left_out_reasons` divides `left_out`.
    With `stopped`, there were too many bad rows to read on.
    """

    imported: int = 0
    kinds: dict[str, int] = field(default_factory=dict)
    skipped: int = 0
    left_out: int = 0
    left_out_reasons: dict[str, int] = field(default_factory=dict)
    invalid: list[BadRow] = field(default_factory=list)
    stopped: bool = False
    written: bool = False
    position: int = 0

    def leave_out(self, counts: Mapping[str, int]) -> None:
        for reason, count in counts.items():
            if count:
                self.left_out += count
                self.left_out_reasons[reason] = self.left_out_reasons.get(reason, 0) + count


class _UndoError(Exception):
    pass


def import_rows(
    ledger: Ledger,
    caller: Caller,
    rows: Iterable[ImportItem | BadRow],
    *,
    skip_invalid: bool,
    dry_run: bool,
    progress: Callable[[int], None] = lambda _rows: None,
) -> Summary:
    """Each item is a command of its own, but all share one transaction and so hold the head."""
    summary = Summary()
    remaining = iter(rows)
    # A reader may need its whole file for the first row, and nobody should wait for that.
    chunk = list(islice(remaining, _CHUNK_ROWS))
    with suppress(_UndoError), ledger.database.write() as connection:
        [end] = appender.lock(connection, ledger.catalog, [caller.credential.tenant_id])
        summary.position = end.position
        run = _Import(ledger, caller, end, summary)
        while chunk:
            summary.invalid += [row for row in chunk if isinstance(row, BadRow)]
            run.add([row for row in chunk if isinstance(row, ImportItem)])
            progress(len({row.line for row in chunk}))
            summary.stopped = len(summary.invalid) > MAX_INVALID and not skip_invalid
            chunk = [] if summary.stopped else list(islice(remaining, _CHUNK_ROWS))
        summary.invalid.sort(key=lambda row: row.line)
        if dry_run or (summary.invalid and not skip_invalid):
            raise _UndoError
        summary.written, summary.position = True, end.position
    return summary


class _Step(NamedTuple):
    item: ImportItem
    key: str
    actor: Caller
    arguments: tuple[Any, ...]


class _Import:
    def __init__(self, ledger: Ledger, caller: Caller, end: Appender, summary: Summary) -> None:
        self._ledger = ledger
        self._caller = caller
        self._end = end
        self._summary = summary
        self._occurrences: Counter[str] = Counter()

    def add(self, items: Sequence[ImportItem]) -> None:
        keys = [self._key(item) for item in items]
        referred = {one: _first_key(one) for item in items for one in item.refers_to}
        view = self._write(self._caller).view()
        records = model.records_of(view, {*keys, *referred.values()})
        erased = model.erased(view, keys)
        known = [record for key in referred.values() for record in records[key]]
        expiries = model.expiries_of(view, known)
        steps = []
        for key, item in zip(keys, items, strict=True):
            if key in erased or (records[key] and item.identity not in item.refers_to):
                self._summary.skipped += 1
                continue
            # These lists grow as the chunk is written, so an item sees those before it.
            earlier = Earlier(
                [records[referred[one]] for one in item.refers_to], self._summary.position, expiries
            )
            own = (item.command, earlier) if item.refers_to else (item.command,)
            arguments = (*own, *item.shared)
            try:
                steps.append(
                    _Step(item, key, *self._ledger.admit(self._caller, item.use_case, arguments))
                )
            except LedgerError as error:
                self._refuse(item, error)
        stages = [
            prepare(self._write(step.actor), *step.arguments)
            for step in steps
            if (prepare := step.item.use_case.prepare) is not None
        ]
        appender.load(self._end.connection, [self._end], stages)
        for step in steps:
            self._run(step, records[step.key])
        self._end.flush()
        self._end.units.clear()

    def _run(self, step: _Step, records: list[int]) -> None:
        item, end, summary = step.item, self._end, self._summary
        write, position = self._write(step.actor), end.position
        write.import_key = step.key
        try:
            result = item.use_case.function(write, *step.arguments)
        except LedgerError as error:
            if not end.undo_after(position):
                raise error.within(f"line {item.line}") from None
            self._refuse(item, error)
            return
        ended = isinstance(result, Ended)
        imported, skipped = result if isinstance(result, Counted) else (1, 0)
        if end.position == position and ended:
            summary.leave_out({"rows that had ended": 1})
        elif end.position == position:
            summary.skipped += skipped or 1
        else:
            summary.imported += imported
            summary.skipped += skipped
            kind = "retractions" if ended else item.kind
            summary.kinds[kind] = summary.kinds.get(kind, 0) + imported
            records += sorted(record for record in write.shown if record > position)

    def _refuse(self, item: ImportItem, error: LedgerError) -> None:
        if isinstance(error, ErasedError):
            self._summary.skipped += 1
        else:
            self._summary.invalid.append(BadRow(item.line, _PLACE_IN_BATCH.sub("", str(error))))

    def _key(self, item: ImportItem) -> str:
        """A value that returns later in the file is another row, not a repeat."""
        if item.identity in item.refers_to:
            return _first_key(item.identity)
        digest = _digest(item.identity)
        self._occurrences[digest] += 1
        return f"{digest}.{self._occurrences[digest]}"

    def _write(self, actor: Caller) -> Write:
        ledger, end = self._ledger, self._end
        return Write(end, actor, ledger.settings, end.next_time(ledger.clock()))


def _digest(identity: bytes) -> str:
    return sha256(identity).hexdigest()[:32]


def _first_key(identity: bytes) -> str:
    return f"{_digest(identity)}.1"
