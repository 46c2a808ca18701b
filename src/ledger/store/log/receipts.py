"""Idempotency receipts, and the tombstones that erasure leaves. Both hold keyed hashes."""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

import sqlalchemy as sa

from ledger.domain.core.validity import FOREVER
from ledger.store.db.database import Connection, Probe
from ledger.store.db.pending import Pending
from ledger.store.db.schema import receipt_records, receipts, tombstones
from ledger.store.db.sql import TENANT, one_of
from ledger.store.log.tenants import Head
from ledger.store.log.tombstones import TableRows, leave, of_table

TombstoneKind = Literal["id", "import"]


class Receipt(NamedTuple):
    """After an erasure, only the key's hash is left of it."""

    key_hash: str
    expires_at: int
    position: int
    created: int
    user_id: str | None
    request_hash: str | None
    reply: bytes | None


_r, _rr = receipts.c, receipt_records.c
_READ = Probe.by_key(receipts, ["tenant_id", "key_hash"], Receipt._fields)
_BLANK = (
    sa.update(receipts)
    .where(_r.tenant_id == TENANT)
    .values(user_id=sa.null(), request_hash=sa.null(), reply=sa.null(), expires_at=FOREVER)
)
_OF_RECORDS = sa.and_(_rr.tenant_id == TENANT, one_of(_rr.record, "records"))
_BURIED = Probe.by_key(tombstones, ["tenant_id", "hash"], ["hash"])


class Receipts:
    """One tenant's receipts, as a transaction sees them."""

    def __init__(self, connection: Connection, tenant_id: int) -> None:
        self._connection = connection
        self._tenant_id = tenant_id
        self._wanted: set[str] = set()
        self._known: dict[str, Receipt | None] = {}
        self._new: list[tuple[Receipt, Iterable[int], bool]] = []

    def want(self, key_hash: str) -> None:
        self._wanted.add(key_hash)

    def get(self, key_hash: str, now: int) -> Receipt | None:
        if key_hash not in self._known:
            hashes = list((self._wanted | {key_hash}) - self._known.keys())
            self._known |= dict.fromkeys(hashes)
            for row in self._connection.probe(_READ, [(self._tenant_id, one) for one in hashes]):
                self._known[row[0]] = Receipt._make(row)
        receipt = self._known[key_hash]
        return receipt if receipt is not None and receipt.expires_at > now else None

    def put(self, receipt: Receipt, records: Iterable[int]) -> None:
        """`records` are those whose erasure must take the receipt too."""
        self._new.append((receipt, records, self._known[receipt.key_hash] is not None))
        self._known[receipt.key_hash] = receipt

    def save(self, pending: Pending) -> None:
        for receipt, records, replaces in self._new:
            row = (self._tenant_id, *receipt)
            if replaces:
                pending.upserts[receipts].append(row)
            else:
                pending.inserts[receipts].append(row)
            pending.inserts[receipt_records] += [
                (self._tenant_id, record, receipt.key_hash, receipt.expires_at)
                for record in records
            ]
        self._new = []


def forget(connection: Connection, tenant_id: int, records: Sequence[int]) -> TableRows:
    """Blank the receipts that tell of these records, and give what is left of them."""
    parameters = {"tenant": tenant_id, "records": list(records)}
    found = connection.run(sa.select(_rr.key_hash, _rr.expires_at).where(_OF_RECORDS), **parameters)
    # A key that expired and was used again has another expiry, and another receipt.
    same = _BLANK.where(_r.key_hash == sa.bindparam("hash"), _r.expires_at == sa.bindparam("end"))
    if found:
        connection.run_many(
            same, [{"tenant": tenant_id, "hash": h, "end": e} for h, e in set(found)]
        )
    connection.run(sa.delete(receipt_records).where(_OF_RECORDS), **parameters)
    keys = list({(tenant_id, key_hash) for key_hash, _end in found})
    left = connection.probe(_READ, keys) if keys else []
    return of_table(receipts, [row for row in left if Receipt._make(row).reply is None])


def forget_user(connection: Connection, tenant_id: int, user_id: str) -> TableRows:
    of_user = _BLANK.where(_r.user_id == user_id).returning(*list(_r)[1:])
    return of_table(receipts, connection.run(of_user, tenant=tenant_id))


def expire(connection: Connection, tenant_id: int, now: int) -> None:
    for table in (receipts, receipt_records):
        expired = sa.delete(table).where(table.c.tenant_id == TENANT, table.c.expires_at <= now)
        connection.run(expired, tenant=tenant_id)


def bury(
    connection: Connection, head: Head, kind: TombstoneKind, names: Iterable[str]
) -> TableRows:
    rows = [(head.tenant_id, _tombstone(head, kind, name)) for name in names]
    return leave(connection, tombstones, rows)


def buried(
    connection: Connection, head: Head, kind: TombstoneKind, names: Iterable[str]
) -> set[str]:
    """Which of these named something that has been erased."""
    by_hash = {_tombstone(head, kind, name): name for name in names}
    rows = connection.probe(_BURIED, [(head.tenant_id, h) for h in by_hash]) if by_hash else []
    return {by_hash[found] for (found,) in rows}


def _tombstone(head: Head, kind: TombstoneKind, name: str) -> str:
    return head.keyed_hash(f"{kind}\0{name}".encode())
