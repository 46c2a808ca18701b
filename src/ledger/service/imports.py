"""Import rows from a file: all of them or none, and none twice."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from hashlib import sha256
from itertools import islice
from typing import Any, NamedTuple

from msgspec import Struct, field

from ledger.projections.imports import imported
from ledger.service.callers import Caller
from ledger.service.ledger import Ledger
from ledger.service.use_cases import Writes
from ledger.service.write import Write
from ledger.store import tail
from ledger.store.tail import Tail
from ledger.wire.errors import LedgerError

_CHUNK_ROWS = 1000


class Item(NamedTuple):
    """A row, as the write that it stands for. `identity` is the same whenever the row is."""

    line: int
    identity: bytes
    use_case: Writes[..., Any]
    arguments: tuple[Any, ...]


class BadRow(Struct, frozen=True):
    line: int
    cause: str


class Summary(Struct):
    """`skipped` rows were imported before. Unless `written`, the counts are what would be."""

    imported: int = 0
    skipped: int = 0
    invalid: list[BadRow] = field(default_factory=list)
    written: bool = False
    position: int = 0


class _UndoError(Exception):
    pass


def import_rows(
    ledger: Ledger,
    caller: Caller,
    rows: Iterable[Item | BadRow],
    *,
    skip_invalid: bool,
    dry_run: bool,
    progress: Callable[[int], None] = lambda _rows: None,
) -> Summary:
    """Each row is a command of its own, but all share one transaction and so hold the head."""
    summary = Summary()
    occurrences: Counter[bytes] = Counter()
    remaining = iter(rows)
    with suppress(_UndoError), ledger.database.write() as connection:
        [end] = tail.lock(connection, ledger.catalog, [caller.credential.tenant_id])
        summary.position = end.position
        while chunk := list(islice(remaining, _CHUNK_ROWS)):
            summary.invalid += [row for row in chunk if isinstance(row, BadRow)]
            items = {_key(row, occurrences): row for row in chunk if isinstance(row, Item)}
            _import_chunk(ledger, caller, end, items, summary)
            progress(len(chunk))
        summary.invalid.sort(key=lambda row: row.line)
        if dry_run or (summary.invalid and not skip_invalid):
            raise _UndoError
        summary.written, summary.position = True, end.position
    return summary


def _key(item: Item, occurrences: Counter[bytes]) -> str:
    """A value that returns later in the file is another row, not a repeat."""
    digest = sha256(item.identity).digest()[:16]
    occurrences[digest] += 1
    return f"{digest.hex()}.{occurrences[digest]}"


def _import_chunk(
    ledger: Ledger, caller: Caller, end: Tail, items: dict[str, Item], summary: Summary
) -> None:
    def write_for(actor: Caller) -> Write:
        return Write(end, actor, ledger.settings, end.next_time(ledger.clock()))

    known = imported(write_for(caller).view(), list(items))
    summary.skipped += len(known)
    admitted: list[tuple[str, Item, Caller]] = []
    for key, item in items.items():
        try:
            if key not in known:
                actor, arguments = ledger.admit(caller, item.use_case, item.arguments)
                admitted.append((key, item._replace(arguments=arguments), actor))
        except LedgerError as error:
            summary.invalid.append(BadRow(item.line, str(error)))
    _load(end, [(item, write_for(actor)) for _key, item, actor in admitted])
    for key, item, actor in admitted:
        write, position = write_for(actor), end.position
        write.import_key = key
        try:
            item.use_case.function(write, *item.arguments)
        except LedgerError as error:
            if not end.undo_after(position):
                raise error.within(f"line {item.line}") from None
            summary.invalid.append(BadRow(item.line, str(error)))
        else:
            summary.imported += end.position > position
            summary.skipped += end.position == position
    end.flush()
    end.sheets.clear()


def _load(end: Tail, writes: Sequence[tuple[Item, Write]]) -> None:
    stages = [
        item.use_case.prepare(write, *item.arguments)
        for item, write in writes
        if item.use_case.prepare is not None
    ]
    tail.load(end.connection, [end], stages)
