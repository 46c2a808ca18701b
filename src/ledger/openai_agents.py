"""Memory for the OpenAI Agents SDK. It needs `cognition-ledger[openai-agents]`."""

import asyncio
import functools
import logging
from collections.abc import Sequence
from contextvars import ContextVar
from typing import Any
from uuid import uuid4

from ledger.client import session_history, session_links
from ledger.client.clients import AsyncClient, Client
from ledger.client.deliveries import WaitingItem
from ledger.client.prompt_parts import NO_HISTORY, paragraphs
from ledger.client.provenance import Provenance
from ledger.client.requests import name_of
from ledger.client.session_items import SessionItems
from ledger.client.session_links import ClearedHistory, LastQuestion, said_in, text_in
from ledger.client.user_memory import NO_HISTORY_ITEM, TIMEOUT_SECONDS, UserMemory
from ledger.wire.errors import LedgerError

try:
    from agents import (
        Agent,
        FunctionSpanData,
        InputGuardrail,
        InputGuardrailResult,
        ItemHelpers,
        ModelBehaviorError,
        SessionSettings,
        Tool,
        TResponseInputItem,
        function_tool,
        get_current_span,
    )
    from agents.run_config import CallModelData, ModelInputData
    from agents.tool_context import ToolContext
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        "The OpenAI Agents SDK is an extra: install cognition-ledger[openai-agents]"
    ) from error

__all__ = ["LedgerMemory", "LedgerSession"]

_log = logging.getLogger("ledger")

# A run sets these when it reads its session, for the tasks that it then starts.
_session: ContextVar["LedgerSession | None"] = ContextVar("session", default=None)
_is_inside_a_tool = ContextVar("is_inside_a_tool", default=False)


class LedgerMemory:
    """One user's memory, over either kind of client. It is cheap enough to make for each run.

    max_tokens: of the context.
    timeout: seconds for each call to the ledger, with its retries.
    strict: a ledger that fails, fails the run. Otherwise it goes on, and its turns wait on disk.
    """

    def __init__(
        self,
        client: Client | AsyncClient,
        *,
        user_id: str | None = None,
        max_tokens: int = 2000,
        timeout: float = TIMEOUT_SECONDS,
        strict: bool = False,
    ) -> None:
        self.user_memory = UserMemory(client, user_id, max_tokens, timeout, strict, self._thread)

    @property
    def tools(self) -> list[Tool]:
        """`search_memory`, `remember` and `forget`, for `Agent(tools=...)`."""
        return [
            function_tool(tool, failure_error_function=_told) for tool in self.user_memory.tools
        ]

    def session(self, session_id: str) -> "LedgerSession":
        """For `Runner.run(session=...)`. Its id is the thread of its turns."""
        return LedgerSession(self, session_id)

    async def add_context(self, data: CallModelData[Any]) -> ModelInputData:
        """For `RunConfig(call_model_input_filter=...)`. It changes this one request alone."""
        given = data.model_data
        items = [item for item in given.input if item != NO_HISTORY_ITEM]
        turns = [said for item in items if (said := said_in(item))]
        asked = next((text for role, text in reversed(turns) if role == "user"), "")
        parts = await self.user_memory.context(asked, [text for _role, text in turns])
        standing, relevant = parts.standing, parts.relevant
        if len(items) < len(given.input):
            relevant = paragraphs(relevant, NO_HISTORY)
        if session := self._running_session():
            held = [record for own in session_history.records_held(items)[::-1] for record in own]
            provenance = parts.provenance.with_more(held, self.user_memory.tools_position)
            session.note_request(provenance._replace(model=_model_of(data.agent)))
        if session is None and not _has_history(items):
            # The provider may be keeping the history, and would keep an item of ours in it.
            standing = paragraphs(standing, relevant)
        elif relevant:
            # Never between a tool's call and its output. Some providers take a system message
            # only at the start, or move it there.
            items.insert(_end_of_question(items), {"role": "user", "content": relevant})
        return ModelInputData(items, paragraphs(given.instructions, standing) or given.instructions)

    def _running_session(self) -> "LedgerSession | None":
        session = _session.get()
        return session if session and session.user_id == self.user_memory.user_id else None

    def _thread(self) -> str | None:
        session = self._running_session()
        return session.session_id if session else None


class LedgerSession:
    """Keeps every item, masked and out of recall, and stores the messages among them as turns.

    The SDK gives it the run's context as `wrapper`, but only if all four methods take one.
    """

    session_settings: SessionSettings | None = None

    def __init__(self, memory: LedgerMemory, session_id: str) -> None:
        self.session_id = name_of(session_id, "session_id")
        self._memory = memory.user_memory
        self.user_id = self._memory.user_id
        self._items = SessionItems(self._memory.client, self.session_id)
        self._writing = asyncio.Lock()
        # A streamed run hides the tool's span before it reads its session.
        self._is_made_by_a_tool = _is_a_tool_running()
        # The user's latest items by their message ids, until something follows them.
        self._unanswered: dict[str, TResponseInputItem] = {}
        self._blocked: set[str] = set()
        self._question = LastQuestion()
        # Of the requests to a model whose responses have not been stored yet.
        self._provenance = Provenance()
        # Until the history is read again.
        self._cleared: ClearedHistory | None = None

    async def get_items(
        self, limit: int | None = None, *, wrapper: object = None
    ) -> list[TResponseInputItem]:
        """Every run begins with this call."""
        self._blocked, self._cleared = set(), None
        _session.set(self)
        if isinstance(wrapper, ToolContext) or _is_a_tool_running():
            _is_inside_a_tool.set(True)
        if limit is None and self.session_settings is not None:
            limit = self.session_settings.limit
        return await self._memory.history(self.session_id, limit)

    async def add_items(self, items: list[TResponseInputItem], *, wrapper: object = None) -> None:
        """What the ledger cannot take now waits on disk. It raises if nothing can keep them."""
        async with self._writing:
            self._unanswered = {}
            items = [item for item in items if item != NO_HISTORY_ITEM]
            is_sub_agent = self._is_made_by_a_tool or _is_inside_a_tool.get()
            earlier = []
            if session_history.has_output_without_call(items):  # Its call waited for approval.
                earlier = await self._memory.history(self.session_id, None)
            waiting = session_links.with_records(items, earlier)
            if self._cleared is not None and self._cleared.is_rewritten_by(items):
                await self._memory.add([], self.session_id, [*map(self._cleared.put_back, waiting)])
            elif is_sub_agent:
                await self._memory.add([], self.session_id, waiting)
            else:
                await self._store(waiting)
        if items:
            # A run that resumes after an approval begins here, and a reply ends a run.
            _session.set(None if items[-1].get("role") == "assistant" else self)

    def note_request(self, provenance: Provenance) -> None:
        """What a model is being given, to be stored with its reply."""
        self._provenance = provenance.with_more(self._provenance.ids, self._provenance.position)

    async def pop_item(self, *, wrapper: object = None) -> TResponseInputItem | None:
        """Takes the last item back, with its turn, and a user's facts. A failure is raised."""
        self._unanswered = {}
        await self._memory.flush()
        for stored in await self._items.latest(1):
            await self._items.remove(stored.parts)
            if said_in(stored.item) and "summary" not in stored.marks:
                client = self._memory.client
                for turn in stored.sources:
                    if stored.item["role"] == "user":
                        await client.forget(turn, take_back=True)
                    else:  # Its reasoning is the next item to pop.
                        await client.memories.retract(turn)
            return stored.item  # type: ignore[no-any-return]
        return None

    async def clear_session(self, *, wrapper: object = None) -> None:
        """Empties the history. The turns stay in the user's memory. A failure is raised."""
        await self._memory.flush()
        self._unanswered, self._question = {}, LastQuestion()
        self._cleared = self._cleared or ClearedHistory()
        self._cleared.add(await self._items.latest(None))
        await self._items.clear()

    async def _store(self, waiting: list[WaitingItem]) -> None:
        messages, kept = [], []
        for own in waiting:
            # An id of our own, since every item is new and models repeat theirs.
            message_id = uuid4().hex
            role, text = said_in(own.item) or ("", "")
            if role != "user":
                self._unanswered = {}
            elif text in self._blocked:
                text, self._question = "", LastQuestion()
            else:
                self._unanswered[message_id] = own.item
                self._question = LastQuestion(message_id)
            if text:
                given = self._provenance.fields() if role == "assistant" else {}
                messages.append({"role": role, "content": text, "id": message_id, **given})
                kept.append(own._replace(message_id=message_id))
            else:
                kept.append(session_links.with_question(own, self._question))
        if any(session_history.is_from_model(own.item) for own in waiting):
            self._provenance = Provenance()
        turns = await self._memory.add(messages, self.session_id, session_links.with_replies(kept))
        if asked := [turn.id for turn in turns if turn.message_id == self._question.message_id]:
            self._question = self._question._replace(turn_ids=asked)

    async def take_back(self, checked: set[str]) -> None:
        """Retract input that a guardrail blocked. It stays in the history.

        The SDK saves input before or after its guardrails decide.
        """
        async with self._writing:
            self._blocked = checked
            blocked = {
                message_id: item
                for message_id, item in self._unanswered.items()
                if text_in(item, "user") in checked
            }
            self._unanswered = {}
            if blocked:
                await self._memory.block(blocked, self.session_id)


def _report_blocks() -> None:
    """The SDK has no hook for a guardrail's verdict, so this wraps the method that gives it."""
    run = InputGuardrail.run

    @functools.wraps(run)
    async def run_and_report(
        self: InputGuardrail[Any], agent: Any, input: Any, context: Any
    ) -> InputGuardrailResult:
        result = await run(self, agent, input, context)
        if result.output.tripwire_triggered and (session := _session.get()):
            items = ItemHelpers.input_to_new_input_list(input)
            try:
                await session.take_back({text_in(item, "user") for item in items})
            except LedgerError as error:
                # Even when the memory is strict, the caller must get the verdict.
                _log.warning("Blocked input may still be a turn: %s", error)
        return result

    InputGuardrail.run = run_and_report  # type: ignore[method-assign]


_report_blocks()


def _is_a_tool_running() -> bool:
    """The SDK keeps a current span even when tracing is off."""
    span = get_current_span()
    return span is not None and isinstance(span.span_data, FunctionSpanData)


def _told(_context: object, error: Exception) -> str:
    """A model is told of its wrong arguments. A strict memory's failure ends the run."""
    if not isinstance(error, ModelBehaviorError):
        raise error
    return f"Refused: {error}"


def _model_of(agent: Agent[Any]) -> str | None:
    """The SDK's own models keep their names in `model`. A filter is not shown the run's config."""
    name = getattr(agent.model, "model", agent.model)
    return name if isinstance(name, str) else None


def _has_history(items: Sequence[TResponseInputItem]) -> bool:
    """With `previous_response_id` or `conversation_id`, a request has only what is new."""
    return any(item.get("role") == "assistant" for item in items[: _end_of_question(items)])


def _end_of_question(items: Sequence[TResponseInputItem]) -> int:
    """The place after the user's last message. Without one, it is the end."""
    ends = [place + 1 for place, item in enumerate(items) if item.get("role") == "user"]
    return ends[-1] if ends else len(items)
