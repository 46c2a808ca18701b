"""Identify a user, and record the people around them."""

from collections.abc import Sequence

from msgspec.structs import replace

from ledger.domain.beliefs.vocabulary import Predicates
from ledger.domain.core.scope import USER_PREFIX, is_near, may_act_as
from ledger.domain.people import people as rules
from ledger.domain.people.signals import require_user
from ledger.projections.beliefs import beliefs as belief_model
from ledger.projections.beliefs import relationships as relationship_model
from ledger.projections.beliefs.beliefs import BELIEFS
from ledger.projections.intake import intake as intake_model
from ledger.projections.intake.intake import INTAKE
from ledger.projections.people.reminders import REMINDERS, soonest
from ledger.service.beliefs import beliefs, relationships
from ledger.service.engine.callers import Caller
from ledger.service.engine.ledger import Ledger
from ledger.service.engine.tasks import task
from ledger.service.engine.use_cases import Reply, reads, serves, writes
from ledger.service.engine.write import Write
from ledger.service.intake import namesakes
from ledger.service.people import signals, users
from ledger.store.models.presenting import present, present_all
from ledger.store.models.records import R
from ledger.store.models.rows import Rows
from ledger.store.models.view import View
from ledger.wire import endpoints
from ledger.wire.beliefs import Assertion, Belief
from ledger.wire.common import Json
from ledger.wire.errors import ValidationError
from ledger.wire.people import Identification, Identity, NewPerson, Person, Rapport
from ledger.wire.relationships import Relationship
from ledger.wire.signals import NewSignal, Signal, SignalQuery


@serves(endpoints.PEOPLE_IDENTIFY)
@task()
def identify(ledger: Ledger, caller: Caller, command: Identification) -> Reply[Identity]:
    """Read a user's beliefs, reminders, conflicts, signals and people, from one snapshot.

    It writes only a `display_name` that differs from the known one, and never for a reader.
    """
    before = ledger.run(caller, _snapshot, command)
    if command.display_name in (None, before.value.display_name):
        return before
    if not may_act_as(caller.credential.role, "writer"):
        return before
    was_new = ledger.run(caller, _name, command).value
    after = ledger.run(caller, _snapshot, command)
    return replace(after, value=replace(after.value, is_new=was_new))


@reads()
def _snapshot(view: View, command: Identification) -> Identity:
    return identity_in(view, require_user(command.user_id or view.scope.user_id), command.limit)


@writes("people._name")
def _name(write: Write, command: Identification) -> bool:
    """Says whether the user was new. Under the lock, only one of two first calls can be."""
    user_id = require_user(command.user_id or write.scope.user_id)
    was_new = not users.has_history(write.view(), user_id)
    assertion = Assertion(
        subject=USER_PREFIX + user_id,
        predicate=Predicates.DISPLAY_NAME.value,
        value=command.display_name,
        confidence="confirmed",
        shared=command.shared,
    )
    beliefs.create.function(write, assertion)
    return was_new


def identity_in(view: View, user_id: str, limit: int, project: str | None = None) -> Identity:
    """Every query goes by the user, and what is past the limit is counted without being read.

    With `project`, it has no beliefs or conflicts of other projects.
    """
    omitted = 0

    def capped(found: list[R], rows: Rows[R]) -> list[R]:
        nonlocal omitted
        omitted += rows.count() - limit if len(found) == limit else 0
        return found

    held = belief_model.known_of(view, user_id).near(project)
    memories = capped(held.pinned_first(limit), held)
    waiting = intake_model.pending(view, user_id)
    conflicts = capped(waiting.all(limit=limit), waiting)
    conflicts = [item for item in conflicts if is_near(item.attributes, project)]
    open_reminders = view.rows(REMINDERS).where(user_id=user_id, dismissed=0)
    reminders = capped(soonest(open_reminders, limit), open_reminders)
    mood = signals.snapshot.function(view, SignalQuery(user_id=user_id))

    edges, more_people = relationship_model.with_people(view, user_id, limit)
    names = memories if len(memories) < limit else _names(view, user_id, edges)
    names = [belief for belief in names if is_near(belief, project)]
    described = [
        present(view, BELIEFS, one) for one in names if one.predicate in rules.DESCRIBED_BY
    ]
    people = rules.people_around(user_id, edges, described)
    own_name = (USER_PREFIX + user_id, Predicates.DISPLAY_NAME)
    display_names = {b.position: b.value for b in names if (b.subject, b.predicate) == own_name}
    return Identity(
        user_id=user_id,
        display_name=display_names[max(display_names)] if display_names else None,
        is_new=not memories and not users.has_history(view, user_id),
        memories=present_all(view, BELIEFS, memories),
        reminders=present_all(view, REMINDERS, reminders),
        conflicts=present_all(view, INTAKE, conflicts),
        signals=mood,
        people=people,
        omitted=omitted + more_people,
        position=view.position,
    )


def _names(view: View, user_id: str, edges: Sequence[Relationship]) -> list[Belief]:
    """The beliefs that name or describe the user and the people at these ends, and perhaps more."""
    ends = {end for edge in edges for end in (edge.from_subject, edge.to_subject)}
    subjects = sorted(one for one in {USER_PREFIX + user_id, *ends} if one.startswith(rules.PEOPLE))
    naming = (*rules.DESCRIBED_BY, Predicates.DISPLAY_NAME.value)
    in_projects = belief_model.known_of(view, user_id).through("naming").all()
    return belief_model.in_slots(view, user_id, subjects, naming) + in_projects


@serves(endpoints.PEOPLE_REGISTER)
@writes("people.register")
def register(write: Write, command: NewPerson) -> Person:
    """Record a person whom a user mentioned: name, role, and the relationship in both directions.

    Saying it all again only reinforces it, with status 200. Another role under a known name is
    held as a conflict, unless `subject` says who is meant. Without two roles to compare, so is
    another relationship.
    """
    user_id = require_user(command.user_id or write.scope.user_id)
    user = USER_PREFIX + user_id
    who = command.subject or rules.subject_of(command.name, "name", write.settings.limits)
    if who == user:
        raise ValidationError("is the user's own", field="subject")
    view = write.view()
    known = belief_model.holding(view).where(subject=who, user_id=user_id)
    known_as = known.among("predicate", rules.DESCRIBED_BY).all()
    roles = [belief for belief in known_as if belief.predicate == Predicates.ROLE]
    linked = relationship_model.holding(view).where(user_id=user_id)
    outgoing = linked.copy().where(from_subject=user, to_subject=who).all()
    if clashing := rules.clash(command, known_as, outgoing):
        incoming = linked.where(from_subject=who, to_subject=user).all()
        person = rules.person(who, present_all(write, BELIEFS, known_as), outgoing + incoming)
        write.shown.update(record.position for record in (*known_as, *outgoing, *incoming))
        return replace(person, conflict=namesakes.hold(write, command, clashing))
    common: dict[str, Json] = {
        "user_id": user_id,
        "shared": command.shared,
        "confidence": command.confidence,
    }
    described = [
        beliefs.create.function(
            write, Assertion(subject=who, predicate=predicate, value=value, **common)
        )
        for predicate, value in zip(rules.DESCRIBED_BY, (command.name, command.role), strict=True)
        if value is not None
    ]
    edges = [
        relationships.create.function(write, edge)
        for edge in rules.both_ways(command, user_id, who)
    ]
    if command.role is None:
        described += present_all(write, BELIEFS, roles)
    return rules.person(who, described, edges)


@serves(endpoints.PEOPLE_RECORD_RAPPORT)
@writes("people.record_rapport")
def record_rapport(write: Write, command: Rapport) -> Signal:
    """Record how a user feels, optionally about a person. It is a signal like any other."""
    about = command.about_person
    signal = NewSignal(
        user_id=command.user_id,
        shared=command.shared,
        type=command.type,
        content=command.value,
        intensity=command.intensity,
        about_subject=about and rules.subject_of(about, "about_person", write.settings.limits),
    )
    return signals.record.function(write, signal)
