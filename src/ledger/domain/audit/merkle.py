"""The hashes of an RFC 6962 Merkle tree over the headers of a log."""

from collections.abc import Sequence
from hashlib import sha256

from ledger.wire.audit import FORMAT

HASH_BYTES = 32
EMPTY_ROOT = sha256().digest()


def leaf_hash(
    position: int, record: int, kind: str, version: int, recorded_at: str, body_hash: str
) -> bytes:
    leaf = f"\0{FORMAT}\n{position}\n{record}\n{kind}\n{version}\n{recorded_at}\n{body_hash}\n"
    return sha256(leaf.encode()).digest()


def node_hash(left: bytes, right: bytes) -> bytes:
    return sha256(b"\1" + left + right).digest()


def root_of(hashes: Sequence[bytes]) -> bytes:
    """The root over leaves, or over subtrees that all but the last fill to one power of two."""
    while len(hashes) > 1:
        odd = hashes[-1:] if len(hashes) % 2 else ()
        hashes = [*map(node_hash, hashes[::2], hashes[1::2]), *odd]
    return hashes[0] if hashes else EMPTY_ROOT


class Frontier:
    """The root of a growing tree, from one hash for each bit of its size."""

    def __init__(self) -> None:
        self.size = 0
        self._peaks: list[bytes] = []

    def extend(self, leaves: Sequence[bytes]) -> None:
        done = 0
        while left := len(leaves) - done:
            # The widest complete subtree that can start here.
            width = min(1 << left.bit_length() - 1, self.size & -self.size or left)
            peak, carry = root_of(leaves[done : done + width]), width
            while self.size & carry:
                peak, carry = node_hash(self._peaks.pop(), peak), carry * 2
            self._peaks.append(peak)
            self.size += width
            done += width

    def root(self) -> bytes:
        root = self._peaks[-1] if self._peaks else EMPTY_ROOT
        for peak in reversed(self._peaks[:-1]):
            root = node_hash(peak, root)
        return root
