"""A registration that may be of a namesake waits as a conflict, with its relationship."""

from msgspec.structs import replace

from ledger.domain.beliefs.vocabulary import Predicates
from ledger.domain.core.confidence import score_of
from ledger.domain.core.inputs import from_values
from ledger.domain.core.scope import DEFAULT_AGENT, Owner
from ledger.domain.intake import intake as intake_rules
from ledger.domain.intake.intake import IntakeVerdict
from ledger.domain.people import people as rules
from ledger.projections.intake.intake import INTAKE
from ledger.service.beliefs import beliefs, relationships
from ledger.service.engine.write import Write
from ledger.wire.beliefs import Assertion, Belief
from ledger.wire.intake import IntakeItem, Submission
from ledger.wire.people import NewPerson

_LABEL = "register_person"
_DETAIL = "this may be another person of the same name, who then needs a subject of their own"
_SAID = ("name", "relationship", "inverse_relationship", "confidence")


def hold(write: Write, command: NewPerson, known: Belief) -> IntakeItem:
    """The item's value is the role or name that rivals `known`. Its `context` has the rest."""
    is_role = known.predicate == Predicates.ROLE
    rival = Assertion(
        user_id=known.user_id,
        subject=known.subject,
        predicate=known.predicate,
        value=command.role if is_role else command.name,
        shared=command.shared or write.scope.agent_id is None,
    )
    said = {name: value for name in _SAID if (value := getattr(command, name)) is not None}
    if not is_role and command.role is not None:
        said["role"] = command.role
    submission = Submission(correlation_id=_LABEL, candidates=[rival], context=said)
    decided = intake_rules.decided(
        submission,
        beliefs.claim_of(write, rival),
        score_of(command.confidence),
        IntakeVerdict("conflict", "contradicts", against=known, detail=_DETAIL),
        None,
        Owner(known.user_id, write.scope.agent_id or DEFAULT_AGENT),
        write.mint(INTAKE)(),
    )
    write.emit([decided])
    return write.written(INTAKE, decided.id)


def relate(write: Write, item: IntakeItem) -> None:
    """Assert what waited with an accepted item, if it is a registration."""
    # No submitted conflict has a detail.
    if item.correlation_id != _LABEL or item.detail is None:
        return
    assert item.user_id is not None and item.attributes is not None
    said = from_values(NewPerson, item.context)
    command = replace(said, agent_id=item.agent_id, shared=item.attributes.shared)
    if command.role is not None:
        role = replace(
            intake_rules.candidate_of(item), predicate=Predicates.ROLE.value, value=command.role
        )
        beliefs.create.function(write, role)
    for edge in rules.both_ways(command, item.user_id, item.subject):
        relationships.create.function(write, edge)
