"""Numbers that narrow a search for beliefs. Whoever uses one compares exactly after.

They are stored, so a change to one needs a migration.
"""

from functools import lru_cache
from zlib import crc32

from ledger.domain.core.likeness import folded_text, likeness
from ledger.domain.core.validity import ALWAYS, FOREVER, scale_of
from ledger.wire.common import Json


@lru_cache(maxsize=4096)
def slot_key(user_id: str | None, project: str | None, predicate: str) -> int:
    """Among a subject's beliefs, whichever agent owns them and however the predicate is spelt."""
    return crc32(f"{user_id}\0{project}\0{folded_text(predicate)}".encode())


def value_key(value: Json) -> int:
    """Equal for values that are alike."""
    return crc32(folded_text(value).encode() if type(value) is str else likeness(value))


def hash_key(ko_hash: str) -> int:
    """For a knowledge object's hash."""
    return crc32(ko_hash.encode())


@lru_cache(maxsize=256)
def span_key(slot: int, agent_id: str | None, scale: int) -> int:
    """For one agent's beliefs in a slot whose intervals are of one scale."""
    return crc32(f"{slot}\0{agent_id}".encode()) * 32 + scale


def span_key_of(slot: int, agent_id: str | None, start: int, end: int) -> int | None:
    """None without an end, or for a void belief, whose end is `ALWAYS`."""
    return span_key(slot, agent_id, scale_of(start, end)) if ALWAYS < end < FOREVER else None
