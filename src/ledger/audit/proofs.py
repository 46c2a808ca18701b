"""Inclusion and consistency proofs, as RFC 6962 defines them."""

from collections.abc import Callable, Sequence

from ledger.domain.audit.merkle import HASH_BYTES, node_hash

Subtree = Callable[[int, int], bytes]
"""The hash of the node over the leaves from a start up to, but without, an end."""

_Span = tuple[int, int]


def inclusion(subtree: Subtree, index: int, size: int) -> list[bytes]:
    return [subtree(*sibling) for sibling in _path(index + 1, size, to_leaf=True)[1]]


def consistency(subtree: Subtree, old: int, new: int) -> list[bytes]:
    shared, siblings = _path(old, new, to_leaf=False)
    # A node that starts at the first leaf is the old root, which the verifier has.
    return [subtree(*span) for span in ([shared, *siblings] if shared[0] else siblings)]


def is_included(leaf: bytes, index: int, size: int, proof: Sequence[bytes], root: bytes) -> bool:
    if not 0 <= index < size or any(len(one) != HASH_BYTES for one in (leaf, *proof)):
        return False
    siblings = _path(index + 1, size, to_leaf=True)[1]
    if len(proof) != len(siblings):
        return False
    for (start, _end), sibling in zip(siblings, proof, strict=True):
        leaf = node_hash(sibling, leaf) if start < index else node_hash(leaf, sibling)
    return leaf == root


def is_consistent(
    old: int, old_root: bytes, new: int, new_root: bytes, proof: Sequence[bytes]
) -> bool:
    """An empty tree has nothing to be consistent with, so `old` is at least 1."""
    if not 0 < old <= new or any(len(one) != HASH_BYTES for one in proof):
        return False
    shared, siblings = _path(old, new, to_leaf=False)
    hashes = list(proof) if shared[0] else [old_root, *proof]
    if len(hashes) != 1 + len(siblings):
        return False
    before = after = hashes[0]
    for (start, _end), sibling in zip(siblings, hashes[1:], strict=True):
        if start < old:
            before, after = node_hash(sibling, before), node_hash(sibling, after)
        else:
            after = node_hash(after, sibling)
    return (before, after) == (old_root, new_root)


def _path(edge: int, size: int, *, to_leaf: bool) -> tuple[_Span, list[_Span]]:
    """The widest node, or the leaf, that ends at `edge`, and its siblings from there upwards."""
    start, end = 0, size
    siblings = []
    while end - start > 1 if to_leaf else end > edge:
        middle = start + (1 << (end - start - 1).bit_length() - 1)
        if edge <= middle:
            siblings.append((middle, end))
            end = middle
        else:
            siblings.append((start, middle))
            start = middle
    return (start, end), siblings[::-1]
