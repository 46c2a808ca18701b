"""The people around a user."""

from collections import defaultdict
from collections.abc import Sequence

from ledger.domain.beliefs.vocabulary import Predicates, SubjectPrefix, inverse_of, subject
from ledger.domain.core.inputs import Limits, check_name
from ledger.domain.core.likeness import likeness
from ledger.domain.core.scope import USER_PREFIX
from ledger.wire.beliefs import Belief
from ledger.wire.errors import LedgerError
from ledger.wire.people import NewPerson, Person
from ledger.wire.relationships import NewRelationship, Relationship

DESCRIBED_BY = (Predicates.NAME.value, Predicates.ROLE.value)

PEOPLE = (f"{SubjectPrefix.PERSON}:", USER_PREFIX)


def subject_of(name: str, field: str, limits: Limits) -> str:
    """The subject of the person with this name. One that is a subject already stays."""
    try:
        is_subject = name.startswith(PEOPLE)
        return check_name(name if is_subject else subject(SubjectPrefix.PERSON, name), limits)
    except LedgerError as error:
        raise error.within(field) from None


def inverse_for(command: NewPerson) -> str:
    """A type whose inverse has no name gets one that cannot be mistaken for another's."""
    kind = command.relationship
    return command.inverse_relationship or inverse_of(kind) or f"inverse_of:{kind}"


def both_ways(command: NewPerson, user_id: str, who: str) -> list[NewRelationship]:
    """The user's relationship with the person, and the person's with the user."""
    user, forward, back = USER_PREFIX + user_id, command.relationship, inverse_for(command)
    return [
        NewRelationship(
            user_id=user_id,
            agent_id=command.agent_id,
            shared=command.shared,
            confidence=command.confidence,
            from_subject=start,
            to_subject=end,
            relationship_type=kind,
            inverse_type=inverse,
        )
        for start, end, kind, inverse in ((user, who, forward, back), (who, user, back, forward))
    ]


def clash(
    command: NewPerson, known_as: Sequence[Belief], edges: Sequence[Relationship]
) -> Belief | None:
    """The known role or name, if the command may be of a namesake. Beliefs come newest first.

    Roles decide if both have one. Otherwise the user's `edges` to the person do.
    """
    if command.subject or command.name.startswith(PEOPLE):
        return None
    roles = [belief for belief in known_as if belief.predicate == Predicates.ROLE]
    if roles and command.role is not None:
        is_known = any(likeness(role.value) == likeness(command.role) for role in roles)
        return None if is_known else roles[0]
    if not edges or any(edge.relationship_type == command.relationship for edge in edges):
        return None
    return next((belief for belief in known_as if belief.predicate == Predicates.NAME), None)


def people_around(
    user_id: str, edges: Sequence[Relationship], beliefs: Sequence[Belief]
) -> list[Person]:
    """Those who share a relationship with the user. Both inputs come newest first."""
    user = USER_PREFIX + user_id
    linked: dict[str, list[Relationship]] = defaultdict(list)
    for edge in edges:
        other = edge.to_subject if edge.from_subject == user else edge.from_subject
        if user in (edge.from_subject, edge.to_subject) and other != user:
            linked[other].append(edge)
    described: dict[str, list[Belief]] = defaultdict(list)
    for belief in beliefs:
        described[belief.subject].append(belief)
    return [
        person(other, described[other], sorted(own, key=lambda edge: edge.from_subject != user))
        for other, own in linked.items()
        if other.startswith(PEOPLE)
    ]


def person(who: str, beliefs: Sequence[Belief], edges: Sequence[Relationship]) -> Person:
    """Where agents disagree, the newest belief counts."""
    newest = {belief.predicate: belief for belief in sorted(beliefs, key=lambda b: b.position)}
    name, role = (newest[one].value if one in newest else None for one in DESCRIBED_BY)
    return Person(who, name, role, list(newest.values()), list(edges))
