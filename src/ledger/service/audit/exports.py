"""Export the log, or the part of it that is about one user, decision or reply."""

from collections.abc import Generator, Iterable, Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import asdict

from ledger.audit import proofs
from ledger.audit.lines import (
    ExportLine,
    Extension,
    FirstLine,
    LastLine,
    MoreTombstones,
    ProvenLine,
    Subtrees,
)
from ledger.audit.notes import Checkpoint, Signer, to_base64
from ledger.domain.conversations.replies import unpack
from ledger.projections.audit import tree
from ledger.projections.audit.holds import HOLDS
from ledger.projections.audit.tree import Tree
from ledger.projections.conversations import replies
from ledger.projections.decisions.decisions import DECISIONS, OUTCOMES
from ledger.projections.memories.memories import MEMORIES
from ledger.service.audit import checkpoints, sealed_tombstones, selection
from ledger.service.engine.callers import Caller
from ledger.service.engine.ledger import Ledger
from ledger.service.engine.tasks import task
from ledger.service.engine.use_cases import Reply, serves
from ledger.store.db.sizes import PIECE_BYTES, events_within
from ledger.store.log import log, origins
from ledger.store.log.log import Stored
from ledger.store.models.erasure import at_positions
from ledger.store.models.view import View
from ledger.wire import endpoints
from ledger.wire.audit import FORMAT, ExportQuery
from ledger.wire.codec import encode
from ledger.wire.common import Record
from ledger.wire.errors import ConflictError, UnavailableError, ValidationError
from ledger.wire.time import Time

_CHUNK_EVENTS = 200
_SUBTREES = 1024


class Piece(NamedTuple):
    """Whole lines of an export, and how many of its `total` events they are."""

    data: bytes
    events: int
    total: int


def whole(ledger: Ledger, caller: Caller) -> Generator[Piece, None, None]:
    """One snapshot, so that every missing body has its erasure in the file."""
    signer = checkpoints.sign(ledger, caller).signer
    with ledger.view(caller) as view:
        nodes, size = tree.at_head(view), view.position
        made = _checkpoint(view, nodes, signer)
        sealed = sealed_tombstones.seal(view, checkpoints.keyring_of(ledger.settings), made)
        head = FirstLine(FORMAT, made.tenant, str(signer.key), subtrees=_subtrees(nodes, size))
        head.tombstones = next(sealed)
        yield Piece(_text([head]), 0, size)
        for more in sealed:
            yield Piece(_text([MoreTombstones(more)]), 0, size)
        rest = range(1, size + 1)
        while rest:
            chunk = _first_piece(view, rest)
            stored = log.between(view.connection, view.head.tenant_id, chunk[0] - 1, chunk[-1])
            yield Piece(_text(lines_of(stored)), len(stored), size)
            rest = rest[len(chunk) :]
    # The log may have grown since it was signed. No note leaves before it is on record.
    checkpoints.sign(ledger, caller, including=made)
    yield Piece(_text([LastLine(made.note)]), 0, size)


@serves(endpoints.EXPORT)
@task("auditor", whole_tenant=True)
def selective(ledger: Ledger, caller: Caller, query: ExportQuery) -> Reply[Iterable[bytes]]:
    """Export all about one user, or a decision or reply with its evidence, with proofs.

    The reply is JSON Lines, which `ledger verify` checks with nothing else at hand.
    """
    if [query.user_id, query.decision_id, query.turn_id].count(None) != 2:
        raise ValidationError("give exactly one of `user_id`, `decision_id` and `turn_id`")
    signer = checkpoints.sign(ledger, caller).signer
    with ledger.view(caller) as view:
        nodes = tree.at_head(view)
        made = _checkpoint(view, nodes, signer)
        extends = _extension(nodes, query.checkpoint_size, made.size)
        records = sorted({record.position for record in _selected(view, query)})
        positions = log.positions_of(view.connection, view.head.tenant_id, records)
        # Key changes name nobody, and let a reader who trusts an older key follow it to today's.
        positions = sorted([*positions, *log.key_changes(view.connection, view.head.tenant_id)])
    checkpoints.sign(ledger, caller, including=made)
    head = FirstLine(FORMAT, made.tenant, str(signer.key), selective=True, extends=extends)
    return Reply(_proven(ledger, caller, head, positions, made), made.size)


def lines_of(stored: Sequence[Stored]) -> list[ExportLine]:
    """A body that is not UTF-8 has been tampered with. It is passed on, to fail its hash."""
    return [
        ExportLine(
            position,
            record,
            kind,
            version,
            Time.from_micros(micros).text,
            body_hash.hex(),
            None if salt is None else salt.hex(),
            None if body is None else body.decode(errors="replace"),
        )
        for position, record, kind, version, micros, body_hash, salt, body in stored
    ]


def _checkpoint(view: View, nodes: Tree, signer: Signer) -> Checkpoint:
    known = origins.find(view.connection, view.head.tenant_id)
    if known is None or known.verifier_key != str(signer.key):
        raise UnavailableError("the signing key has just changed; try again")
    return signer.checkpoint(view.position, nodes.root(view.position))


def _subtrees(nodes: Tree, size: int) -> Subtrees:
    width = 1 << (max(size - 1, 0) // _SUBTREES).bit_length()
    hashes = (nodes.subtree(start, min(start + width, size)) for start in range(0, size, width))
    return Subtrees(width, list(map(to_base64, hashes)))


def _extension(nodes: Tree, older: int | None, size: int) -> Extension | None:
    if not older:
        return None
    if older > size:
        raise ValidationError(f"is past the head, {size}", field="checkpoint_size")
    return Extension(older, list(map(to_base64, proofs.consistency(nodes.subtree, older, size))))


def _selected(view: View, query: ExportQuery) -> list[Record]:
    if query.user_id is not None:
        taken = selection.concerning(view, query.user_id, outline=True)
        # Telling someone of a legal hold may defeat it.
        records = [found.record for found in taken if found.table is not HOLDS]
        return [record for record in records if record.user_id in (None, query.user_id)]
    if query.turn_id is not None:
        turn = view.get(MEMORIES, query.turn_id)
        event = replies.event_of(view, turn)
        seen = [
            found.record for found in at_positions(view, unpack(event.evidence if event else ""))
        ]
        given = _less_other_users(turn, [*replies.answered_by(view, turn), *seen])
        return [*replies.parts_of(view, turn), *given]
    decision = view.get(DECISIONS, query.decision_id or "")
    outcomes = view.rows(OUTCOMES).where(decision_id=decision.id).all()
    cited = [found[1] for found in map(view.find_any, set(decision.evidence)) if found]
    return [
        decision,
        *(one for one in outcomes if one.matched),
        *_less_other_users(decision, cited),
    ]


def _less_other_users(citing: Record, cited: list[Record]) -> list[Record]:
    """A record that is nobody's is about whomever its evidence is about."""
    if citing.user_id is None:
        return cited
    return [record for record in cited if record.user_id in (None, citing.user_id)]


def _proven(
    ledger: Ledger, caller: Caller, head: FirstLine, positions: list[int], made: Checkpoint
) -> Iterator[bytes]:
    """It holds no connection between pieces, so a slow reader delays nobody."""
    yield _text([head])
    start = 0
    while start < len(positions):
        with ledger.view(caller) as view:
            chunk = _first_piece(view, positions[start : start + _CHUNK_EVENTS])
            start += len(chunk)
            stored = log.at(view.connection, view.head.tenant_id, chunk)
            if any(one.body is None for one in stored):
                raise ConflictError("a record was erased during the export; export again")
            nodes = tree.stored(view)
            nodes.grow_to(made.size)
            lines = [_with_proof(line, nodes, made.size) for line in lines_of(stored)]
        yield _text(lines)
    yield _text([LastLine(made.note)])


def _first_piece(view: View, positions: Sequence[int]) -> Sequence[int]:
    asked = positions[:_CHUNK_EVENTS]
    return events_within(view.connection, view.head.tenant_id, asked, PIECE_BYTES)


def _with_proof(line: ExportLine, nodes: Tree, size: int) -> ProvenLine:
    proof = list(map(to_base64, proofs.inclusion(nodes.subtree, line.position - 1, size)))
    return ProvenLine(**asdict(line), proof=proof)


def _text(lines: Sequence[object]) -> bytes:
    return b"".join([encode(line) + b"\n" for line in lines])
