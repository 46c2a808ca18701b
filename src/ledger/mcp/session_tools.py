"""Tools that touch only their conversation: capture control, working memory and to-dos."""

from collections import Counter
from collections.abc import Sized
from typing import Annotated, Literal, TypeVar

from msgspec.structs import replace
from pydantic import Field

from ledger.domain.core.inputs import check_name
from ledger.domain.knowledge.briefings import one_line
from ledger.mcp.sessions import Note, Priority, Session, Todo
from ledger.mcp.tools import Texts, about, tool
from ledger.wire.errors import LedgerError, NotFoundError, ValidationError
from ledger.wire.time import SECOND

T = TypeVar("T")

_MOST_ENTRIES = 200

Label = Annotated[str, Field(max_length=512)]
LongText = Annotated[str, Field(max_length=16_000)]


@tool("Set the project", "session")
def ko_set_context(
    session: Session,
    project: Annotated[Label | None, about("It wins over cwd.")] = None,
    goal: LongText | None = None,
    cwd: Annotated[LongText | None, about("Its last segment names the project.")] = None,
) -> str:
    """Say which project the conversation is about. Call it first, with the working directory if
    you have one. A project turns capture on, unless the user has paused it. It gives the
    conversation's handle."""
    was = session.state.capture
    capture = was.moved(project, cwd, session.home_project)
    try:
        if capture.project is not None:
            check_name(capture.project, session.settings.limits)
    except LedgerError as error:
        raise error.within("project" if project else "cwd") from None
    earlier_goal = session.state.goal if was.project in (None, capture.project) else None
    session.state.capture, session.state.goal = capture, goal or earlier_goal
    return ko_status.function(session)


@tool("Pause capture", "session")
def ko_pause(session: Session, reason: Label | None = None) -> str:
    """Stop all writing to memory until ko_resume. Call it when the user asks not to be remembered,
    or turns to something sensitive, such as health, money, law or family."""
    session.state.capture = replace(
        session.state.capture, choice=False, reason=reason and one_line(reason)
    )
    return f"{session.capture_status()} Nothing is written until ko_resume."


@tool("Resume capture", "session")
def ko_resume(session: Session) -> str:
    """Allow writing to memory. Call it only when the user asks for that."""
    session.state.capture = replace(session.state.capture, choice=True, reason=None)
    return session.capture_status()


@tool("Show capture status", "reads")
def ko_status(session: Session) -> str:
    """Say whether capture is active or paused, why, and which project is set."""
    lines = [
        session.capture_status(),
        f"Project: {one_line(session.state.capture.project or 'none')}",
    ]
    return "\n".join(
        [*lines, f"Goal: {one_line(session.state.goal)}"] if session.state.goal else lines
    )


@tool("Summarise this session", "reads")
def ko_session_summary(session: Session) -> str:
    """List what this conversation has written to memory."""
    written = session.state.written
    if not written:
        return "Nothing was written in this session."
    kinds = ", ".join(
        f"{n} {one_line(kind)}" for kind, n in Counter(written.values()).most_common()
    )
    return "\n- ".join([f"Written: {len(written)} ({kinds})", *written])


@tool("Working memory", "session")
def ko_working_memory(
    session: Session,
    action: Literal["set", "get", "remove", "list", "clear"] = "list",
    key: Label | None = None,
    value: LongText | None = None,
    priority: Priority = "normal",
    tags: Annotated[Texts | None, Field(max_length=50)] = None,
    ttl_seconds: Annotated[float, Field(gt=0, le=10**7)] = 3600,
) -> str:
    """Keep scratch notes for this conversation. They expire, and never enter memory."""
    now = session.clock()
    notes = session.state.notes = {
        k: one for k, one in session.state.notes.items() if one.expires_at > now
    }
    if action == "clear":
        notes.clear()
        return "Working memory is empty."
    if action == "list":
        lines = [_note_line(name, one, now) for name, one in notes.items()]
        return "\n".join(lines) or "Working memory is empty."
    key = _required(key or None, "key", action)
    if action == "set":
        if key not in notes:
            _require_room(notes, "key")
        labels = [one_line(tag, 100) for tag in tags or ()]
        expires_at = now + round(ttl_seconds * SECOND)
        notes[key] = Note(_required(value, "value", action), priority, labels, expires_at)
        return f"Set: {one_line(key)}"
    if key not in notes:
        raise NotFoundError("not found in working memory", field="key")
    if action == "get":
        return notes[key].value
    del notes[key]
    return f"Removed: {one_line(key)}"


@tool("To-dos", "session")
def ko_todos(
    session: Session,
    action: Literal["add", "list", "complete", "delete"] = "list",
    text: LongText | None = None,
    id: int | None = None,
    priority: Priority = "normal",
    category: Label | None = None,
    project: Label | None = None,
    status: Literal["open", "done", "all"] = "open",
) -> str:
    """Keep a to-do list for this conversation. It never enters memory."""
    todos = session.state.todos
    if action == "list":
        lines = [
            _todo_line(number, one)
            for number, one in todos.items()
            if status in ("all", one.status)
            and (not project or project == one.project)
            and (not category or category == one.category)
        ]
        return "\n".join(lines) or "No to-dos."
    if action == "add":
        _require_room(todos, "text")
        text = _required(text or None, "text", action)
        id = session.state.last_todo = session.state.last_todo + 1
        todos[id] = Todo(text, priority, category, project or session.state.capture.project)
    id = _required(id, "id", action)
    if id not in todos:
        raise NotFoundError("no to-do has it", field="id")
    if action == "delete":
        del todos[id]
        return f"Deleted #{id}."
    if action == "complete":
        todos[id].status = "done"
    return _todo_line(id, todos[id])


def _required(value: T | None, name: str, action: str) -> T:
    if value is None:
        raise ValidationError(f"is required for the action {action}", field=name)
    return value


def _require_room(entries: Sized, name: str) -> None:
    if len(entries) >= _MOST_ENTRIES:
        raise ValidationError(f"there are {_MOST_ENTRIES} already; remove some", field=name)


def _note_line(key: str, note: Note, now: int) -> str:
    facts = [note.priority, f"{(note.expires_at - now) // SECOND} s left", *note.tags]
    return f"- {one_line(key)} <{', '.join(facts)}>: {one_line(note.value, 200)}"


def _todo_line(number: int, todo: Todo) -> str:
    facts = ", ".join(filter(None, [todo.priority, todo.category, todo.project]))
    return one_line(f"- [{'x' if todo.status == 'done' else ' '}] #{number} <{facts}>: {todo.text}")


TOOLS = [
    ko_set_context,
    ko_pause,
    ko_resume,
    ko_status,
    ko_session_summary,
    ko_working_memory,
    ko_todos,
]
