"""What one connection or conversation holds. None of it is in the log."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from copy import copy
from typing import Literal, Protocol

from msgspec import Struct, field

from ledger.domain.knowledge.capture import Capture, Chats
from ledger.mcp.runners import Runner
from ledger.mcp.signer import KnowledgeSigner
from ledger.settings import Settings
from ledger.wire.codec import decode, encode
from ledger.wire.errors import ForbiddenError, LedgerError, ValidationError

HANDLE = "conversation"

Priority = Literal["high", "normal", "low"]


class Note(Struct):
    value: str
    priority: Priority
    tags: list[str]
    expires_at: int


class Todo(Struct):
    text: str
    priority: Priority
    category: str | None
    project: str | None
    status: Literal["open", "done"] = "open"


class State(Chats, kw_only=True):
    """What MCP keeps for one conversation.

    `written` has the `ko_type` of each object that was written, by its name.

    In a connection's state, `set_by` is its first chat, until that passes its handle.
    """

    capture: Capture = Capture()
    goal: str | None = None
    has_had_snapshot: bool = False
    written: dict[str, str] = field(default_factory=dict)
    notes: dict[str, Note] = field(default_factory=dict)
    todos: dict[int, Todo] = field(default_factory=dict)
    last_todo: int = 0
    set_by: str | None = None
    began_at: int = 0


class SessionStore(Protocol):
    """Keeps a state between calls. Reading one that has ended raises `NotFoundError`."""

    def begin(self, state: bytes) -> None: ...

    def read(self) -> bytes: ...

    def changing(self) -> AbstractContextManager[bytearray]: ...


class Session:
    """One MCP conversation, as a tool sees it.

    `home_project` is the one that warm starts are confined to. `clock` gives microseconds.

    Over stdio it lasts as long as the process. Over HTTP it lasts one request, and its `locker`
    keeps the state. `locker_of` gives the one for a conversation's handle, and `lasting_pauses`
    is shared by all connections of the caller. With `is_outside_ledger`, an erasure cannot reach
    the state, so the session must ask whether there was one.
    """

    def __init__(
        self,
        runner: Runner,
        settings: Settings,
        clock: Callable[[], int],
        *,
        locker_of: Callable[[str], SessionStore],
        lasting_pauses: SessionStore,
        home_project: str | None = None,
        signer: KnowledgeSigner | None = None,
        is_outside_ledger: bool = False,
    ) -> None:
        self.runner = runner
        self.settings = settings
        self.clock = clock
        self.home_project = home_project
        self.signer = signer
        self.is_outside_ledger = is_outside_ledger
        self.locker: SessionStore | None = None
        self.lasting_pauses = lasting_pauses
        self._locker_of = locker_of
        self.state = State(capture=Capture(named_project=home_project), began_at=clock())
        # Calls take turns, so that a write sent after a pause cannot overtake it.
        self.turn = asyncio.Lock()

    def first_capture(self) -> Capture:
        """A new chat's. It may be the one that paused and did not keep its handle."""
        is_paused = self.state.has_unclaimed_pause(self.clock())
        return Capture(named_project=self.home_project, choice=False if is_paused else None)

    def of_conversation(self, handle: str) -> "Session":
        """It has yet to `begin` or `load`."""
        conversation = copy(self)
        conversation.locker, conversation.state = self._locker_of(handle), State()
        return conversation

    def begin(self, state: State) -> None:
        assert self.locker is not None
        self.locker.begin(encode(state))
        self.state = state

    def load(self) -> None:
        assert self.locker is not None
        self.state = decode(State, self.locker.read())

    @contextmanager
    def changing(self) -> Iterator[State]:
        if self.locker is None:
            yield self.state
            return
        with self.locker.changing() as stored:
            self.state = decode(State, bytes(stored))
            yield self.state
            stored[:] = encode(self.state)

    def drop_if_erased(self, erased_at: int | None) -> None:
        """Empty a state that began before its user was erased. A pause stays in force."""
        if erased_at is None or erased_at < self.state.began_at:
            return
        with self.changing() as state:
            state.capture = Capture(named_project=self.home_project, choice=state.capture.choice)
            state.goal, state.written, state.notes, state.todos = None, {}, {}, {}
            state.began_at = erased_at + 1

    def note_written(self, name: str, ko_type: str | None) -> None:
        """None: it was deleted. The write stands even if the session has ended meanwhile."""
        with suppress(LedgerError), self.changing() as state:
            state.written.pop(name, None)
            if ko_type is not None:
                state.written[name] = ko_type

    def require_one_chat(self) -> None:
        """For a call that uses a chat's project, pause or notes."""
        if self.state.has_several_chats:
            raise ValidationError(
                "is required, since several chats may share this connection. Nothing was written "
                "or read. Pass the handle that this chat was last given; ko_set_context gives one "
                "to a chat that has none",
                field=HANDLE,
            )

    def require_capture(self, own_project: str | None) -> None:
        if not own_project:
            self.require_one_chat()
        if not self.state.capture.allows(own_project):
            raise ForbiddenError(
                f"Nothing was written. {self.capture_status()} If this chat has a handle, pass it "
                "as `conversation`. Else tell the user, and call ko_resume only if they ask for it."
            )
        if self.state.has_pause(self.clock()):
            raise ForbiddenError(
                "Nothing was written. A chat has paused capture, and it may be this one. Pass this "
                "chat's handle as `conversation`; ko_set_context gives one to a chat that has none."
            )

    def capture_status(self) -> str:
        capture = self.state.capture
        state = "active" if capture.is_on else "paused"
        if capture.choice is not None:
            reason = f": {capture.reason}" if capture.reason else ""
            return f"Capture is {state} (explicit{reason})."
        why = "a project is set" if capture.is_on else "no project is set"
        return f"Capture is {state} (default: {why})."
