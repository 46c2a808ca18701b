"""Choose what matters most about a user, and fit it into a budget of tokens."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import get_args

from msgspec.structs import replace

from ledger.domain.beliefs.items import is_unindexed
from ledger.domain.core.markup import MARKUP, Markup
from ledger.domain.search.context_lines import (
    Line,
    Rank,
    Section,
    of_conflicts,
    of_person,
    of_record,
    of_reminder,
    of_signal,
    records_of,
)
from ledger.wire.beliefs import Belief
from ledger.wire.context import Context, ContextFormat
from ledger.wire.errors import ValidationError
from ledger.wire.memories import Memory
from ledger.wire.people import Identity
from ledger.wire.relationships import Relationship

BYTES_PER_TOKEN = 3

Part = Callable[[int], str]
"""Gives what bears on the query in a memory's text, in at most so many characters."""

SHORTEST_PART = 60

_BEST_HITS = 5
_URGENT_OF_A_KIND = 3
_LONG_TEXTS = 4
_SHORTEST_SHARE = 400


def estimate_tokens(text: str) -> int:
    return -(-len(text.encode()) // BYTES_PER_TOKEN)


def context_of(
    identity: Identity,
    format: ContextFormat = "xml",
    max_tokens: int = 2000,
    *,
    records: Sequence[Belief | Memory | Relationship] = (),
    hits: Sequence[str] = (),
    max_ids: int = 1000,
    is_outdated: Callable[[str], bool] = lambda _id: False,
    parts: Mapping[str, Part] | None = None,
) -> Context:
    """`records` come beside the identity's own. `hits` are the ids that answer a query, best first.

    A line is shown whole or not at all, unless `parts` has its id. `max_ids` keeps the ids few
    enough to cite.
    """
    markup = MARKUP[format]
    lines = sorted(_lines(identity, records, hits), key=lambda line: (line.rank, -line.weight))
    # A person keeps their name even if the identity counts that belief among the omitted.
    counted = {belief.id for person in identity.people for belief in person.beliefs}
    counted -= {belief.id for belief in identity.memories}
    total = identity.omitted + len({one for line in lines for one in line.ids} - counted)
    mood = {"signals": {"trajectory": identity.signals.trajectory}}
    frames = {name: markup.section(name, mood.get(name, {})) for name in get_args(Section)}
    room = max_tokens * BYTES_PER_TOKEN - len(markup.opening(total) + markup.closing(total))
    if room < 0:
        raise ValidationError("is too small even for an empty context", field="max_tokens")

    chosen: dict[str, list[tuple[Line, str]]] = {name: [] for name in frames}
    # No one text may crowd out the rest, unless all that answers the query fits whole.
    asked_bytes = sum(len(line.text.encode()) for line in lines if line.rank <= Rank.HIT)
    share = room if 2 * asked_bytes <= room else max(room // _LONG_TEXTS, _SHORTEST_SHARE)
    for line in lines:
        if len(line.ids) > max_ids:
            continue
        frame = 0 if chosen[line.section] else len("".join(frames[line.section]))
        part = (parts or {}).get(line.ids[0])
        text = _written(markup, line, room - frame, share, part)
        # It reads the text, so it is asked only of those that fit.
        if text is not None and is_outdated(line.ids[0]):
            text = _written(markup, _as_outdated(line), room - frame, share, part)
        if text is not None:
            chosen[line.section].append((line, text))
            room, max_ids = room - frame - len(text.encode()), max_ids - len(line.ids)

    ids = [
        *dict.fromkeys(one for shown in chosen.values() for line, _ in shown for one in line.ids)
    ]
    omitted = total - len(ids)
    sections = {
        name: frames[name][0] + "".join(text for _, text in shown) + frames[name][1]
        for name, shown in chosen.items()
        if shown
    }
    standing = sections.pop("pinned", "") + sections.pop("beliefs", "")
    relevant = "".join(sections.values())
    text = markup.opening(omitted) + standing + relevant + markup.closing(omitted)
    tokens = estimate_tokens(text)
    return Context(text, ids, identity.position, omitted, tokens, standing, relevant)


def _as_outdated(line: Line) -> Line:
    return replace(line, attributes={"status": "outdated", **line.attributes})


def _written(markup: Markup, line: Line, room: int, share: int, part: Part | None) -> str | None:
    """In at most `room` bytes. A text that has a part is cut to `share` characters, or to fit.

    What is pinned is cut only to fit.
    """
    most = min(len(line.text), room if line.rank == Rank.PINNED else min(room, share))
    if part is None and len(line.text) > room:
        return None
    while True:
        if part is not None and most < min(len(line.text), SHORTEST_PART):
            return None
        said = line.text if part is None or most == len(line.text) else part(most)
        text = markup.line(line.kind, line.names, line.attributes, said)
        excess = len(text.encode()) - room
        if excess <= 0:
            return text
        if part is None:
            return None
        # Characters differ in bytes, so the excess is taken off at this text's own rate.
        most = min(most - 1, len(said) - excess * len(said) // len(text.encode()) - 1)


def _lines(
    identity: Identity, records: Sequence[Belief | Memory | Relationship], hits: Sequence[str]
) -> Iterator[Line]:
    place = {record_id: index for index, record_id in enumerate(hits)}
    in_people = {record.id: record for person in identity.people for record in records_of(person)}
    known = in_people | {record.id: record for record in (*identity.memories, *records)}
    for record in sorted(known.values(), key=lambda one: -one.position):
        if is_unindexed(record):
            continue
        line = of_record(record)
        if getattr(record, "pinned", False):
            # The user's own come before the tenant's.
            weight = line.weight + (record.user_id is not None)
            yield replace(line, section="pinned", rank=Rank.PINNED, weight=weight)
        elif record.id in place and line.section == "beliefs" and record.user_id is not None:
            yield replace(line, rank=min(line.rank, Rank.HIT))
        elif record.id in place:
            rank = Rank.BEST_HIT if place[record.id] < _BEST_HITS else Rank.HIT
            yield replace(line, section="relevant", rank=rank, weight=-place[record.id])
        elif record.user_id is None:
            yield replace(line, rank=Rank.TENANT)
        elif record.id not in in_people:
            yield line
    yield from (of_person(identity.user_id, person) for person in identity.people)
    due = [one for one in identity.reminders if one.due]
    yield from _few_urgent([of_reminder(one) for one in due])
    yield from (of_reminder(one) for one in identity.reminders if not one.due)
    yield from _few_urgent(of_conflicts(identity.conflicts))
    yield from _few_urgent(
        sorted(map(of_signal, identity.signals.signals), key=lambda s: -s.weight)
    )


def _few_urgent(lines: Sequence[Line]) -> list[Line]:
    """Only a few, so that a pile of them cannot crowd out who the user is."""
    first = lines[:_URGENT_OF_A_KIND]
    return [*(replace(line, rank=Rank.URGENT) for line in first), *lines[_URGENT_OF_A_KIND:]]
