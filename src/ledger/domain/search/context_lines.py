"""Each kind of record as one line of a context, with how much it matters."""

from collections.abc import Sequence
from enum import IntEnum
from typing import Literal

from msgspec import Struct

from ledger.domain.beliefs.items import in_words, indexed_value, is_store_item, title_of
from ledger.domain.core.likeness import as_text, likeness
from ledger.domain.core.markup import TagAttributes
from ledger.domain.core.scope import USER_PREFIX
from ledger.domain.core.validity import last_day
from ledger.wire.beliefs import Belief
from ledger.wire.intake import IntakeItem
from ledger.wire.memories import Memory
from ledger.wire.people import Person
from ledger.wire.relationships import Relationship
from ledger.wire.reminders import Reminder
from ledger.wire.signals import Signal
from ledger.wire.time import Time

Section = Literal[
    "pinned",
    "relevant",
    "reminders",
    "conflicts",
    "beliefs",
    "people",
    "relationships",
    "memories",
    "signals",
]


class Rank(IntEnum):
    PINNED = 0
    BEST_HIT = 1
    URGENT = 2
    HIT = 3
    PROFILE = 4
    REST = 5
    TENANT = 6


class Line(Struct, frozen=True):
    """Within a `rank`, the higher `weight` goes first. `names` say what `text` is about."""

    section: Section
    rank: Rank
    weight: float
    ids: Sequence[str]
    kind: str
    names: TagAttributes
    attributes: TagAttributes
    text: str


def of_record(record: Belief | Memory | Relationship) -> Line:
    if isinstance(record, Relationship):
        return _of_relationship(record)
    return _of_belief(record) if isinstance(record, Belief) else _of_memory(record)


def records_of(person: Person) -> list[Belief | Relationship]:
    return [*person.beliefs, *person.relationships]


def _of_item(item: Belief) -> Line:
    names, attributes = {"name": title_of(item)}, _given(**_standing(item))
    text = in_words(indexed_value(item))
    return Line("beliefs", Rank.REST, item.confidence, [item.id], "item", names, attributes, text)


def _of_belief(belief: Belief) -> Line:
    if is_store_item(belief):
        return _of_item(belief)
    is_profile = belief.cardinality == "one" and belief.subject == f"{USER_PREFIX}{belief.user_id}"
    return Line(
        "beliefs",
        Rank.PROFILE if is_profile else Rank.REST,
        belief.confidence,
        [belief.id],
        "belief",
        {"subject": belief.subject, "predicate": belief.predicate},
        _given(status=_doubt([belief]), project=belief.project, **_standing(belief)),
        as_text(belief.value),
    )


def _of_relationship(edge: Relationship) -> Line:
    attributes = _given(**_standing(edge))
    return Line(
        "relationships",
        Rank.REST,
        edge.confidence,
        [edge.id],
        "relationship",
        {},
        attributes,
        _sentence(edge),
    )


def _of_memory(memory: Memory) -> Line:
    attributes = _given(
        project=memory.project, speaker=memory.speaker, date=_day(memory.occurred_at)
    )
    weight = memory.importance * memory.retention
    return Line(
        "memories", Rank.REST, weight, [memory.id], "memory", {}, attributes, memory.content
    )


def of_person(user_id: str, person: Person) -> Line:
    """An inverse says nothing new, so only the user's side of a pair is written out."""
    outgoing = [one for one in person.relationships if one.from_subject == USER_PREFIX + user_id]
    implied = {edge.inverse_type for edge in outgoing}
    incoming = [
        edge
        for edge in person.relationships
        if edge not in outgoing and edge.relationship_type not in implied
    ]
    edges = [*outgoing, *incoming]
    records = records_of(person)
    least_sure = min(records, key=lambda one: one.confidence)
    return Line(
        "people",
        Rank.REST,
        least_sure.confidence,
        [record.id for record in records],
        "person",
        _given(name=_text_of(person.name)),
        _given(
            status=_doubt(person.beliefs),
            role=_text_of(person.role),
            **_standing(edges[0]) | {"confidence": _score(least_sure.confidence)},
        ),
        "; ".join(map(_sentence, edges)),
    )


def of_reminder(reminder: Reminder) -> Line:
    attributes = _given(
        id=reminder.id,
        about=reminder.about_subject,
        **{"due" if reminder.due else "upcoming": f"{reminder.due_at.text[:16]}Z"},
    )
    weight = 1.0 if reminder.due else 0.6
    return Line(
        "reminders", Rank.REST, weight, [reminder.id], "reminder", {}, attributes, reminder.content
    )


def of_conflicts(items: Sequence[IntakeItem]) -> list[Line]:
    """One line for each question. It leaves out the old value, which may hold no longer.

    A value that the user's words do not support is only the model's, so it is not shown.
    """
    repeats: dict[tuple[str, str, bool, bytes], list[IntakeItem]] = {}
    for item in items:
        if item.reason != "unsupported":
            question = (item.subject, item.predicate, item.act == "end", likeness(item.value))
            repeats.setdefault(question, []).append(item)
    return [
        Line(
            "conflicts",
            Rank.REST,
            item.confidence / 2,
            [one.id for one in (item, *earlier)],
            "unconfirmed",
            {"subject": item.subject, "predicate": item.predicate},
            _given(
                id=item.id,
                reason=item.reason,
                act="end" if item.act == "end" else None,
                confidence=_score(item.confidence),
                date=_day(item.recorded_at),
            ),
            as_text(item.value),
        )
        for item, *earlier in repeats.values()
    ]


def of_signal(signal: Signal) -> Line:
    weight, names = signal.current_intensity, {"type": signal.type}
    attributes = _given(
        about=signal.about_subject, intensity=_score(weight), date=_day(signal.occurred_at)
    )
    return Line(
        "signals", Rank.REST, weight, [signal.id], "signal", names, attributes, signal.content
    )


def _sentence(edge: Relationship) -> str:
    return f"{edge.from_subject} {edge.relationship_type} {edge.to_subject}"


def _standing(record: Belief | Relationship) -> dict[str, str | None]:
    return {
        "confidence": _score(record.confidence),
        "since": _day(record.valid_from),
        "until": _day(last_day(record.valid_to) or record.valid_to),
    }


def _doubt(beliefs: Sequence[Belief]) -> str | None:
    return "doubted" if any(one.doubted for one in beliefs) else None


def _given(**attributes: str | None) -> dict[str, str]:
    return {name: value for name, value in attributes.items() if value is not None}


def _text_of(value: object) -> str | None:
    return None if value is None else as_text(value)


def _score(fraction: float) -> str:
    """Rounding must not turn a doubt into a certainty."""
    return f"{min(round(fraction, 2), 0.99) if fraction < 1 else 1:g}"


def _day(time: Time | None) -> str | None:
    return None if time is None else time.text[:10]
