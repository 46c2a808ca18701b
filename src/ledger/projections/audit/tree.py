"""The Merkle tree over the headers of a log. Erasure changes nothing in it.

Every fifth level is kept, in tiles of 32 hashes. A full tile gives one hash of the level above.
"""

from collections.abc import Iterable, Sequence

import sqlalchemy as sa

from ledger.domain.audit.merkle import HASH_BYTES, leaf_hash, node_hash, root_of
from ledger.store.db.schema import events, key, metadata, required
from ledger.store.db.sql import BYTES, TENANT, Row
from ledger.store.models import builds
from ledger.store.models.projection import Batch, Projection, Target, in_target
from ledger.store.models.view import View
from ledger.wire.errors import ConflictError
from ledger.wire.time import Time

_HEIGHT = 5
_WIDTH = 1 << _HEIGHT

tiles = sa.Table(
    "tree_tiles",
    metadata,
    key("tenant_id"),
    key("generation"),
    key("level"),
    key("tile"),
    required("hashes", BYTES),
)

_t, _e = tiles.c, events.c
_TILES = (
    sa.select(_t.hashes)
    .where(in_target(tiles), _t.level == sa.bindparam("height"))
    .where(_t.tile >= sa.bindparam("first"), _t.tile <= sa.bindparam("last"))
    .order_by(_t.tile)
)
_HEADERS = (
    sa.select(_e.position, _e.record, _e.type, _e.version, _e.recorded_at, _e.body_hash)
    .where(_e.tenant_id == TENANT)
    .where(_e.position > sa.bindparam("after"), _e.position <= sa.bindparam("upto"))
    .order_by(_e.position)
)


class Tree:
    """The stored tree of `size` leaves. It grows in memory, and remembers what it has read."""

    def __init__(self, target: Target, size: int) -> None:
        self.size = size
        self.grown: dict[tuple[int, int], list[bytes]] = {}
        self._target = target
        self._stored_size = size
        self._tiles: dict[tuple[int, int], list[bytes]] = {}
        self._subtrees: dict[tuple[int, int], bytes] = {}

    def grow_to(self, size: int, stored: Sequence[Row] = ()) -> None:
        """`stored` are the log's rows from here to there, if the caller has them."""
        if size <= self.size:
            return
        headers = [row[:6] for row in stored]
        headers = headers or self._target.run(_HEADERS, after=self.size, upto=size)
        if len(headers) != size - self.size:
            raise ConflictError(
                f"the log lacks an event between {self.size + 1} and {size}; run `ledger verify`"
            )
        self._extend(0, self.size, list(_leaves(headers)))
        self.size = size

    def root(self, size: int) -> bytes:
        return self.subtree(0, size) if size else root_of([])

    def subtree(self, start: int, end: int) -> bytes:
        """The hash of the node over the leaves from `start` up to, but without, `end`."""
        if (start, end) not in self._subtrees:
            self._subtrees[start, end] = self._compute(start, end)
        return self._subtrees[start, end]

    def stored_leaves(self, start: int, end: int) -> list[bytes]:
        end = min(end, self._stored_size)
        found = self._read(0, start // _WIDTH, (end - 1) // _WIDTH) if start < end else []
        return found[start % _WIDTH :][: end - start]

    def _compute(self, start: int, end: int) -> bytes:
        width = end - start
        level = width.bit_length() - 1
        if width == 1 << level and level % _HEIGHT == 0:
            index = start >> level
            return self._tile(level, index // _WIDTH)[index % _WIDTH]
        middle = start + (1 << (width - 1).bit_length() - 1)
        return node_hash(self.subtree(start, middle), self.subtree(middle, end))

    def _extend(self, level: int, start: int, nodes: list[bytes]) -> None:
        """Add the nodes of a level from `start` on, and those above the tiles that they fill."""
        first, above = start // _WIDTH, []
        for number in range(first, (start + len(nodes) - 1) // _WIDTH + 1):
            tile = self.grown[level, number] = self._tile(level, number)
            tile += nodes[max(number * _WIDTH - start, 0) : (number + 1) * _WIDTH - start]
            if len(tile) == _WIDTH:
                above.append(root_of(tile))
        if above:
            self._extend(level + _HEIGHT, first, above)

    def _tile(self, level: int, number: int) -> list[bytes]:
        if (level, number) not in self._tiles:
            expected = min(max((self._stored_size >> level) - number * _WIDTH, 0), _WIDTH)
            # Outside a snapshot, as when signing, the follower may have added to it since.
            found = self._read(level, number, number)[:expected] if expected else []
            if len(found) != expected:
                raise ConflictError("the stored tree is damaged; run `ledger rebuild tree`")
            self._tiles[level, number] = found
        return self._tiles[level, number]

    def _read(self, level: int, first: int, last: int) -> list[bytes]:
        rows = self._target.run(_TILES, height=level, first=first, last=last)
        joined = b"".join(hashes for (hashes,) in rows)
        return [joined[at : at + HASH_BYTES] for at in range(0, len(joined), HASH_BYTES)]


def _leaves(headers: Sequence[Row]) -> Iterable[bytes]:
    time = Time.from_micros(0)
    for position, record, kind, version, micros, body_hash in headers:
        if micros != time.micros:
            time = Time.from_micros(micros)
        yield leaf_hash(position, record, kind, version, time.text, body_hash.hex())


def _project(batch: Batch) -> None:
    # A batch's entries lack the erased events, so the headers come from the log's rows.
    tree = Tree(batch.target, batch.after)
    tree.grow_to(batch.upto, batch.stored)
    for (level, number), hashes in tree.grown.items():
        is_stored = number * _WIDTH < batch.after >> level
        rows = batch.pending.upserts[tiles] if is_stored else batch.pending.inserts[tiles]
        rows.append((*batch.target[1:], level, number, b"".join(hashes)))


PROJECTION = Projection("tree", version=1, tables=[tiles], project=_project, inline=False)


def stored(view: View) -> Tree:
    """As far as it has followed the log."""
    known = builds.of_tenant(view.connection, view.head.tenant_id)
    build = builds.follower(view.head, PROJECTION, known)
    return Tree(view.target(PROJECTION), build.position if build else 0)


def at_head(view: View) -> Tree:
    """With what was written since it was last caught up, which should be little."""
    tree = stored(view)
    tree.grow_to(view.head.position)
    return tree
