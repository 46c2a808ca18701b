"""Each kind of record as one line of a context, with how much it matters."""

from collections.abc import Sequence
from datetime import datetime
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from ledger.domain.beliefs.items import in_words, indexed_value, is_store_item, title_of
from ledger.domain.beliefs.starts import has_a_given_start, known_since
from ledger.domain.core.calendars import Calendar
from ledger.domain.core.events import first_recorded_at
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
    "pinned", "beliefs", "people", "relationships", "reminders", "conflicts", "signals", "memories"
]


class Utterance(Struct, frozen=True, gc=False):
    """Where a memory stands in the timeline. `speaker` is None for a note, which nobody said."""

    time: Time
    on_the_clock: datetime
    position: int
    thread: str | None
    speaker: str | None
    is_by_assistant: bool


class Line(Struct, frozen=True, gc=False):
    """The higher `weight` is chosen first. `names` say what `text` is about.

    is_own: it is the user's, and not tenant knowledge.
    is_profile: it is the one value of something about the user, such as their name.
    began: for a belief, when it began to hold or else was recorded, and its position.
    """

    section: Section
    weight: float
    ids: Sequence[str]
    kind: str
    names: TagAttributes
    attributes: TagAttributes
    text: str
    is_own: bool = True
    is_profile: bool = False
    began: tuple[Time, int] | None = None
    said: Utterance | None = None

    @property
    def slot(self) -> tuple[object, ...]:
        """The values of one predicate share it."""
        return (self.is_own, *self.names.values()) if self.kind == "belief" else (*self.ids,)


def of_record(record: Belief | Memory | Relationship, calendar: Calendar) -> Line:
    if isinstance(record, Relationship):
        return _of_relationship(record, calendar)
    line = (
        _of_belief(record, calendar) if isinstance(record, Belief) else _of_memory(record, calendar)
    )
    if record.pinned:
        # Retention changes by the day, and what is pinned must keep its place.
        weight = record.importance if isinstance(record, Memory) else record.confidence
        line = replace(line, section="pinned", weight=weight)
    return line if record.user_id is not None else replace(line, is_own=False)


def dated(line: Line, calendar: Calendar) -> Line:
    """For one of several values, which the reader must be able to put in order."""
    if line.began is None or {"since", "recorded"} & line.attributes.keys():
        return line
    return replace(
        line, attributes={**line.attributes, **_given(recorded=calendar.day(line.began[0]))}
    )


def records_of(person: Person) -> list[Belief | Relationship]:
    return [*person.beliefs, *person.relationships]


def _of_item(item: Belief, calendar: Calendar) -> Line:
    names, attributes = {"name": title_of(item)}, _given(**_standing(item, calendar))
    text = in_words(indexed_value(item))
    return Line("beliefs", item.confidence, [item.id], "item", names, attributes, text)


def _of_belief(belief: Belief, calendar: Calendar) -> Line:
    if is_store_item(belief):
        return _of_item(belief, calendar)
    is_profile = belief.cardinality == "one" and belief.subject == f"{USER_PREFIX}{belief.user_id}"
    return Line(
        "beliefs",
        belief.confidence,
        [belief.id],
        "belief",
        {"subject": belief.subject, "predicate": belief.predicate},
        _given(status=_doubt([belief]), project=belief.project, **_standing(belief, calendar)),
        as_text(belief.value),
        is_profile=is_profile,
        began=(belief.valid_from or first_recorded_at(belief), belief.position),
    )


def _of_relationship(edge: Relationship, calendar: Calendar) -> Line:
    attributes = _given(**_standing(edge, calendar))
    return Line(
        "relationships",
        edge.confidence,
        [edge.id],
        "relationship",
        {},
        attributes,
        _sentence(edge),
    )


def _of_memory(memory: Memory, calendar: Calendar) -> Line:
    role, speaker = memory.role, memory.speaker or memory.role
    if role is not None and speaker != role and "assistant" in (role, speaker):
        speaker = f"{speaker} ({role})"
    is_by_assistant = (role or speaker or "").lower() == "assistant"
    position = memory.first_position or memory.position
    local = calendar.local(memory.occurred_at, memory.utc_offset_minutes)
    return Line(
        "memories",
        memory.importance * memory.retention,
        [memory.id],
        "memory",
        {},
        _origin(memory),
        memory.content,
        said=Utterance(
            memory.occurred_at, local, position, memory.thread, speaker, is_by_assistant
        ),
    )


def _origin(memory: Memory) -> dict[str, str]:
    project, document = memory.project, memory.document
    if document is None:
        return {} if project is None else {"project": project}
    return _given(project=project, source=document.title or document.key, url=document.url)


def of_person(user_id: str, person: Person, calendar: Calendar) -> Line:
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
        least_sure.confidence,
        [record.id for record in records],
        "person",
        _given(name=_text_of(person.name)),
        _given(
            status=_doubt(person.beliefs),
            role=_text_of(person.role),
            **_standing(edges[0], calendar) | {"confidence": _score(least_sure.confidence)},
        ),
        "; ".join(map(_sentence, edges)),
    )


def of_reminder(reminder: Reminder, calendar: Calendar) -> Line:
    time = calendar.local(reminder.due_at).isoformat(timespec="minutes").replace("+00:00", "Z")
    attributes = _given(
        id=reminder.id,
        about=reminder.about_subject,
        **{"due" if reminder.due else "upcoming": time},
    )
    weight = 1.0 if reminder.due else 0.6
    return Line("reminders", weight, [reminder.id], "reminder", {}, attributes, reminder.content)


def of_conflicts(items: Sequence[IntakeItem], calendar: Calendar) -> list[Line]:
    """One line for each question. It leaves out the old value, which may hold no longer.

    A value that the user's words do not support is only the model's, so it is not shown.
    """
    repeats: dict[tuple[str, str, str | None, bytes], list[IntakeItem]] = {}
    for item in items:
        if item.reason not in ("unsupported", "not_stated"):
            question = (item.subject, item.predicate, _removal(item), likeness(item.value))
            repeats.setdefault(question, []).append(item)
    return [
        Line(
            "conflicts",
            item.confidence / 2,
            [one.id for one in (item, *earlier)],
            "unconfirmed",
            {"subject": item.subject, "predicate": item.predicate},
            _given(
                id=item.id,
                reason=item.reason,
                act=_removal(item),
                confidence=_score(item.confidence),
                date=calendar.day(item.recorded_at),
            ),
            as_text(item.value),
        )
        for item, *earlier in repeats.values()
    ]


def _removal(item: IntakeItem) -> str | None:
    return item.act if item.act in ("end", "forget") else None


def of_signal(signal: Signal, calendar: Calendar) -> Line:
    weight, names = signal.current_intensity, {"type": signal.type}
    attributes = _given(
        about=signal.about_subject, intensity=_score(weight), date=calendar.day(signal.occurred_at)
    )
    return Line("signals", weight, [signal.id], "signal", names, attributes, signal.content)


def _sentence(edge: Relationship) -> str:
    return f"{edge.from_subject} {edge.relationship_type} {edge.to_subject}"


def _standing(record: Belief | Relationship, calendar: Calendar) -> dict[str, str | None]:
    start, end = record.valid_from, last_day(record.valid_to) or record.valid_to
    is_given = has_a_given_start(record)
    return {
        "confidence": _score(record.confidence),
        "since": calendar.day(start) if start and is_given else None,
        "recorded": calendar.day(known_since(record)) if start and not is_given else None,
        "until": None if end is None else calendar.day(end),
    }


def _doubt(beliefs: Sequence[Belief]) -> str | None:
    marks = {
        "doubted": any(belief.doubted for belief in beliefs),
        "contested": any(belief.contested for belief in beliefs),
    }
    return " and ".join(mark for mark, applies in marks.items() if applies) or None


def _given(**attributes: str | None) -> dict[str, str]:
    return {name: value for name, value in attributes.items() if value is not None}


def _text_of(value: object) -> str | None:
    return None if value is None else as_text(value)


def _score(fraction: float) -> str:
    """Rounding must not turn a doubt into a certainty."""
    return f"{min(round(fraction, 2), 0.99) if fraction < 1 else 1:g}"
