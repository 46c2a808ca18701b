"""Import an export: the same events, at the same positions, with the same times and hashes."""

from collections.abc import Callable, Sequence
from typing import IO

from msgspec import Struct

from ledger.audit.checks import leaves_of
from ledger.audit.keyring import Keyring
from ledger.audit.lines import ExportLine, VerificationError
from ledger.audit.verify import Export, Report
from ledger.service.audit import checkpoints, erasure, restore, sealed_tombstones
from ledger.service.audit.exports import lines_of
from ledger.service.engine.callers import Caller
from ledger.service.engine.ledger import Ledger
from ledger.service.engine.write import Write
from ledger.store.db.schema import events
from ledger.store.log import log, origins, tenants
from ledger.store.log.log import Stored
from ledger.store.log.origins import Origin
from ledger.store.models.erasure import at_positions
from ledger.store.running.appender import Appender
from ledger.wire.errors import ConflictError, ValidationError
from ledger.wire.time import Time


class Moved(Struct):
    """What the import of a log did.

    Counts are of events. `skipped` ones were there; of those, `erased` have lost their bodies.

    Unless `written`, the counts are what would be. `tombstones_lost` says that the log has
    erasures, and that their tombstones did not come with it.
    """

    imported: int = 0
    skipped: int = 0
    erased: int = 0
    written: bool = False
    position: int = 0
    key_changed: bool = False
    tombstones_lost: bool = False


def require_whole(report: Report) -> None:
    if report.selective:
        raise ValidationError("a selective export cannot be imported, since it is not a whole log")


def import_export(
    ledger: Ledger,
    caller: Caller,
    file: IO[bytes],
    *,
    dry_run: bool,
    without_tombstones: bool = False,
    progress: Callable[[int], None] = lambda _events: None,
) -> Moved:
    """All or nothing, in one transaction. The file is verified as it is read."""
    export, moved = Export(file), Moved()
    with checkpoints.holding_head(ledger, caller) as write:
        end = write.appender
        had, taken = end.head.position, []
        for lines in export.events():
            if export.head.selective:
                continue
            old = [line for line in lines if line.position <= had]
            taken += _erased_since(end, old)
            new = stored_of(lines[len(old) :])
            if new and not dry_run:
                if taken:
                    moved.erased += _erase(write, taken)
                    taken = []
                _append(end, new)
            else:
                end.catalog.entries(new)
            moved.skipped += len(old)
            moved.imported += len(new)
            progress(len(lines))
        require_whole(export.report)
        keyring, is_news = checkpoints.keyring_of(ledger.settings), moved.imported or not had
        if is_news and not without_tombstones:
            _require_tombstones(keyring, export)
        if is_news and not dry_run:
            if not sealed_tombstones.take_over(end, keyring, export):
                moved.tombstones_lost = export.report.erased > 0
            moved.key_changed = _take_over(ledger, write, export)
        end.flush()
        erased_again = [] if dry_run else restore.apply_all(ledger, caller, end.connection)
        moved.written = not dry_run
        moved.position = tenants.read(end.connection, end.head.tenant_id).position
    if moved.erased or erased_again:
        erasure.scrub(ledger)
    return moved


def _require_tombstones(keyring: Keyring, export: Export) -> None:
    if export.report.erased and sealed_tombstones.needs_other_key(keyring, export):
        raise ConflictError(
            "this log has erasures, and without the source's signing.key a resend could bring back "
            "what was erased. Nothing was imported. Copy that file here, or if no client will "
            "write to this copy, use --without-tombstones"
        )


def stored_of(lines: Sequence[ExportLine]) -> list[Stored]:
    return [_stored(line) for line in lines]


def _stored(line: ExportLine) -> Stored:
    try:
        return Stored(
            line.position,
            line.record,
            line.type,
            line.version,
            Time.of(line.recorded_at).micros,
            bytes.fromhex(line.body_hash),
            None if line.salt is None else bytes.fromhex(line.salt),
            None if line.body is None else line.body.encode(),
        )
    except ValueError:
        raise VerificationError("its time or its hash is malformed", line.position) from None


def _erased_since(end: Appender, lines: Sequence[ExportLine]) -> list[int]:
    """Hold events to those that the tenant has. Gives the records that only the file has erased."""
    if not lines:
        return []
    span = (lines[0].position - 1, lines[-1].position)
    ours = lines_of(log.between(end.connection, end.head.tenant_id, *span))
    for line, theirs, own in zip(lines, leaves_of(lines), leaves_of(ours), strict=True):
        if theirs != own:
            raise ConflictError(
                f"the tenant {end.head.name} has another event at position {line.position}; "
                "import into an empty tenant, or one that holds the start of the same log"
            )
    return [
        line.position
        for line, own in zip(lines, ours, strict=True)
        if line.body is None and own.body is not None and line.record == line.position
    ]


def _erase(write: Write, records: Sequence[int]) -> int:
    """The event that accounts for this comes later in the file."""
    view = write.view()
    tenants.mark_unscrubbed(view.connection, view.head.tenant_id, write.now.micros)
    positions, _tombstones = erasure.clear(view, at_positions(view, records))
    return len(positions)


def _append(end: Appender, stored: Sequence[Stored]) -> None:
    connection, catalog, head, last = end.connection, end.catalog, end.head, stored[-1]
    connection.insert(events, [(head.tenant_id, *one) for one in stored])
    entries = catalog.entries(stored)
    for projection in catalog.projections.values():
        if projection.inline:
            target = catalog.target(connection, head, projection)
            try:
                catalog.fold(projection, target, head.position, last.position, entries)
            except LookupError as error:
                raise ValidationError(str(error)) from None
    end.head = head._replace(position=last.position, recorded_at=last.recorded_at)
    end.position = last.position


def _take_over(ledger: Ledger, write: Write, export: Export) -> bool:
    """Go on under the file's origin. True if its key is not here, so that another takes over."""
    end, keyring = write.appender, checkpoints.keyring_of(ledger.settings)
    known = Origin(export.checkpoint.origin, str(export.key), export.checkpoint.note)
    tenants.advance(end.connection, [end.head])
    origins.put(end.connection, end.head.tenant_id, known)
    if keyring.find(end.head.name, known.origin, known.verifier_key) is not None:
        return False
    write.now = end.next_time(ledger.clock())
    checkpoints.change_key(write, known, None, keyring.newest(end.head.name, known.origin))
    return True
