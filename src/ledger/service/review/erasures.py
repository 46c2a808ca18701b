"""See all that an erasure would take, and erase exactly that."""

from bisect import bisect_left
from collections import Counter
from hashlib import sha256

from msgspec import Struct
from msgspec.structs import replace

from ledger.domain.audit.erasure import LogErased, require_one_selector
from ledger.projections.beliefs.beliefs import BELIEFS
from ledger.service.access.grants import REFRESH_LIFE
from ledger.service.audit import erasure
from ledger.service.audit.selection import ErasureSet, select
from ledger.service.engine.callers import Caller
from ledger.service.engine.commands import RECEIPT_LIFE
from ledger.service.engine.ledger import Ledger
from ledger.service.engine.tasks import task
from ledger.service.engine.use_cases import Reply, reads, writes
from ledger.service.engine.write import Write
from ledger.store.log import log
from ledger.store.models.erasure import users_since
from ledger.store.models.presenting import present
from ledger.store.models.view import View
from ledger.wire.beliefs import Belief
from ledger.wire.codec import encode
from ledger.wire.common import Input, Position, Text
from ledger.wire.erasure import Erasure, NewErasure
from ledger.wire.errors import ConflictError
from ledger.wire.hindsight import AnyRecord
from ledger.wire.shares import Share

_PAGE_RECORDS = 50
_OWNERS_SHOWN = 20


class PreviewQuery(Input):
    """The query for one page of an erasure's preview.

    The page begins at the position `start`, so keeping a record makes no other skip a page.
    """

    command: NewErasure
    start: Position = 0


class Confirmation(Input):
    """An erasure that a person has previewed and confirmed.

    `seen` is the `version` of the preview.
    """

    command: NewErasure
    seen: Text


class Preview(Struct, frozen=True, kw_only=True):
    """What an erasure would take.

    `records` are one page of what would go, oldest first, and `spared` are the command's `keep`.
    `shared` has, by id, the beliefs that the shares among those are of.

    `owners` has the users with the most, of `owner_count`. An erasure that `takes_anything` and no
    records takes a user's keys. `older` and `newer` are where the pages beside this one start.
    """

    erasure: Erasure
    takes_anything: bool
    kinds: list[tuple[str, int]]
    owners: list[tuple[str | None, int]]
    owner_count: int
    records: list[AnyRecord]
    spared: list[AnyRecord]
    shared: dict[str, Belief]
    records_before: int
    older: int | None
    newer: int | None
    version: str


@reads("admin", whole_tenant=True)
def preview(view: View, query: PreviewQuery) -> Preview:
    """Count what an erasure would take, and list a page of it."""
    command = query.command
    require_one_selector(command)
    selection = select(view, command, outline=True)
    taken = selection.taken
    owners = Counter(one.record.user_id for one in taken)
    positions = [one.record.position for one in taken]
    first = bisect_left(positions, query.start)
    if first == len(taken):
        first = max(0, first - _PAGE_RECORDS)
    end = first + _PAGE_RECORDS
    records = _whole(view, [one.record.id for one in taken[first:end]])
    spared = _whole(view, command.keep)
    return Preview(
        erasure=erasure.would_take(view, taken, selection.held),
        takes_anything=_takes_anything(view, command, selection),
        kinds=Counter(one.table.kind for one in taken).most_common(),
        owners=owners.most_common(_OWNERS_SHOWN),
        owner_count=len(owners),
        records=records,
        spared=spared,
        shared=_shared(view, [*records, *spared]),
        records_before=first,
        older=positions[max(0, first - _PAGE_RECORDS)] if first else None,
        newer=positions[end] if end < len(taken) else None,
        version=_version(command, selection),
    )


@reads("admin", whole_tenant=True)
def has_erased_since(view: View, position: int) -> bool:
    """Tell whether any erasure has been carried out after this position."""
    place = view.connection, view.head.tenant_id, position, view.position
    return bool(log.first_of_types(*place, [LogErased.TYPE], 1))


@task("admin", whole_tenant=True)
def erase(ledger: Ledger, caller: Caller, confirmation: Confirmation) -> Reply[Erasure]:
    """Erase what was previewed, unless the erasure would now take anything else."""
    require_one_selector(confirmation.command)
    reply = ledger.run(caller, _erase, confirmation)
    return replace(reply, value=replace(reply.value, scrub_pending=not erasure.scrub(ledger)))


@writes("review._erase", role="admin", whole_tenant=True, alone=True)
def _erase(write: Write, confirmation: Confirmation) -> Erasure:
    view, command = write.view(), confirmation.command
    selection = select(view, command)
    _require_as_previewed(_version(command, selection), confirmation.seen)
    if not _takes_anything(view, command, selection):
        raise ConflictError("there is nothing to take")
    return erasure.carry_out(write, selection, command.reference, command=command)


def _takes_anything(view: View, command: NewErasure, selection: ErasureSet) -> bool:
    user_id = erasure.whole_user(command)
    if selection.taken or user_id is None:
        return bool(selection.taken)
    return user_id in users_since(view, RECEIPT_LIFE, REFRESH_LIFE)


def _version(command: NewErasure, selection: ErasureSet) -> str:
    """Hashes of what would go, of what was asked for, and of what is to be kept."""
    taken = [erasure.whole_user(command), [one.record.id for one in selection.taken]]
    parts = (taken, replace(command, keep=[], reference=None), sorted(command.keep))
    return ".".join(sha256(encode(part)).hexdigest() for part in parts)


def _require_as_previewed(version: str, seen: str) -> None:
    """Only what would go must be the same. The rest tells why it is not."""
    taken, asked, kept = version.split(".")
    if seen.startswith(taken):
        return
    if asked not in seen:
        raise ConflictError("what you asked to erase has changed since the preview")
    if kept not in seen:
        raise ConflictError("what you ticked to keep has changed since the preview")
    raise ConflictError("the records have changed since the preview")


def _shared(view: View, listed: list[AnyRecord]) -> dict[str, Belief]:
    ids = {one.record.ko_id for one in listed if isinstance(one.record, Share)}
    found = (view.find(BELIEFS, belief_id) for belief_id in ids)
    return {belief.id: belief for belief in found if belief is not None}


def _whole(view: View, ids: list[str]) -> list[AnyRecord]:
    found = filter(None, map(view.find_any, ids))
    return [AnyRecord(table.kind, present(view, table, record)) for table, record in found]
