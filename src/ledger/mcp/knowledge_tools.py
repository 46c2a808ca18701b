"""Tools for knowledge objects. Their names and arguments are those of coretx."""

from typing import Annotated

from pydantic import Field

from ledger.client.prompt_parts import paragraphs
from ledger.domain.core.inputs import from_values
from ledger.domain.knowledge.briefings import one_line
from ledger.mcp.memory_tools import NOTHING_STORED, nothing_found, of_teammates
from ledger.mcp.sessions import Session
from ledger.mcp.tools import Chance, Count, RecordId, Texts, Word, about, tool
from ledger.service.knowledge import knowledge, knowledge_search, shares
from ledger.wire.beliefs import Durability
from ledger.wire.codec import encode
from ledger.wire.common import Past, Visibility
from ledger.wire.errors import NotFoundError, ValidationError
from ledger.wire.knowledge import (
    BriefingQuery,
    KnowledgeChange,
    KnowledgeLookup,
    KnowledgeObject,
    KnowledgeQuery,
    KnowledgeSearch,
    NewKnowledge,
)
from ledger.wire.shares import NewShares, ShareRevocation

SubjectArgument = Annotated[Word, about("The topic, short and specific, such as `database`.")]
PredicateArgument = Annotated[
    Word, about("What is said of it. A decision's starts with `decided`.")
]
Project = Annotated[str | None, about("By default the current project. Empty means none.")]
ProjectFilter = Annotated[str | None, about("Only this project. By default, all.")]
Pinned = Annotated[bool | None, about("Show it at the start of every conversation.")]
KoType = Annotated[
    Word | None,
    about(
        "insight (default), hypothesis, method, negative_result, connection, replication, "
        "problem (an open one), analogy_hint, or a word of your own."
    ),
]
MemoryTypeArgument = Annotated[
    Durability | None, about("semantic if it lasts; by default episodic.")
]
Tags = Annotated[Texts | None, about("They replace the stored ones.")]
Recipient = Annotated[Word, about("A user's id, email address or ORCID iD.")]
_VISIBILITY = about("public lets this ledger's other users find it. matchable is as private.")


@tool("Remember", "changes")
def ko_write(
    session: Session,
    subject: SubjectArgument,
    predicate: PredicateArgument,
    object_value: Annotated[Word, about("One fact, in sentences that stand alone. No secrets.")],
    provenance: Annotated[str | None, about("Where it came from.")] = None,
    pinned: Pinned = None,
    project: Project = None,
    ko_type: KoType = None,
    memory_type: MemoryTypeArgument = None,
    confidence: Chance | None = None,
    tags: Tags = None,
    visibility: Annotated[Visibility | None, _VISIBILITY] = None,
) -> str:
    """Remember a decision, fact, preference or problem for later conversations. Call it as each
    comes up, and whenever the user says to remember something. It replaces what is stored under
    the same subject, predicate and project; fields that you leave out keep their values."""
    command = NewKnowledge(
        subject=subject,
        predicate=predicate,
        object_value=object_value,
        provenance=provenance,
        pinned=pinned,
        project=project_for(session, project),
        ko_type=ko_type,
        memory_type=memory_type,
        confidence=confidence,
        tags=tags,
        visibility=visibility,
    )
    signed = session.signer.sign(command) if session.signer else command
    ko = session.runner.run(knowledge.put, signed)
    session.note_written(_name(ko), ko.ko_type)
    verb = "Confirmed" if ko.reinforcements else "Replaced" if ko.supersedes else "Stored"
    return f"{verb}: {_name(ko)}, id {ko.id}"


@tool("Read one memory", "reads")
def ko_read(
    session: Session,
    subject: SubjectArgument,
    predicate: PredicateArgument,
    project: Project = None,
) -> str:
    """Read one knowledge object, as JSON. Tries the project, then no project, then what other
    users shared or made public."""
    return encode(_lookup(session, subject, predicate, project)).decode()


@tool("Forget", "removes")
def ko_delete(
    session: Session,
    subject: SubjectArgument,
    predicate: PredicateArgument,
    project: Project = None,
) -> str:
    """Delete a knowledge object. It works while capture is paused. The audit log keeps the
    object's history until an admin erases it."""
    ko = session.runner.run(knowledge.delete, _to_change(session, subject, predicate, project).id)
    session.note_written(_name(ko), None)
    return f"Deleted: {_name(ko)}, id {ko.id}"


@tool("Change a memory's attributes", "changes")
def ko_update(
    session: Session,
    subject: SubjectArgument,
    predicate: PredicateArgument,
    pinned: Pinned = None,
    memory_type: MemoryTypeArgument = None,
    tags: Tags = None,
    ko_type: KoType = None,
    project: Project = None,
) -> str:
    """Pin, unpin, retype or retag a knowledge object. To change its value, use ko_write."""
    change = KnowledgeChange(pinned=pinned, memory_type=memory_type, tags=tags, ko_type=ko_type)
    if change == KnowledgeChange():
        raise ValidationError("give at least one of pinned, memory_type, tags and ko_type")
    found = _to_change(session, subject, predicate, project)
    return f"Updated: {_name(session.runner.run(knowledge.update, found.id, change))}"


@tool("Search memory", "reads")
def ko_search(
    session: Session,
    query: Annotated[Word, about("Keywords or a question.")],
    limit: Count = 10,
    project: ProjectFilter = None,
) -> str:
    """Search the user's knowledge, and what others shared or made public. Use it before you
    propose something that may have been settled."""
    asked = KnowledgeSearch(query=query, limit=limit, project=project or None)
    found = session.runner.run(knowledge_search.search, asked).items
    return "\n".join(map(_line, found)) or nothing_found(session)


@tool("List memories", "reads")
def ko_list(
    session: Session,
    project: ProjectFilter = None,
    limit: Count = 20,
    offset: Annotated[int, Field(ge=0, le=1_000_000)] = 0,
) -> str:
    """List the user's own knowledge objects, newest first."""
    asked = KnowledgeQuery(project=project or None, limit=limit, offset=offset)
    page = session.runner.run(knowledge.query, asked)
    if not page.items:
        return f"Nothing to show, of {page.total}."
    end = offset + len(page.items)
    more = [f"For more, call again with offset={end}."] if end < page.total else []
    return "\n".join([f"{offset + 1} to {end} of {page.total}:", *map(_line, page.items), *more])


@tool("Load context", "reads")
def ko_context(session: Session, project: Project = None, limit: Count = 15) -> str:
    """Load what is pinned, established and recent, and what teammates shared. Call it when a
    conversation starts."""
    asked = BriefingQuery(
        project=project_for(session, project),
        limit=limit,
        confined=session.home_project is not None,
        all_kinds=True,
    )
    own = session.runner.run(knowledge.briefing, asked).text
    return paragraphs(own, of_teammates(session, asked.project, limit=limit)) or NOTHING_STORED


@tool("Count memories", "reads")
def ko_stats(session: Session) -> str:
    """Count the user's knowledge objects, in all and by project."""
    stats = session.runner.run(knowledge.stats, Past())
    projects = ", ".join(f"{one_line(name)} ({count})" for name, count in stats.projects.items())
    counts = (
        f"Total: {stats.total}\nPinned: {stats.pinned}\nSemantic: {stats.semantic}\n"
        f"Projects: {projects or 'none'}"
    )
    if session.state.has_several_chats:
        return counts
    return f"{counts}\nWritten in this session: {len(session.state.written)}"


@tool("Share with a colleague", "adds")
def ko_share(
    session: Session,
    recipient: Recipient,
    ko_hashes: Annotated[Texts | None, about("The hashes or ids of the objects.")] = None,
    project: Annotated[str | None, about("Where to look for candidates.")] = None,
) -> str:
    """Let one other user read the knowledge objects that the user has chosen. Without ko_hashes it
    shares nothing, and lists candidates for the user to choose from."""
    if not ko_hashes:
        candidates = ko_list.function(session, project, 50)
        raise ValidationError(
            f"nothing was shared. Ask the user which, then pass their ids.\n{candidates}",
            field="ko_hashes",
        )
    asked = from_values(NewShares, {"recipient": recipient, "ko_hashes": ko_hashes})
    made = session.runner.run(shares.create, asked).items
    return f"Shared {len(made)} with {one_line(made[0].recipient)}, read-only."


@tool("Stop sharing", "removes")
def ko_unshare(
    session: Session,
    recipient: Recipient,
    ko_hashes: Annotated[Texts | None, about("Hashes or ids. By default, all.")] = None,
) -> str:
    """Stop sharing with a user. It works while capture is paused."""
    asked = ShareRevocation(recipient=recipient, ko_hashes=ko_hashes)
    return f"Shares ended: {len(session.runner.run(shares.revoke, asked).items)}."


@tool("Set who can find a memory", "changes")
def ko_set_visibility(
    session: Session,
    ko_id: RecordId,
    visibility: Annotated[Visibility, _VISIBILITY],
) -> str:
    """Make a knowledge object private or public. Make it public only if the user asks."""
    ko = session.runner.run(knowledge.update, ko_id, KnowledgeChange(visibility=visibility))
    return f"{_name(ko)} is now {ko.visibility}."


def project_for(session: Session, given: str | None) -> str | None:
    if given is not None:
        return given or None
    session.require_one_chat()
    return session.state.capture.project


def _lookup(session: Session, subject: str, predicate: str, project: str | None) -> KnowledgeObject:
    asked = KnowledgeLookup(
        subject=subject, predicate=predicate, project=project_for(session, project)
    )
    return session.runner.run(knowledge.lookup, asked)


def _to_change(
    session: Session, subject: str, predicate: str, project: str | None
) -> KnowledgeObject:
    """Naming a project must not reach the object that serves all projects."""
    found = _lookup(session, subject, predicate, project)
    if project and found.project is None:
        raise NotFoundError("knowledge object not found there; one has none", field="project")
    return found


def _name(ko: KnowledgeObject) -> str:
    return one_line(f"{ko.subject} ({ko.predicate})" + (f" [{ko.project}]" if ko.project else ""))


def _line(ko: KnowledgeObject) -> str:
    author = one_line(ko.user_id or "the tenant")
    notes = [f"id {ko.id}", *["pinned"] * ko.pinned, *{ko.visibility} - {"private"}]
    standing = ", ".join(notes) if ko.access == "own" else f"{ko.access}, by {author}, read-only"
    return f"- {_name(ko)} <{standing}>: {one_line(ko.object_value, 400)}"


TOOLS = [
    ko_write,
    ko_read,
    ko_search,
    ko_list,
    ko_context,
    ko_update,
    ko_delete,
    ko_stats,
    ko_share,
    ko_unshare,
    ko_set_visibility,
]
