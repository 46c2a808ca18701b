"""The strength of each pair of memories. Sums are capped on reading, so they can be undone.

A recall of ten memories adds to 45 pairs, both ways round. So a memory's pairs are packed into one
row, where each takes about two bytes.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate, pairwise

import msgspec
import sqlalchemy as sa

from ledger.store.db.schema import key, metadata, required
from ledger.store.db.seeks import seeking
from ledger.store.db.sql import BYTES, Row, one_of
from ledger.store.models.projection import Target, in_target

Sums = Mapping[int, Mapping[int, int]]
"""By memory, then by the other memory, the strength in millionths."""

associates = sa.Table(
    "memory_associates",
    metadata,
    *map(key, ("tenant_id", "generation", "memory")),
    required("others", BYTES),
)
"""`others` maps each sum to the positions that have it, each as its step from the one before."""

_c = associates.c
_OF = sa.select(_c.memory, _c.others).where(in_target(associates))
_DELETE = sa.delete(associates).where(in_target(associates), one_of(_c.memory, "memories"))
_unpack = msgspec.msgpack.Decoder(dict[int, list[int]]).decode


def of(target: Target, memories: Iterable[int], least: int = 0) -> Sums:
    return {
        memory: {
            other: total
            for total, steps in groups.items()
            if total >= least
            for other in accumulate(steps)
        }
        for memory, groups in _groups(target, memories).items()
    }


def rows_with(target: Target, changes: Sums) -> list[Row]:
    """The rows that these sums lead to. A pair that has nothing left is dropped."""
    known, rows = of(target, changes), []
    for memory, own in changes.items():
        totals = Counter(known.get(memory, {}))
        totals.update(own)
        rows.append((*target[1:], memory, _pack(totals)))
    return rows


def add(target: Target, changes: Sums) -> None:
    rows = rows_with(target, changes)
    if kept := [row for row in rows if row[-1] != _NONE_LEFT]:
        target.connection.upsert(associates, kept)
    target.run(_DELETE, memories=[row[2] for row in rows if row[-1] == _NONE_LEFT])


def forget(target: Target, memories: Sequence[int]) -> None:
    taken: dict[int, dict[int, int]] = defaultdict(dict)
    for memory, others in of(target, memories).items():
        for other, total in others.items():
            taken[other][memory] = -total
    add(target, taken)
    target.run(_DELETE, memories=list(memories))


def _groups(target: Target, memories: Iterable[int]) -> dict[int, dict[int, list[int]]]:
    rows = target.run(seeking(target.connection, _OF, "memory"), keys=sorted(set(memories)))
    return {memory: _unpack(others) for memory, others in rows}


def _pack(totals: Mapping[int, int]) -> bytes:
    groups: dict[int, list[int]] = defaultdict(lambda: [0])
    for other in sorted(totals):
        groups[totals[other]].append(other)
    return msgspec.msgpack.encode(
        {
            total: [later - earlier for earlier, later in pairwise(groups[total])]
            for total in sorted(groups)
            if total > 0
        }
    )


_NONE_LEFT = _pack({})
