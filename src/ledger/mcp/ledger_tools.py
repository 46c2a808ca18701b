"""Tools for the rest of the ledger: beliefs in time, signals, decisions and outcomes."""

from typing import Annotated, Any, TypeVar
from uuid import uuid4

from pydantic import Field

from ledger.domain.core.inputs import from_values
from ledger.mcp.knowledge_tools import Project, ProjectFilter, SubjectArgument, project_for
from ledger.mcp.sessions import Session
from ledger.mcp.tools import Chance, Count, RecordId, Texts, Word, about, tool
from ledger.service.beliefs import beliefs
from ledger.service.decisions import decisions
from ledger.service.people import signals
from ledger.wire.beliefs import Assertion, BeliefQuery
from ledger.wire.codec import encode
from ledger.wire.common import PagedPast
from ledger.wire.decisions import DecisionBatch, NewDecision, NewOutcome
from ledger.wire.signals import NewSignal, SignalType

T = TypeVar("T")

_TIME = "RFC 3339 with an offset, or a date."
Cursor = Annotated[Word | None, about("The `next_cursor` of the page before.")]


@tool("Assert a belief", "changes")
def ledger_assert(
    session: Session,
    subject: SubjectArgument,
    predicate: Word,
    value: Annotated[Any, about("Any JSON but null.")],
    valid_from: Annotated[Word | None, about(f"By default now. {_TIME}")] = None,
    valid_to: Annotated[
        Word | None, about("By default open. RFC 3339 with an offset, or the last day's date.")
    ] = None,
    confidence: Chance | None = None,
    project: Project = None,
    tags: Texts | None = None,
) -> str:
    """Record a belief that holds for a period, such as a job or an address. It is no knowledge
    object: read it with ledger_as_of."""
    assertion = _input(
        Assertion,
        subject=subject,
        predicate=predicate,
        valid_from=valid_from,
        valid_to=valid_to,
        confidence=confidence,
        project=project_for(session, project),
        tags=tags,
        value=value,
    )
    return _json(session.runner.run(beliefs.create, assertion))


@tool("Read a belief's history", "reads")
def ledger_history(session: Session, id: RecordId, limit: Count = 20, cursor: Cursor = None) -> str:
    """List every event of a belief or knowledge object, and of those it replaced or that replaced
    it, newest first."""
    return _json(session.runner.run(beliefs.history, id, PagedPast(limit=limit, cursor=cursor)))


@tool("Read as of a time", "reads")
def ledger_as_of(
    session: Session,
    as_of: Annotated[Word | None, about(f"What was known then. {_TIME}")] = None,
    valid_at: Annotated[Word | None, about(f"What was true then. {_TIME}")] = None,
    subject: Word | None = None,
    predicate: Word | None = None,
    project: ProjectFilter = None,
    limit: Count = 20,
    cursor: Cursor = None,
) -> str:
    """List the beliefs and knowledge objects that held at a time, by default now."""
    asked = _input(
        BeliefQuery,
        as_of=as_of,
        valid_at=valid_at,
        subject=subject,
        predicate=predicate,
        project=project or None,
        limit=limit,
        cursor=cursor,
    )
    return _json(session.runner.run(beliefs.query, asked))


@tool("Record a signal", "adds")
def ledger_signal(
    session: Session,
    type: SignalType,
    content: Annotated[Word, about("What showed it.")],
    intensity: Chance = 0.7,
    about_subject: Word | None = None,
) -> str:
    """Record how the user feels, such as frustration with a tool."""
    signal = NewSignal(type=type, content=content, intensity=intensity, about_subject=about_subject)
    return _json(session.runner.run(signals.record, signal))


@tool("Record a decision", "adds")
def ledger_decision(
    session: Session,
    question: Annotated[Word, about("The kind of question. Calibration is measured for each.")],
    choice: Annotated[Any, about("What you chose: any JSON.")],
    confidence: Annotated[Chance, Field(description="The chance that the choice is right.")],
    evidence: Annotated[Texts | None, about("The ids of the records that it rests on.")] = None,
    subject: Word | None = None,
    policy: Annotated[Word | None, about("A label for your model and prompt.")] = None,
) -> str:
    """Record a judgement of your own that may later prove right or wrong. Gives its id, for
    ledger_outcome."""
    decision = _input(
        NewDecision,
        id=str(uuid4()),
        question=question,
        choice=choice,
        confidence=confidence,
        evidence=evidence,
        subject=subject,
        policy=policy,
    )
    session.runner.run(decisions.record, DecisionBatch(decisions=[decision]))
    return _json({"id": decision.id})


@tool("Record an outcome", "adds")
def ledger_outcome(
    session: Session,
    decision_id: RecordId,
    correct: bool | None = None,
    actual: Annotated[Any, about("In place of `correct`: the right answer.")] = None,
) -> str:
    """Record how a decision turned out. `counted` is false if no decision has that id."""
    outcome = _input(
        NewOutcome, id=str(uuid4()), decision_id=decision_id, correct=correct, actual=actual
    )
    receipt = session.runner.run(decisions.record, DecisionBatch(outcomes=[outcome]))
    return _json({"id": outcome.id, "counted": not receipt.unmatched})


def _input(shape: type[T], **fields: object) -> T:
    return from_values(shape, {name: one for name, one in fields.items() if one is not None})


def _json(value: object) -> str:
    return encode(value).decode()


TOOLS = [
    ledger_assert,
    ledger_history,
    ledger_as_of,
    ledger_signal,
    ledger_decision,
    ledger_outcome,
]
