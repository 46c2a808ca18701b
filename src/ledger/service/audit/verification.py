"""Verify the log in the database, and the read models that are served from it."""

from collections.abc import Sequence
from contextlib import closing

from ledger.audit.checks import WholeLog
from ledger.audit.lines import ExportLine, VerificationError
from ledger.audit.notes import Checkpoint, VerifierKey
from ledger.audit.verify import Report, Trust, check_origin, conclude
from ledger.projections.audit import tree
from ledger.service.audit import checkpoints
from ledger.service.audit.exports import lines_of
from ledger.service.engine import rebuilds
from ledger.service.engine.callers import Caller
from ledger.service.engine.ledger import Ledger
from ledger.store.log import log, origins
from ledger.store.log.log import Stored
from ledger.store.models.view import View
from ledger.wire.errors import LedgerError, ValidationError

_CHUNK_EVENTS = 1024


def verify(ledger: Ledger, caller: Caller, trust: Trust) -> Report:
    """The log comes first, since the read models are held to it."""
    report = _verify_log(ledger, caller, trust)
    if upgraded := _upgrade(ledger, caller):
        report.warnings.append(f"Rebuilt for this release first: {', '.join(upgraded)}.")
    _verify_read_models(ledger, caller)
    return report


def _upgrade(ledger: Ledger, caller: Caller) -> list[str]:
    """What an earlier release's projector built may differ from today's fold, and be right."""
    with ledger.view(caller) as view:
        head = view.head
    projections = ledger.catalog.projections
    old = [name for name in projections if head.live(name).version < projections[name].version]
    for _progress in rebuilds.rebuild(ledger, caller, *old):
        pass
    return old


def _verify_read_models(ledger: Ledger, caller: Caller) -> None:
    with closing(rebuilds.check(ledger, caller, list(ledger.catalog.projections))) as differences:
        try:
            found = next(differences, None)
        except (ValidationError, LookupError) as error:
            raise VerificationError(f"the log gives no read models: {error}") from None
    if found is not None:
        row = ", ".join(f"{name}={value}" for name, value in found.key.items())
        record = found.key.get("record")
        raise VerificationError(
            f"the log is whole, but the read model {found.projection} does not match it, in "
            f"{found.table} ({row}): {found.fault}. `ledger rebuild --check` lists every such "
            f"row, and `ledger rebuild {found.projection}` mends these",
            record if isinstance(record, int) else None,
        )


def _verify_log(ledger: Ledger, caller: Caller, trust: Trust) -> Report:
    """It signs the head first, where it can, so that the next run holds the log to this one."""
    refusal = None
    try:
        checkpoints.sign(ledger, caller)
    except LedgerError as error:
        refusal = error  # If the log is at fault, what follows says where.
    with ledger.view(caller) as view:
        known = origins.find(view.connection, view.head.tenant_id)
        signed = checkpoints.signed_before(view, known) if known else []
        checked = _read(view, [one.size for one in (*signed, trust.checkpoint) if one])
    for one in signed:
        checked.check_extends(one, "the last signed checkpoint")
    checked.check_erasures()
    if known is not None and known.checkpoint is not None:
        check_origin(trust, Checkpoint.parse(known.checkpoint).origin)
    if trust.checkpoint is not None:
        checked.check_extends(trust.checkpoint, "the older checkpoint")
    if known is None or known.checkpoint is None:
        raise VerificationError(f"the log has no signed checkpoint: {refusal}")
    last, key = Checkpoint.parse(known.checkpoint), VerifierKey.parse(known.verifier_key)
    # Under a trusted key, a signature by a key that came before it is worth nothing.
    if not (last.is_signed_by(key) or (trust.key is None and checked.keys.have_signed(last, key))):
        raise VerificationError(f"the last checkpoint is not signed by {key}: {refusal}")
    report = conclude(last, key, checked.keys, trust, checked.tree.size, checked.erased)
    if refusal is not None:
        report.warnings.append(f"No new checkpoint was signed: {refusal}.")
    if report.events > report.size:
        report.warnings.append(f"No checkpoint covers the events after position {report.size} yet.")
    return report


def _read(view: View, sizes: Sequence[int]) -> WholeLog:
    """The stored tree is no proof, since it can be rewritten too, but it shows where a fault is."""
    checked, nodes, head = WholeLog(sizes), tree.stored(view), view.head
    for after in range(0, head.position + 1, _CHUNK_EVENTS):
        stored = log.between(view.connection, head.tenant_id, after, after + _CHUNK_EVENTS)
        leaves = checked.take(_lines(stored))
        remembered = nodes.stored_leaves(after, after + len(leaves))
        for position, (now, then) in enumerate(zip(leaves, remembered, strict=False), after + 1):
            if now != then:
                raise VerificationError("the event is not the one in the Merkle tree", position)
    if checked.tree.size < max(head.position, nodes.size):
        raise VerificationError("the event is missing", checked.tree.size + 1)
    if checked.tree.size > head.position:
        raise VerificationError("the event is past the head of the log", head.position + 1)
    return checked


def _lines(stored: Sequence[Stored]) -> list[ExportLine]:
    lines = []
    for one in stored:
        try:
            lines += lines_of([one])
        except (AttributeError, OverflowError, TypeError):  # SQLite stores any type in any column.
            raise VerificationError("the row is not an event", one.position) from None
    return lines
