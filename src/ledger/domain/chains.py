"""Which chain each belief's events are in. Here a belief goes by its position.

A chain is named after its first belief. Two that come to touch keep their names, and are joined.
"""

from collections.abc import Iterable
from typing import NamedTuple


class Move(NamedTuple):
    """An event of the belief `record`. It may say that `new` replaces or restates `old`."""

    position: int
    record: int
    old: int | None
    new: int | None


class ChainLink(NamedTuple):
    """One row of the chains table.

    A belief is in a chain, or, with `joined_at`, two chains are one from that position on.
    """

    record: int
    chain: int
    joined_at: int = 0


def follow(
    moves: Iterable[Move], chains: dict[int, int]
) -> tuple[list[ChainLink], list[tuple[int, Move]]]:
    """Give the new links, and each move that touches a chain, with that chain.

    chains: by belief, for those of the moves that are in one and are not its first. It is added to.
    """
    links, placed = [], []
    for move in moves:
        position, record, old, new = move
        if old is not None and new is not None:
            chain = chains.get(old, old)
            if new >= position and new not in chains:
                chains[new] = chain
                links.append(ChainLink(new, chain))
            elif (other := chains.get(new, new)) != chain:
                links += [ChainLink(chain, other, position), ChainLink(other, chain, position)]
        if old is not None or record in chains:
            placed.append((chains.get(record, record), move))
    return links, placed
