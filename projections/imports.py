"""Which rows of imported files are already in the log, so that importing twice adds nothing."""

from collections.abc import Collection, Sequence

import sqlalchemy as sa

from ledger.store import receipts, tenants
from ledger.store.database import Probe
from ledger.store.projection import Batch, Projection, Target, in_target
from ledger.store.schema import key, metadata
from ledger.store.sql import TEXT, one_of
from ledger.store.view import View
from ledger.wire.common import Record

imports = sa.Table(
    "imports",
    metadata,
    key("tenant_id"),
    key("generation"),
    key("import_key", TEXT),
    key("record"),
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


def _forget(target: Target, records: Sequence[Record]) -> None:
    gone = target.run(_FORGET, records=[record.position for record in records])
    head = tenants.read(target.connection, target.tenant_id)
    receipts.bury(target.connection, head, "import", {import_key for (import_key,) in gone})


PROJECTION = Projection(
    "imports", version=1, tables=[imports], project=_project, forget=_forget, also_reads=None
)


def records_of(view: View, import_keys: Collection[str]) -> dict[str, list[int]]:
    """The records that each key was imported into, oldest first."""
    records: dict[str, list[int]] = {one: [] for one in import_keys}
    keys = [(*view.target(PROJECTION)[1:], one) for one in records]
    for import_key, record in sorted(view.connection.probe(_KNOWN, keys) if keys else ()):
        records[import_key].append(record)
    return records


def erased(view: View, import_keys: Sequence[str]) -> set[str]:
    return receipts.buried(view.connection, view.head, "import", import_keys)
