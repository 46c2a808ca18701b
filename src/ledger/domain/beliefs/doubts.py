"""The rule of doubt: a belief is doubted when something that it is derived from has fallen."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from msgspec import Struct

from ledger.domain.core.validity import FOREVER
from ledger.wire.common import Record
from ledger.wire.memories import Memory


class Lineage(Struct, frozen=True):
    """What doubt needs to know of a record. The numbers are positions in the log.

    sources: what it is or was derived from, each with the position at which that ended.
    asserted_again: when it was last reinforced, if ever.
    fell: when it was last corrected, retracted or superseded, if that casts doubt.
    """

    position: int
    sources: Mapping[str, int]
    asserted_again: int | None
    fell: int | None
    successor: str | None


def sources_of(record: Record) -> dict[str, int]:
    return dict.fromkeys(getattr(record, "derived_from", ()), FOREVER)


def has_fallen(record: Record) -> bool:
    """Only consolidation supersedes a memory, and that casts no doubt."""
    if isinstance(record, Memory):
        return record.status == "retracted" or record.abandoned
    return getattr(record, "status", None) in ("retracted", "superseded")


def doubted(lineages: Mapping[str, Lineage]) -> set[str]:
    """Those that a fall has reached since they were last asserted.

    One that is first asserted on a fallen or doubted source is doubted from the start. A record's
    fall casts no doubt on its own successor.
    """
    dependants: dict[str, list[str]] = defaultdict(list)
    for record_id, lineage in lineages.items():
        for source in lineage.sources:
            dependants[source].append(record_id)

    def resting_on(source: str) -> Iterator[tuple[str, Lineage]]:
        successor = lineages[source].successor
        return ((one, lineages[one]) for one in dependants[source] if one != successor)

    falls = sorted((one.fell, name) for name, one in lineages.items() if one.fell is not None)
    shaken: dict[str, int] = {}
    for fell, fallen in reversed(falls):
        frontier = [fallen]
        while frontier:
            for name, lineage in resting_on(source := frontier.pop()):
                if name not in shaken and lineage.sources[source] > fell:
                    shaken[name] = fell
                    frontier.append(name)

    found = {
        name
        for name, fell in shaken.items()
        if fell > (lineages[name].asserted_again or lineages[name].position)
    }
    frontier = [*found, *(fallen for _, fallen in falls)]
    while frontier:
        for name, lineage in resting_on(frontier.pop()):
            if name not in found and lineage.asserted_again is None:
                found.add(name)
                frontier.append(name)
    return found
