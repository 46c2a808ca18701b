"""Five tools over the records that the API reads and writes. They need no state."""

import json
from contextlib import suppress
from itertools import zip_longest
from secrets import token_hex
from typing import Annotated
from uuid import uuid4

from pydantic import Field

from ledger.client.prompt_parts import paragraphs
from ledger.domain.core.likeness import as_text
from ledger.domain.core.scope import is_near
from ledger.domain.knowledge import briefings
from ledger.domain.knowledge.briefings import is_teammates, one_line
from ledger.domain.search.context import BYTES_PER_TOKEN, estimate_tokens
from ledger.mcp.hit_lines import listing
from ledger.mcp.sessions import Session
from ledger.mcp.tools import RecordId, Word, about, tool
from ledger.service.beliefs import beliefs
from ledger.service.conversations import messages
from ledger.service.corrections import corrections
from ledger.service.knowledge import knowledge, knowledge_search
from ledger.service.memories import memories
from ledger.service.operations import status
from ledger.service.search import context as contexts
from ledger.service.search import recall as search
from ledger.wire.common import Past
from ledger.wire.context import ContextQuery
from ledger.wire.conversations import Message, NewMessages
from ledger.wire.corrections import Forgetting, NewCorrection
from ledger.wire.errors import ValidationError
from ledger.wire.knowledge import LEAST_BRIEFING_BYTES, BriefingQuery, KnowledgeSearch, NewKnowledge
from ledger.wire.memories import NewMemory
from ledger.wire.recall import RecallQuery
from ledger.wire.secret_patterns import MARK
from ledger.wire.secrets import mask

NOTHING_STORED = "Nothing is stored yet."

_RECALL_BYTES = 8000
_TEAM_BYTES = 2500
_TEAM_SHARE = 3
"""Teammates' notes take at most a third of a context."""
_SHAPE_CHARACTERS = 1500
_NAMED_IDS = 20

IdArgument = Annotated[RecordId, about("From recall or remember.")]


@tool("Remember", "adds", has_state=False)
def remember(
    session: Session,
    text: Annotated[Word, about("One fact that stands alone, in the user's words. No secrets.")],
    project: Annotated[str | None, about("The project that it is about, if any.")] = None,
    pinned: Annotated[bool, about("Put it first in every context.")] = False,
    share: Annotated[bool, about("Show it to the whole team. Only if the user asks.")] = False,
) -> str:
    """Store a fact, preference or decision for later conversations. If it changes something that
    is stored, use correct."""
    if not text.strip():
        raise ValidationError("is blank", field="text")
    project = session.home_project if project is None else project or None
    note = NewMemory(content=text, project=project, pinned=pinned)
    stored = _share(session, note) if share else _store(session, note)
    said = f"{'Shared with the team' if share else 'Remembered'} as {_listed(list(stored))}"
    said += f" [{one_line(project)}]." if project else "."
    is_masked = any(MARK in kept for kept in stored.values())
    return said + (f" A secret is not kept: it reads {MARK}." if is_masked else "")


@tool("Search all memory", "reads", has_state=False)
def recall(
    session: Session,
    query: Annotated[Word, about("Keywords or a question.")],
    limit: Annotated[int, Field(ge=1, le=100)] = 10,
    project: Annotated[str | None, about("Only this project. By default, all.")] = None,
) -> str:
    """Search the user's facts, memories and relationships, and what teammates shared. Best first.
    What is marked outdated holds no longer, and what is doubted or contested needs checking."""
    asked = RecallQuery(query=query, limit=limit, project=project or None, reinforce=False)
    hits = session.runner.run(search.recall, asked).items
    among_objects = KnowledgeSearch(query=query, limit=limit, project=project or None)
    objects = session.runner.run(knowledge_search.search, among_objects).items
    # The two searches' scores cannot be compared, so their hits take turns.
    pairs = zip_longest(hits, filter(is_teammates, objects))
    found = [each for pair in pairs for each in pair if each is not None]
    return listing(found[:limit], _RECALL_BYTES) or nothing_found(session)


@tool("Load context", "reads", has_state=False)
def context(
    session: Session,
    query: Annotated[str | None, about("What the conversation is about.")] = None,
    max_tokens: Annotated[int, Field(ge=16, le=8000)] = 2000,
) -> str:
    """Load what is known of the user, pinned things first, and what teammates shared. Call it when
    a conversation starts."""
    room = max_tokens * BYTES_PER_TOKEN // _TEAM_SHARE
    team = of_teammates(session, session.home_project, query or None, room)
    left = max_tokens - (estimate_tokens(f"\n\n{team}") if team else 0)
    return paragraphs(own_context(session, query or None, left), team) or NOTHING_STORED


@tool("Correct", "changes", has_state=False)
def correct(
    session: Session,
    id: IdArgument,
    text: Annotated[
        Word,
        about("A fact's new value alone, a memory's whole new text, or a relationship's new end."),
    ],
    changed: Annotated[bool, about("The old one was true until now, rather than wrong.")] = False,
) -> str:
    """Replace a stored fact, memory or relationship. The old one stays in its history."""
    if not text.strip():
        raise ValidationError("is blank", field="text")
    run = session.runner.run
    value = _value_like(run(beliefs.get, id, Past()).value, text) if id.startswith("bel_") else text
    try:
        done = run(corrections.correct, NewCorrection(id=id, value=value, changed=changed))
    except ValidationError as error:
        raise ValidationError(error.cause, field="text") from None
    said = f"{'Changed' if changed else 'Corrected'}: {id} is replaced by {done.id}."
    if done.id == id:
        said = f"Confirmed: {id} has that value already."
    if done.standing:
        others = _listed([belief.id for belief in done.standing])
        said = f"Another owner's copy still says otherwise: {others}. {said}"
    return said


@tool("Forget", "removes", has_state=False)
def forget(session: Session, id: IdArgument) -> str:
    """Retract a fact, memory or relationship, with the turns and replies that say it. It leaves
    recall and context, but is not erased from the audit log."""
    gone = session.runner.run(corrections.forget, Forgetting(id=id))
    others = [name for name in (*gone.facts, *gone.memories, *gone.relationships) if name != id]
    what = f"{id}, and with it {_listed(others)}" if others else id
    return (
        f"Retracted, not erased: {what}. Recall and context no longer show it. The audit log "
        f"keeps the text until an admin erases it, with `ledger erase --id {id}`."
    )


def own_context(session: Session, query: str | None, max_tokens: int) -> str:
    asked = ContextQuery(
        format="markdown", query=query, max_tokens=max_tokens, project=session.home_project
    )
    found = session.runner.run(contexts.build, asked)
    return found.text if found.ids or found.omitted else ""


def of_teammates(
    session: Session,
    project: str | None,
    query: str | None = None,
    max_bytes: int = _TEAM_BYTES,
    limit: int = 15,
) -> str:
    """What others shared in this project or in none: what matches the query, or else the newest."""
    if max_bytes < LEAST_BRIEFING_BYTES:
        return ""
    if query is not None:
        found = session.runner.run(knowledge_search.search, KnowledgeSearch(query=query)).items
        near = [ko for ko in found if is_near(ko, project)]
        if text := briefings.of_teammates(near, max_bytes).text:
            return text
    asked = BriefingQuery(layout="team", project=project, limit=limit, max_bytes=max_bytes)
    return session.runner.run(knowledge.briefing, asked).text


def nothing_found(session: Session) -> str:
    """What to answer when a search has no hits, so that a model does not take it for proof."""
    known = session.runner.run(status.status)
    if known.embedder and known.embedder.state in ("loading", "failed"):
        return f"Nothing found by keyword. Search by meaning is not ready: {known.embedder.reason}."
    return "Nothing found."


def _store(session: Session, memory: NewMemory) -> dict[str, str]:
    """As the user's message, which the extractor reads. A message has no pin. Gives texts by id.

    Its new id says that it is no resend, even if the same words were stored or forgotten before.
    """
    if memory.pinned:
        memory.content = _masked(session, memory.content)
        pin = session.runner.run(memories.create, memory)
        return {pin.id: pin.content}
    said = Message(role="user", content=memory.content, id=str(uuid4()))
    asked = NewMessages(messages=[said], project=memory.project)
    return {turn.id: turn.content for turn in session.runner.run(messages.add, asked).items}


def _share(session: Session, memory: NewMemory) -> dict[str, str]:
    """As a public knowledge object. Its key has none of its words, since they may be corrected."""
    note = NewKnowledge(
        subject=f"note {token_hex(4)}",
        predicate="says",
        object_value=_masked(session, memory.content),
        project=memory.project,
        ko_type="note",
        visibility="public",
        pinned=memory.pinned,
    )
    ko = session.runner.run(knowledge.put, session.signer.sign(note) if session.signer else note)
    return {ko.id: ko.object_value}


def _masked(session: Session, text: str) -> str:
    return mask(text)[0] if session.settings.mask_secrets else text


def _value_like(old: object, text: str) -> object:
    """A number stays one if it can. An object or a list must, since a program reads it."""
    new: object = text
    if not isinstance(old, str):
        with suppress(ValueError, RecursionError):
            new = json.loads(text)
    if isinstance(old, dict | list) and type(new) is not type(old):
        shape = one_line(as_text(old), _SHAPE_CHARACTERS)
        raise ValidationError(f"must be JSON, shaped as the old value: {shape}", field="text")
    return new


def _listed(ids: list[str]) -> str:
    more = f" and {len(ids) - _NAMED_IDS} more" if len(ids) > _NAMED_IDS else ""
    return ", ".join(ids[:_NAMED_IDS]) + more


TOOLS = [remember, recall, context, correct, forget]
