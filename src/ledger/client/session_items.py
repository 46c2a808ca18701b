"""A conversation's items, with their secrets masked, kept as beliefs that nothing indexes.

An item is JSON text in ASCII, which can hold any character, cut into parts that fit a value. It
derives from the records whose words it may hold, so that it is forgotten and erased with them.
"""

import asyncio
import json
from collections.abc import Sequence
from typing import Any, NamedTuple

from ledger.client.clients import AsyncClient
from ledger.client.session_history import HistoryEntry, ItemMark
from ledger.domain.beliefs.items import SESSION_ITEM, session_subject
from ledger.domain.core.inputs import Limits
from ledger.wire.beliefs import Belief

# As a JSON string, a part is at most twice as long.
_PART_CHARACTERS = Limits().text_bytes // 2 - 256
_RETRACTIONS_AT_ONCE = 32
_PROJECT = "agent_session"


class StoredItem(NamedTuple):
    item: Any
    parts: list[Belief]

    @property
    def name(self) -> str:
        return str(self.parts[0].value["item"])

    @property
    def marks(self) -> list[ItemMark]:
        return [*self.parts[0].value.get("marks", ())]

    @property
    def sources(self) -> Sequence[str]:
        return self.parts[0].derived_from


class SessionItems:
    def __init__(self, client: AsyncClient, session_id: str) -> None:
        self._assertions = client.assertions
        self._subject = session_subject(session_id)

    async def latest(self, count: int | None) -> list[StoredItem]:
        """Oldest first."""
        if count is not None and count < 1:
            return []
        limit = count
        while True:
            parts = await self._parts(limit)
            whole = _whole_items(parts)
            if count is None or limit is None or len(whole) >= count or len(parts) < limit:
                return whole[:count][::-1]
            limit *= 4

    async def remove(self, parts: Sequence[Belief]) -> None:
        for start in range(0, len(parts), _RETRACTIONS_AT_ONCE):
            some = parts[start : start + _RETRACTIONS_AT_ONCE]
            await asyncio.gather(*(self._assertions.retract(part.id) for part in some))

    async def clear(self) -> None:
        await self.remove(await self._parts(None))

    async def _parts(self, limit: int | None) -> list[Belief]:
        """Newest first."""
        return await self._assertions.query(self._subject, predicate=SESSION_ITEM, limit=limit)


def entries_of(stored: Sequence[StoredItem]) -> list[HistoryEntry]:
    """A step's items are stored by one command, so their positions follow one another."""
    entries, last_position = [], 0
    for own in stored:
        positions = [part.position for part in own.parts]
        entries.append(HistoryEntry(own.item, own.marks, min(positions) > last_position + 1))
        last_position = max(positions)
    return entries


def assertions_of(
    session_id: str, name: str, text: str, sources: Sequence[str], marks: Sequence[ItemMark]
) -> list[dict[str, Any]]:
    """One for each part of an item, whose JSON is `text`.

    Its unique name keeps an item that is said again from being taken for a reinforcement.
    """
    starts = range(0, len(text), _PART_CHARACTERS)
    parts = [text[start : start + _PART_CHARACTERS] for start in starts]
    marked = {"marks": [*marks]} if marks else {}
    return [
        {
            "subject": session_subject(session_id),
            "predicate": SESSION_ITEM,
            "project": _PROJECT,
            "value": {"item": name, "part": number, "of": len(parts), "json": part, **marked},
            "derived_from": [*sources] or None,
        }
        for number, part in enumerate(parts)
    ]


def _whole_items(parts: Sequence[Belief]) -> list[StoredItem]:
    """Newest first. One that lacks a part is left out.

    So is one whose source has been taken back or replaced, perhaps before the item arrived. But a
    summary has so many sources that it goes only when one is forgotten or erased.
    """
    by_item: dict[str, list[Belief]] = {}
    for part in parts:
        if not part.doubted or "summary" in part.value.get("marks", ()):
            by_item.setdefault(part.value["item"], []).append(part)
    return [
        StoredItem(json.loads("".join(part.value["json"] for part in reversed(own))), own)
        for own in by_item.values()
        if len(own) == own[0].value["of"]
    ]
