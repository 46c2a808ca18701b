"""What one connection holds. None of it is stored, and none is shared with another."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from typing import Literal

from ledger.domain.capture import Capture
from ledger.mcp.signer import Signer
from ledger.mcp.stores import Store
from ledger.settings import Settings
from ledger.wire.knowledge import KnowledgeObject

Priority = Literal["high", "normal", "low"]


@dataclass
class Note:
    value: str
    priority: Priority
    tags: list[str]
    expires_at: int


@dataclass
class Todo:
    text: str
    priority: Priority
    category: str | None
    project: str | None
    status: Literal["open", "done"] = "open"


class Session:
    """`home_project` is the one that warm starts are confined to. `clock` gives microseconds."""

    def __init__(
        self,
        store: Store,
        settings: Settings,
        clock: Callable[[], int],
        home_project: str | None = None,
        signer: Signer | None = None,
    ) -> None:
        self.store = store
        self.settings = settings
        self.clock = clock
        self.signer = signer
        self.home_project = home_project
        self.capture = Capture(named_project=home_project)
        self.goal: str | None = None
        self.snapshot_due = settings.mcp_snapshot
        self.written: dict[tuple[str | None, str, str], str] = {}
        self.notes: dict[str, Note] = {}
        self.todos: dict[int, Todo] = {}
        self.todo_ids = count(1)
        # Calls take turns, so that a write sent after a pause cannot overtake it.
        self.turn = asyncio.Lock()

    def note_written(self, ko: KnowledgeObject) -> None:
        self.written[ko.project, ko.subject, ko.predicate] = ko.ko_type

    def capture_status(self) -> str:
        capture = self.capture
        state = "active" if capture.is_on else "paused"
        if capture.choice is not None:
            reason = f": {capture.reason}" if capture.reason else ""
            return f"Capture is {state} (explicit{reason})."
        why = "a project is set" if capture.is_on else "no project is set"
        return f"Capture is {state} (default: {why})."
