"""Which rows of imported files are already in the log, so that importing twice adds nothing,
and when the imported memories expire.
"""

from collections.abc import Collection, Sequence

import sqlalchemy as sa

from ledger.domain.memories.memory_events import MemoryExpirySet
from ledger.store.db.database import Probe
from ledger.store.db.schema import key, metadata, optional
from ledger.store.db.seeks import seeking
from ledger.store.db.sql import INTEGER, TEXT, one_of
from ledger.store.log import receipts, tenants
from ledger.store.log.tombstones import TableRows
from ledger.store.models.projection import Batch, Projection, Target, in_target
from ledger.store.models.view import View
from ledger.wire.common import Record
from ledger.wire.time import micros_of

imports = sa.Table(
    "imports",
    metadata,
    key("tenant_id"),
    key("generation"),
    key("import_key", TEXT),
    key("record"),
)
expiries = sa.Table(
    "import_expiries",
    metadata,
    *map(key, ("tenant_id", "generation", "record")),
    optional("expires_at"),
)

_EXPIRIES = sa.select(expiries.c.record, expiries.c.expires_at).where(in_target(expiries))
_EXPIRED = (
    sa.select(expiries.c.record)
    .where(in_target(expiries), expiries.c.expires_at <= sa.bindparam("now"))
    .order_by(expiries.c.record)
    .limit(sa.bindparam("most", type_=INTEGER))
)
_FORGET_EXPIRIES = sa.delete(expiries).where(
    in_target(expiries), one_of(expiries.c.record, "records")
)
_KNOWN = Probe.by_key(imports, ["tenant_id", "generation", "import_key"], ["import_key", "record"])
_FORGET = (
    sa.delete(imports)
    .where(in_target(imports), one_of(imports.c.record, "records"))
    .returning(imports.c.import_key)
)


def _project(batch: Batch) -> None:
    batch.pending.upserts[imports] += [
        (*batch.target[1:], entry.event.import_key, entry.record)
        for entry in batch.entries
        if entry.event.import_key is not None
    ]
    latest = {
        entry.record: micros_of(entry.event.expires_at)
        for entry in batch.entries
        if isinstance(entry.event, MemoryExpirySet)
    }
    if latest:
        batch.pending.upserts[expiries] += [(*batch.target[1:], *one) for one in latest.items()]


def _forget(target: Target, records: Sequence[Record]) -> TableRows:
    positions = [record.position for record in records]
    target.run(_FORGET_EXPIRIES, records=positions)
    gone = target.run(_FORGET, records=positions)
    head = tenants.read(target.connection, target.tenant_id)
    return receipts.bury(target.connection, head, "import", {import_key for (import_key,) in gone})


PROJECTION = Projection(
    "imports",
    version=1,
    tables=[imports, expiries],
    project=_project,
    forget=_forget,
    also_reads=None,
)


def records_of(view: View, import_keys: Collection[str]) -> dict[str, list[int]]:
    """The records that each key was imported into, oldest first."""
    records: dict[str, list[int]] = {one: [] for one in import_keys}
    keys = [(*view.target(PROJECTION)[1:], one) for one in records]
    for import_key, record in sorted(view.connection.probe(_KNOWN, keys) if keys else ()):
        records[import_key].append(record)
    return records


def expiries_of(view: View, records: Collection[int]) -> dict[int, int | None]:
    """Of those that ever had an expiry, the one that stands."""
    each = seeking(view.connection, _EXPIRIES, "record")
    rows = view.target(PROJECTION).run(each, keys=sorted(set(records))) if records else []
    return {row[0]: row[1] for row in rows}


def expired(target: Target, now: int, most: int) -> list[int]:
    return [record for (record,) in target.run(_EXPIRED, now=now, most=most)]


def erased(view: View, import_keys: Sequence[str]) -> set[str]:
    return receipts.buried(view.connection, view.head, "import", import_keys)
