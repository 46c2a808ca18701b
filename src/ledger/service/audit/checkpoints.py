"""Sign the log, prove what is in it, and change the key that signs it."""

import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple, NoReturn

from ledger.audit import files, proofs
from ledger.audit.keyring import Keyring
from ledger.audit.notes import Checkpoint, Signer, to_base64
from ledger.domain.audit.signatures import LogKeyChanged, handover
from ledger.domain.core.scope import NOBODY
from ledger.projections.audit import tree
from ledger.projections.audit.tree import Tree
from ledger.service.engine import rebuilds
from ledger.service.engine.callers import Caller
from ledger.service.engine.ledger import DEFAULT_TENANT, Ledger
from ledger.service.engine.tasks import task
from ledger.service.engine.throttle import rest_after, share_beside_requests
from ledger.service.engine.use_cases import Reply, serves
from ledger.service.engine.write import Write
from ledger.service.process import faults
from ledger.settings import Settings
from ledger.store.log import origins, tenants
from ledger.store.log.origins import Origin
from ledger.store.models.view import View
from ledger.store.running import appender
from ledger.wire import endpoints
from ledger.wire.audit import ConsistencyQuery, InclusionQuery, Proof, SignedCheckpoint
from ledger.wire.errors import ConflictError, LedgerError, ValidationError

_LATEST = "latest.note"


class SignedHead(NamedTuple):
    checkpoint: Checkpoint
    signer: Signer


@serves(endpoints.CHECKPOINT)
@task("auditor", whole_tenant=True)
def checkpoint(ledger: Ledger, caller: Caller) -> Reply[SignedCheckpoint]:
    """Sign the log up to its head."""
    made, signer = sign(ledger, caller)
    return Reply(SignedCheckpoint(made.note, str(signer.key)), made.size)


@serves(endpoints.PROOFS_INCLUSION)
@task("auditor", whole_tenant=True)
def inclusion(ledger: Ledger, caller: Caller, query: InclusionQuery) -> Reply[Proof]:
    """Prove that an event is in the tree of a checkpoint. Its leaf index is `position` less 1."""
    with caught_up(ledger, caller) as (view, nodes):
        size = _size(view, query.position, "position", query.size, "size")
        found = proofs.inclusion(nodes.subtree, query.position - 1, size)
        return Reply(Proof(list(map(to_base64, found)), size), view.position)


@serves(endpoints.PROOFS_CONSISTENCY)
@task("auditor", whole_tenant=True)
def consistency(ledger: Ledger, caller: Caller, query: ConsistencyQuery) -> Reply[Proof]:
    """Prove that the tree of one checkpoint extends that of an earlier one."""
    with caught_up(ledger, caller) as (view, nodes):
        size = _size(view, query.from_, "from", query.to, "to")
        found = proofs.consistency(nodes.subtree, query.from_, size)
        return Reply(Proof(list(map(to_base64, found)), size), view.position)


@contextmanager
def caught_up(ledger: Ledger, caller: Caller) -> Iterator[tuple[View, Tree]]:
    rebuilds.catch_up(ledger, caller.credential.tenant_id, tree.PROJECTION)
    with ledger.view(caller) as view:
        yield view, tree.at_head(view)


def sign(ledger: Ledger, caller: Caller, including: Checkpoint | None = None) -> SignedHead:
    """Sign the head, but never a tree that fails to extend one signed before, or `including`."""
    with ledger.view(caller) as view:  # This also confirms the caller's key.
        tenant_id, tenant = view.head.tenant_id, view.head.name
    rebuilds.catch_up(ledger, tenant_id, tree.PROJECTION)
    keyring, first_origin = keyring_of(ledger.settings), _first_origin(ledger, tenant)
    with holding_head(ledger, caller) as write:
        view = write.view()
        known = origins.find(view.connection, tenant_id)
        if known is None:
            known = Origin(first_origin, str(keyring.newest(tenant, first_origin).key))
        signer = keyring.find(tenant, known.origin, known.verifier_key) or _no_key(tenant)
        nodes = tree.at_head(view)
        made = signer.checkpoint(view.position, nodes.root(view.position))
        for earlier in filter(None, [*signed_before(view, known), including]):
            _require_extension(nodes, earlier, made)
        if known.checkpoint != made.note:
            origins.put(view.connection, tenant_id, known._replace(checkpoint=made.note))
        _keep(_folder(ledger.settings, tenant, known.origin) / _LATEST, made)
    return SignedHead(made, signer)


def signed_before(view: View, known: Origin) -> list[Checkpoint]:
    """The last that the database knows of, and the last on disk, which a restore leaves alone."""
    path = _folder(view.settings, view.head.name, known.origin) / _LATEST
    try:
        notes = [known.checkpoint, (files.read(path) or b"").decode(errors="replace")]
        return [Checkpoint.parse(note) for note in notes if note]
    except ValidationError as error:
        raise ConflictError(f"the last checkpoint, in the database or {path}, {error}") from None


def publish(ledger: Ledger) -> Iterator[None]:
    """Add a checkpoint of each log that has grown to its folder, named by its size."""
    with ledger.database.read() as connection:
        heads = [head for head in tenants.every(connection) if head.position]
    for head in heads:
        try:
            # In steps, so that a long way to go holds up neither the lease nor a shutdown.
            started = time.monotonic()
            while rebuilds.follow_once(ledger, head.tenant_id, tree.PROJECTION, head.position):
                yield
                rest_after(started, lambda: share_beside_requests(ledger))
                started = time.monotonic()
            made = sign(ledger, ledger.local(head.name)).checkpoint
            _keep(_folder(ledger.settings, head.name, made.origin) / f"{made.size:016d}.note", made)
        except LedgerError as error:
            faults.report(error, job="checkpoints", tenant=head.name)
        yield


def begin_new_origin(ledger: Ledger, caller: Caller) -> None:
    """Go on as another log, after a restore that lost signed events. No old trust carries over."""
    installation = f"{_installation(ledger)}/{secrets.token_hex(4)}"
    with holding_head(ledger, caller) as write:
        connection, head = write.appender.connection, write.appender.head
        origin = f"{installation}/{head.name}"
        signer = keyring_of(ledger.settings).newest(head.name, origin)
        known = origins.find(connection, head.tenant_id)
        if known is not None:
            change_key(write, Origin(origin, known.verifier_key), None, signer)
        else:
            origins.put(connection, head.tenant_id, Origin(origin, str(signer.key)))


def rotate(ledger: Ledger, *, lost: bool) -> list[str]:
    """Move every signed log to a new key, then delete the old one. Gives the tenants moved.

    If it is interrupted, both keys are in the file, and each log is signed with its own.
    """
    keyring = keyring_of(ledger.settings)
    for name, known in _signed_logs(ledger).items():
        if not lost and keyring.find(name, known.origin, known.verifier_key) is None:
            _no_key(name)
    keyring.add()
    moved = []
    for name in _tenant_names(ledger):
        with holding_head(ledger, ledger.local(name)) as write:
            if found := origins.find(write.appender.connection, write.appender.head.tenant_id):
                old = keyring.find(name, found.origin, found.verifier_key)
                change_key(write, found, old, keyring.newest(name, found.origin))
                moved.append(name)
    keyring.drop_older()
    return moved


def change_key(write: Write, known: Origin, old: Signer | None, new: Signer) -> None:
    new_key = str(new.key)
    if new_key == known.verifier_key:
        return
    statement = handover(known.origin, write.appender.position + 1, new_key)
    changed = LogKeyChanged(
        id=write.appender.mint("sgn"),
        owner=NOBODY,
        old=known.verifier_key,
        new=new_key,
        signature=to_base64(old.sign(statement)) if old else None,
    )
    write.emit([changed])
    tenant_id = write.appender.head.tenant_id
    origins.put(write.appender.connection, tenant_id, known._replace(verifier_key=new_key))


def keyring_of(settings: Settings) -> Keyring:
    return Keyring(settings.signing_key_file or settings.home / "signing.key")


@contextmanager
def holding_head(ledger: Ledger, caller: Caller) -> Iterator[Write]:
    """Apart from the writer, which may run a command twice, because files are written too."""
    with ledger.database.write() as connection:
        [end] = appender.lock(connection, ledger.catalog, [caller.credential.tenant_id])
        yield Write(end, caller, ledger.settings, end.next_time(ledger.clock()))
        end.flush()


def _size(view: View, least: int, least_field: str, size: int | None, size_field: str) -> int:
    size = view.position if size is None else size
    if size > view.position:
        raise ValidationError(f"is past the head, {view.position}", field=size_field)
    if least > size:
        raise ValidationError(f"is past the end of a tree of {size} events", field=least_field)
    return size


def _require_extension(nodes: Tree, old: Checkpoint, new: Checkpoint) -> None:
    if old.size > new.size:
        fault = f"it has {new.size} events, and {old.size} were signed"
    elif not old.size or proofs.is_consistent(
        old.size,
        old.root,
        new.size,
        new.root,
        proofs.consistency(nodes.subtree, old.size, new.size),
    ):
        return
    else:
        fault = f"its first {old.size} events are not those that were signed"
    raise ConflictError(
        f"the log does not extend its last checkpoint, so it is not signed: {fault}. "
        "Run `ledger verify`. If a restore lost events, run `ledger checkpoint --new-origin`"
    )


def _no_key(tenant: str) -> NoReturn:
    raise ConflictError(
        f"the key that signs the log of {tenant} is not here. Put signing.key back in LEDGER_HOME "
        "or at LEDGER_SIGNING_KEY_FILE; if it is gone, run `ledger signing-key rotate --lost`"
    )


def _installation(ledger: Ledger) -> str:
    """By default it comes from the database, and so is the same in every backup of that."""
    if ledger.settings.installation is not None:
        return ledger.settings.installation
    with ledger.database.read() as connection:
        head = tenants.read(connection, tenants.id_of(DEFAULT_TENANT))
    return f"ledger-{head.keyed_hash(b'installation')[:16]}"


def _first_origin(ledger: Ledger, tenant: str) -> str:
    return f"{_installation(ledger)}/{tenant}"


def _tenant_names(ledger: Ledger) -> list[str]:
    with ledger.database.read() as connection:
        return sorted(head.name for head in tenants.every(connection))


def _signed_logs(ledger: Ledger) -> dict[str, Origin]:
    found = {}
    for name in _tenant_names(ledger):
        with ledger.database.read() as connection:
            if known := origins.find(connection, tenants.id_of(name)):
                found[name] = known
    return found


def _folder(settings: Settings, tenant: str, origin: str) -> Path:
    # An imported origin is a stranger's text, so the folder is named by its hash.
    named = sha256(f"{tenant}\n{origin}".encode()).hexdigest()[:16]
    return settings.checkpoints / tenant / named


def _keep(path: Path, checkpoint: Checkpoint) -> None:
    if files.read(path) != checkpoint.note.encode():
        files.write(path, checkpoint.note.encode())
