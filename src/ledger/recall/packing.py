"""An index as bytes, without its vectors, which the database has already."""

import sys
import zlib
from functools import cache
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from ledger.recall.index import Index
from ledger.recall.postings import Postings


class _Packed(msgspec.Struct):
    user_id: str | None
    head: tuple[int, int]
    columns: dict[str, bytes]
    names: list[str | tuple[str | bool | None, ...] | None]
    speakers: dict[str, dict[int, list[str]]]
    terms: bytes
    uses: bytes
    steps: bytes


@cache
def format_name() -> str:
    """It changes with any code that decides what an index holds, so no stale copy is ever read."""
    digest = sha256(f"{sys.version_info[:2]} {sys.byteorder} {version('pystemmer')}".encode())
    for path in sorted(Path(__file__).parent.glob("*.py")):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


def pack(index: Index) -> bytes:
    """The index must stand at its head."""
    terms, uses, rows = index.postings.by_term()
    steps = np.diff(rows, prepend=0).astype(np.int32)
    packed = _Packed(
        index.user_id,
        index.head,
        {name: _to_bytes(column) for name, column in index.columns.items()},
        list(index.codes),  # type: ignore[arg-type]
        index.speakers,
        *map(_to_bytes, (terms, uses, steps)),
    )
    return msgspec.msgpack.encode(packed)


def unpack(stored: bytes) -> Index:
    packed = msgspec.msgpack.decode(stored, type=_Packed)
    index = Index(packed.user_id)
    index.head, index.position, index.speakers = packed.head, packed.head[0], packed.speakers
    index.codes = {name: code for code, name in enumerate(packed.names)}
    index.columns = {
        name: _from_bytes(packed.columns[name], empty.dtype)
        for name, empty in index.columns.items()
    }
    rows = _from_bytes(packed.steps, np.int32).cumsum(dtype=np.int32)
    terms, uses = (_from_bytes(one, np.int64) for one in (packed.terms, packed.uses))
    index.postings = Postings.of_terms(terms, uses, rows)
    alive = np.flatnonzero(index["alive"])
    index.row_of = dict(zip(index["record"][alive].tolist(), alive.tolist(), strict=True))
    index.vectors.extend(len(index))
    return index


def _to_bytes(numbers: Any) -> bytes:
    """All the first bytes, then all the second, and so on, which makes long runs of zeros."""
    planes = np.ascontiguousarray(numbers).view(np.uint8).reshape(-1, numbers.itemsize).T
    packer = zlib.compressobj(strategy=zlib.Z_RLE)
    return packer.compress(planes.tobytes()) + packer.flush()


def _from_bytes(stored: bytes, kind: Any) -> Any:
    planes = np.frombuffer(zlib.decompress(stored), np.uint8).reshape(np.dtype(kind).itemsize, -1)
    return np.stack(list(planes), axis=1).view(kind).ravel()
