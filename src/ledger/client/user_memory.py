"""What the adapters for agent frameworks share: one user's context, turns and memory tools."""

import asyncio
import json
import logging
import math
import time
from collections.abc import Awaitable, Callable, Coroutine, Mapping, Sequence
from typing import Any, TypeVar

from msgspec.structs import replace

from ledger.client import evidence, tool_results
from ledger.client.clients import AsyncClient, Client
from ledger.client.deliveries import Delivery, WaitingItem, as_kept, delivery_of, storable
from ledger.client.errors import ArgumentError, TimeoutError
from ledger.client.outbox import Outbox
from ledger.client.prompt_parts import NO_HISTORY, PromptParts, parts_of, query_of
from ledger.client.session_history import HistoryEntry, mended
from ledger.client.session_items import SessionItems, StoredItem, entries_of
from ledger.wire.context import MOST_DIGESTS
from ledger.wire.errors import ForbiddenError, LedgerError, NotFoundError, ValidationError
from ledger.wire.memories import Memory
from ledger.wire.secrets import mask

T = TypeVar("T")

TIMEOUT_SECONDS = 5.0
NO_HISTORY_ITEM = {"role": "system", "content": NO_HISTORY}

_UNAVAILABLE = "Memory is unavailable just now."
_HITS = 8
# So many more items are read, in which to find the partners of the first that are wanted.
_SPARE_ITEMS = 64
# A run makes several calls, and a ledger that is down must not cost each of them the whole wait.
_WARY_SECONDS, _WARY_SHARE = 10, 0.2

_log = logging.getLogger("ledger")


def require_timeout(seconds: float) -> None:
    if not 0 < seconds < math.inf:
        raise ValidationError("must be above 0, and finite", field="timeout")


class UserMemory:
    """One user's context, turns and memory tools, for an adapter.

    Its client is scoped to the user, so no model can reach another's records.

    current_thread: gives the conversation in which a tool is being used, if that is known.
    forgets: counts the uses of `forget`. A context from before one is out of date.
    """

    def __init__(
        self,
        client: Client | AsyncClient,
        user_id: str | None,
        max_tokens: int,
        timeout: float,
        strict: bool,
        current_thread: Callable[[], str | None] = lambda: None,
    ) -> None:
        require_timeout(timeout)
        self.client = client.as_async().scoped(user_scope=user_id)
        self._channel, self._scope = self.client.channel_and_scope()
        if self._scope.user_id is None:
            raise ArgumentError("give the user, or a client scoped to one", field="user_id")
        self._max_tokens, self._timeout, self._strict = max_tokens, timeout, strict
        self.user_id, self.forgets = self._scope.user_id, 0
        self._current_thread = current_thread
        self._tool_reads = evidence.Notes(self._channel, self._scope)
        self._wary_until = -math.inf
        self._outbox = Outbox(self._channel)
        self._outbox.drain_in_background()

    async def attempt(
        self, what: str, work: Awaitable[T], otherwise: T, *, briefly: bool = False
    ) -> T:
        """For reads and tools. Unless it is strict, a failure is logged, and the agent goes on."""
        try:
            return await self._in_time(work, briefly=briefly)
        except LedgerError as error:
            if self._strict:
                raise
            _log.warning("The agent goes on without %s: %s: %s", what, type(error).__name__, error)
            return otherwise

    async def context(self, said: str, history: Sequence[str]) -> PromptParts:
        """`history` has the texts of the turns in the request. The parts say what they lack."""
        is_current = await self._catch_up()
        asked = self.client.users.context(
            query=query_of(storable(said)),
            history=_as_stored(history),
            max_tokens=self._max_tokens,
        )
        return parts_of(await self.attempt("its context", asked, None), is_current=is_current)

    async def add(
        self,
        messages: Sequence[Mapping[str, Any]],
        thread: str | None,
        items: Sequence[WaitingItem] = (),
    ) -> list[Memory]:
        """Store turns, and then a session's items. What the ledger cannot take now waits on disk.

        It raises if the ledger refuses them, or if they cannot wait. Gives the turns stored now.
        """
        if not (messages or items):
            return []
        return await self._post(delivery_of(self._scope, messages, thread, items))

    async def block(self, items: Mapping[str, Any], thread: str) -> None:
        """Retract turns that a guardrail blocked, even if they still wait. Their items stay.

        `items` are by their message ids. Each goes with its turn, and so is stored again.
        """
        kept = delivery_of(self._scope, [], thread, [WaitingItem(item) for item in items.values()])
        await self._post(replace(kept, blocked=[*items]))

    async def _post(self, delivery: Delivery) -> list[Memory]:
        is_behind = self._outbox.has_waiting(self._scope.user_id)
        with self._outbox.post(delivery) as posting:
            work = self._channel.run_async(posting.steps())
            try:
                return await self._in_time(work, briefly=is_behind and posting.is_kept)
            except LedgerError:
                if self._strict:
                    posting.withdraw()
                raise
        return []

    async def history(self, thread: str, limit: int | None) -> list[Any]:
        """A session's last items, with those that wait, and a notice if some are missing.

        It is valid for a provider, whatever has been forgotten or erased.
        """
        if limit is not None and limit < 1:
            return []
        await self._catch_up()
        # Before the ledger is read, so that an item which arrives meanwhile is in one or the other.
        deliveries = self._outbox.waiting(self._scope.user_id)
        read = self._stored_items(thread, limit and limit + _SPARE_ITEMS)
        stored = await self.attempt("its history", read, None)
        waiting = {
            item.name: HistoryEntry(json.loads(item.json), item.marks)
            for delivery in deliveries
            if (delivery.thread, delivery.scope) == (thread, self._scope)
            for item in delivery.items
        }
        before = entries_of([item for item in stored or () if item.name not in waiting])
        items = mended([*before, *waiting.values()])[-limit if limit else 0 :]
        return [{**NO_HISTORY_ITEM}, *items] if stored is None else items

    async def flush(self) -> None:
        """Send the user's turns that wait. A failure is raised."""
        await _within(
            self._timeout, self._channel.run_async(self._outbox.flush(self._scope.user_id))
        )

    async def _stored_items(self, thread: str, limit: int | None) -> list[StoredItem]:
        """Masked on the way out too, since they may have been stored in the clear."""
        stored = await SessionItems(self.client, thread).latest(limit)
        steps = as_kept(self._channel, self._scope, [item for item, _parts in stored])
        items = await self._channel.run_async(steps)
        return [StoredItem(item, parts) for item, (_, parts) in zip(items, stored, strict=True)]

    async def _catch_up(self) -> bool:
        """False if some of the user's turns still wait."""
        self._outbox.drain_in_background()
        if not self._outbox.has_waiting(self._scope.user_id):
            return True

        async def flush() -> bool:
            await self._channel.run_async(self._outbox.flush(self._scope.user_id))
            return True

        return await self.attempt("the latest turns", flush(), False, briefly=True)

    async def _in_time(self, work: Awaitable[T], *, briefly: bool = False) -> T:
        is_wary = time.monotonic() < self._wary_until
        share = _WARY_SHARE if is_wary or (briefly and not self._strict) else 1
        try:
            return await _within(self._timeout * share, work)
        except LedgerError as error:
            if error.retryable and not (is_wary or self._strict):
                self._wary_until = time.monotonic() + _WARY_SECONDS
            raise

    @property
    def tools_position(self) -> int | None:
        """The log's position when a tool last gave the model a record."""
        return self._tool_reads.position

    @property
    def tools(self) -> list[Callable[..., Coroutine[Any, Any, str]]]:
        """Their names, arguments and docstrings are what the model sees."""
        return [self.search_memory, self.remember, self.forget]

    async def search_memory(self, query: str) -> str:
        """Search what is known of the user, and what was said in earlier conversations.

        Args:
            query: A question, or a few words.
        """
        return await self._use(self._search(query))

    async def remember(self, text: str) -> str:
        """Keep a note about the user for later conversations. Do not repeat what is known.

        Args:
            text: One statement that makes sense on its own.
        """
        return await self._use(self._remember(text))

    async def forget(self, memory_id: str) -> str:
        """Forget something, when the user asks for that.

        Args:
            memory_id: An id that search_memory gave.
        """
        return await self._use(self._forget(memory_id))

    async def _use(self, work: Awaitable[str]) -> str:
        """A model's own mistake is told to it, however strict the adapter is."""

        async def answered() -> str:
            try:
                return await work
            except (ValidationError, NotFoundError) as error:
                return f"Refused: {error}"

        return await self.attempt("a memory tool", answered(), _UNAVAILABLE)

    async def _search(self, query: str) -> str:
        token = evidence.OPEN.set((*evidence.OPEN.get(), self._tool_reads))
        try:
            return tool_results.found(await self.client.recall(query, limit=_HITS))
        finally:
            evidence.OPEN.reset(token)

    async def _remember(self, text: str) -> str:
        thread = self._current_thread()
        metadata: dict[str, Any] = {} if thread is None else {"made_in_thread": thread}
        note = await self.client.memories.create(text, metadata=metadata)
        self._tool_reads.position = max(self._tool_reads.position or 0, note.position)
        return tool_results.remembered(note.id)

    async def _forget(self, record_id: str) -> str:
        self.forgets += 1
        try:
            forgotten = await self.client.forget(record_id, by_model=True)
        except ForbiddenError as error:
            return f"Refused: {error}"
        return tool_results.forgotten(forgotten.kept)


async def _within(seconds: float, work: Awaitable[T]) -> T:
    try:
        async with asyncio.timeout(seconds) as limit:
            return await work
    except asyncio.TimeoutError:  # noqa: UP041 - here the plain name is the SDK's own error
        if not limit.expired():
            raise
        raise TimeoutError(f"no answer from the ledger in {seconds:g} seconds") from None


def _as_stored(history: Sequence[str]) -> list[str]:
    """One with a secret comes twice, since the ledger may be set not to mask it."""
    texts = map(storable, history[-MOST_DIGESTS:])
    return [form for text in texts for form in dict.fromkeys([text, mask(text)[0]])]
