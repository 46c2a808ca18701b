"""The handles that name a conversation's state, which the assistant passes to each tool.

A connection is no substitute: some clients open one for each call, and some share one among all
their chats. Calls without a handle use the connection's own state, until it has met two chats.
"""

import secrets
from collections.abc import Mapping
from contextlib import suppress
from hashlib import sha256
from typing import Any, NamedTuple

from msgspec.structs import replace

from ledger.mcp import pauses, session_tools
from ledger.mcp.sessions import HANDLE, Session, State
from ledger.mcp.tools import Tool
from ledger.service.access import identity
from ledger.wire.errors import AuthenticationError, LedgerError, NotFoundError

_GIVE_A_HANDLE = (session_tools.ko_set_context, session_tools.ko_pause, session_tools.ko_resume)


class ToolText(NamedTuple):
    """The text that a tool answers with. `snapshot_of` names a project whose snapshot is due."""

    text: str
    snapshot_of: str | None = None


def call(connection: Session, tool: Tool, arguments: Mapping[str, Any]) -> ToolText:
    given = tool.parse(arguments)
    handle = given.pop(HANDLE, None)
    if not tool.has_state:
        return ToolText(tool.run(connection, given))
    erased_at = _erased_at(connection, tool)
    connection.drop_if_erased(erased_at)
    if handle:
        return _continue(connection, handle, tool, given, erased_at)
    if tool in _GIVE_A_HANDLE:
        return _begin(connection, tool, given)
    if tool in session_tools.TOOLS:
        connection.require_one_chat()
    return ToolText(tool.run(connection, given), _claim_snapshot(connection))


def _erased_at(connection: Session, tool: Tool) -> int | None:
    """For a tool that shows the state. It works while the ledger is away, and so does a pause.

    A key that is refused may have gone with its user, so it is shown nothing.
    """
    if not connection.is_outside_ledger or tool not in session_tools.TOOLS:
        return None
    try:
        erased_at = connection.runner.run(identity.whoami).erased_at
    except LedgerError as error:
        if isinstance(error, AuthenticationError) and tool is not session_tools.ko_pause:
            raise
        return None
    return None if erased_at is None else erased_at.micros


def _begin(connection: Session, tool: Tool, given: dict[str, Any]) -> ToolText:
    """The first chat's call counts for the connection too, since it may never use its handle."""
    handle = f"conv_{secrets.token_hex(16)}"
    conversation, digest = connection.of_conversation(handle), _digest(handle)
    began_at = max(connection.clock(), connection.state.began_at)
    try:
        conversation.begin(State(capture=connection.first_capture(), began_at=began_at))
    except LedgerError as error:
        text = tool.run(connection, {**given, "reason": None} if "reason" in given else given)
        note = f"This lasts only as long as the connection, and there is no handle: {error}"
        return ToolText(f"{text}\n{note}", _claim_snapshot(connection))
    text = tool.run(conversation, given)
    snapshot_of = None if connection.state.has_had_snapshot else _claim_snapshot(conversation)
    with connection.changing() as state:
        state.meet(digest)
        if state.has_several_chats:
            state.capture, state.goal = connection.first_capture(), None
        else:
            state.capture = replace(conversation.state.capture, reason=None)
            state.goal, state.set_by = conversation.state.goal, digest
        state.has_had_snapshot |= snapshot_of is not None
    if tool is session_tools.ko_pause:
        pauses.begin(connection, digest, is_claimed=False)
    elif tool is session_tools.ko_resume:
        pauses.end(connection, digest)
    text += f'\nPass {HANDLE}="{handle}" to this server\'s tools for the rest of this chat.'
    return ToolText(text, snapshot_of)


def _continue(
    connection: Session, handle: str, tool: Tool, given: dict[str, Any], erased_at: int | None
) -> ToolText:
    conversation, digest = connection.of_conversation(handle), _digest(handle)
    try:
        conversation.load()
    except NotFoundError:
        raise NotFoundError(
            "is unknown or has ended. Call ko_set_context without it for a new one, or ko_pause "
            "if the user had paused capture",
            field=HANDLE,
        ) from None
    conversation.drop_if_erased(erased_at)
    if connection.state.has_several_chats and connection.state.set_by == digest:
        _hand_over_notes(connection, conversation)
    try:
        return ToolText(tool.run(conversation, given), _claim_snapshot(conversation))
    finally:
        with suppress(LedgerError):  # The call stands even if the session has ended meanwhile.
            _tell(connection, digest, tool, conversation.state.capture.is_paused_by_choice)


def _hand_over_notes(connection: Session, conversation: Session) -> None:
    """The first chat did without its handle until a second came. What it noted is its own."""
    shared = connection.state
    with conversation.changing() as state:
        state.notes = shared.notes | state.notes
        if not state.last_todo:
            state.todos, state.last_todo = shared.todos, shared.last_todo
    with connection.changing() as state:
        state.notes, state.todos = {}, {}


def _tell(connection: Session, digest: str, tool: Tool, is_paused: bool) -> None:
    """A chat that uses its handle takes its project away, so that the next starts afresh. Its
    pause is noted, so that it writes nothing if it then forgets the handle."""
    known = connection.state
    if (
        tool not in _GIVE_A_HANDLE
        and (known.has_several_chats or digest in known.handles)
        and digest != known.set_by
        and digest not in known.unclaimed
        and (digest in known.pauses) == is_paused
    ):
        return
    with connection.changing() as state:
        state.meet(digest)
    if is_paused:
        pauses.begin(connection, digest, is_claimed=True)
    elif tool is session_tools.ko_resume:
        pauses.end(connection, digest)
    with connection.changing() as state:
        if not is_paused:
            state.end_pause(digest)
        if state.set_by == digest:
            state.set_by, state.has_had_snapshot = None, False
        state.capture, state.goal = connection.first_capture(), None


def _claim_snapshot(session: Session) -> str | None:
    """The project, once."""
    project, is_due = session.state.capture.project, False
    if project and session.settings.mcp_snapshot and not session.state.has_had_snapshot:
        with suppress(LedgerError), session.changing() as state:
            is_due, state.has_had_snapshot = not state.has_had_snapshot, True
    return project if is_due else None


def _digest(handle: str) -> str:
    return sha256(handle.encode()).hexdigest()[:32]
