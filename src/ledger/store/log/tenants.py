"""A tenant's head row: the end of its log, and the lock that every writer takes."""

import re
import secrets
from collections.abc import Mapping, Sequence
from functools import lru_cache
from hashlib import blake2b, sha256
from typing import NamedTuple

import sqlalchemy as sa

from ledger.store.db.database import Connection
from ledger.store.db.schema import tenants
from ledger.store.db.sql import TENANT, Row, one_of
from ledger.wire.codec import decoder, encode
from ledger.wire.errors import ConflictError, NotFoundError, ValidationError

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,62}")


class Live(NamedTuple):
    """The generation of a read model that is served, and the version that built it."""

    generation: int = 0
    version: int = 0


class Head(NamedTuple):
    tenant_id: int
    name: str
    position: int
    recorded_at: int
    access_epoch: int
    """Raised when a key is revoked or deleted, so that every process checks its cached keys."""
    secret: bytes
    generations: Mapping[str, Live]
    unscrubbed_since: int
    """The time of an erasure whose text may still be in the files, or 0."""

    def live(self, projection: str) -> Live:
        return self.generations.get(projection) or Live()

    def keyed_hash(self, data: bytes) -> str:
        return blake2b(data, key=self.secret, digest_size=16).hexdigest()


_ALL = sa.select(tenants)
_ONE = _ALL.where(tenants.c.tenant_id == TENANT)
_LOCK_ONE = _ONE.with_for_update()
_LOCK_MANY = (
    _ALL.where(one_of(tenants.c.tenant_id, "ids")).order_by(tenants.c.tenant_id).with_for_update()
)
_UPDATE = sa.update(tenants).where(tenants.c.tenant_id == TENANT)
_ADVANCE = _UPDATE.values(position=sa.bindparam("last"), recorded_at=sa.bindparam("at"))


def id_of(name: str) -> int:
    """Taken from the name, so that finding a tenant needs no lookup across shards."""
    if not _NAME.fullmatch(name):
        raise ValidationError(
            "use up to 63 letters, digits, dots, dashes or underscores", field="tenant"
        )
    return int.from_bytes(sha256(name.encode()).digest()[:6]) >> 1


def create(connection: Connection, name: str, generations: Mapping[str, Live]) -> Head:
    """Make the tenant unless it exists."""
    tenant_id = id_of(name)
    connection.run(
        sa.text(
            "INSERT INTO tenants VALUES (:tenant, :name, 0, 0, 0, :secret, :generations, 0) "
            "ON CONFLICT DO NOTHING"
        ),
        tenant=tenant_id,
        name=name,
        secret=secrets.token_bytes(32),
        generations=encode(generations).decode(),
    )
    head = read(connection, tenant_id)
    if head.name != name:
        raise ConflictError("has the same hash as another tenant; choose another", field="tenant")
    return head


def find(connection: Connection, tenant_id: int) -> Head | None:
    rows = connection.run(_ONE, tenant=tenant_id)
    return _head(rows[0]) if rows else None


def read(connection: Connection, tenant_id: int) -> Head:
    head = find(connection, tenant_id)
    if head is None:
        raise NotFoundError("no such tenant")
    return head


def every(connection: Connection) -> list[Head]:
    return [_head(row) for row in connection.run(_ALL)]


def lock(connection: Connection, tenant_ids: Sequence[int]) -> list[Head]:
    """Lock heads in the order of their ids, so that writers cannot deadlock."""
    if len(tenant_ids) == 1:
        rows = connection.run(_LOCK_ONE, tenant=tenant_ids[0])
    else:
        rows = connection.run(_LOCK_MANY, ids=list(tenant_ids))
    if len(rows) < len(tenant_ids):
        raise NotFoundError("no such tenant")
    return [_head(row) for row in rows]


def advance(connection: Connection, heads: Sequence[Head]) -> None:
    connection.run_many(
        _ADVANCE, [{"tenant": h.tenant_id, "last": h.position, "at": h.recorded_at} for h in heads]
    )


def point(connection: Connection, head: Head, lives: Mapping[str, Live]) -> None:
    """Serve these generations, by the name of their read model."""
    generations = encode({**head.generations, **lives}).decode()
    connection.run(_UPDATE.values(generations=generations), tenant=head.tenant_id)


def set_secret(connection: Connection, tenant_id: int, secret: bytes) -> None:
    connection.run(_UPDATE.values(secret=secret), tenant=tenant_id)


def raise_access_epoch(connection: Connection, tenant_id: int) -> None:
    connection.run(_UPDATE.values(access_epoch=tenants.c.access_epoch + 1), tenant=tenant_id)


def mark_unscrubbed(connection: Connection, tenant_id: int, now: int) -> None:
    connection.run(_UPDATE.values(unscrubbed_since=now), tenant=tenant_id)


def mark_scrubbed(connection: Connection, head: Head) -> None:
    """Clear the mark that `head` has, unless a later erasure has moved it."""
    unmoved = tenants.c.unscrubbed_since == head.unscrubbed_since
    connection.run(_UPDATE.where(unmoved).values(unscrubbed_since=0), tenant=head.tenant_id)


def _head(row: Row) -> Head:
    return Head._make((*row[:6], _generations(row[6]), row[7]))


@lru_cache(maxsize=1024)
def _generations(text: str) -> Mapping[str, Live]:
    generations: dict[str, Live] = decoder(dict[str, Live]).decode(text)
    return generations
