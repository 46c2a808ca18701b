"""Ids that the ledger mints. Each holds its record's position, so it needs no index.

A random suffix keeps an id from naming another record after a restore that lost events.
"""

import re
from typing import Protocol


class Mint(Protocol):
    """Gives the id for a new record. Appending checks that it fits the record's position.

    after: how many events come before the record's first in the rule's result.
    """

    def __call__(self, after: int = 0) -> str: ...


_MINTED = re.compile(r"([a-z]+)_([0-9a-f]{1,13})_[0-9a-f]+")


def minted_id(prefix: str, position: int, suffix: str) -> str:
    return f"{prefix}_{position:x}_{suffix}"


def position_in(record_id: str, prefix: str) -> int | None:
    match = _MINTED.fullmatch(record_id)
    return int(match[2], 16) if match and match[1] == prefix else None
