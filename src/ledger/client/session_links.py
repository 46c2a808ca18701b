"""What each item of a session is derived from, so that it is forgotten and erased with that."""

from collections.abc import Sequence
from typing import NamedTuple

from ledger.client import session_history
from ledger.client.deliveries import WaitingItem
from ledger.client.messages import messages_of
from ledger.client.session_history import HistoryItem
from ledger.client.session_items import StoredItem
from ledger.wire.secrets import mask


class LastQuestion(NamedTuple):
    """The user's last message. It has no `turn_ids` while it waits in the outbox."""

    message_id: str | None = None
    turn_ids: Sequence[str] = ()


class ClearedHistory:
    """The items of a history that was cleared. Compaction and trimming put some of them back."""

    def __init__(self) -> None:
        self._by_gist: dict[tuple[str, str], StoredItem] = {}
        self._sources: dict[str, None] = {}

    def add(self, items: Sequence[StoredItem]) -> None:
        for stored in items:
            self._by_gist[_gist(stored.item)] = stored
            self._sources |= dict.fromkeys(stored.sources)

    def is_rewritten_by(self, items: Sequence[HistoryItem]) -> bool:
        return any(
            item.get("type") == "compaction" or (said_in(item) and _gist(item) in self._by_gist)
            for item in items
        )

    def put_back(self, own: WaitingItem) -> WaitingItem:
        """It keeps its sources. A new item may sum up any that was there."""
        before = self._by_gist.get(_gist(own.item))
        if before is not None and "summary" not in before.marks:
            return own._replace(sources=before.sources)
        return own._replace(sources=[*reversed(self._sources)], marks=[*own.marks, "summary"])


def with_records(items: Sequence[HistoryItem], earlier: Sequence[HistoryItem]) -> list[WaitingItem]:
    """With their marks, and the records that they hold. Reasoning holds those of its calls."""
    whole = [*earlier, *items]
    marks, held = session_history.marks_of(whole), session_history.records_held(whole)
    waiting = []
    for place, item in enumerate(items, len(earlier)):
        records = held[place]
        if session_history.is_reasoning(item):
            later = session_history.rest_of_response(whole, place)
            records = [record for other in later for record in held[other]]
        waiting.append(WaitingItem(item, sources=records, marks=marks[place]))
    return waiting


def with_question(own: WaitingItem, question: LastQuestion) -> WaitingItem:
    """A tool's item or reasoning may repeat the words that it answers."""
    if "role" in own.item:
        return own
    if question.turn_ids:
        return own._replace(sources=[*question.turn_ids, *own.sources])
    return own._replace(answers=question.message_id)


def with_replies(waiting: Sequence[WaitingItem]) -> list[WaitingItem]:
    """Reasoning also derives from the reply that it led to."""
    items, tied = [own.item for own in waiting], [*waiting]
    for place, own in enumerate(waiting):
        if session_history.is_reasoning(own.item):
            later = (waiting[other] for other in session_history.rest_of_response(items, place))
            reply = next((other.message_id for other in later if other.message_id), None)
            tied[place] = own._replace(message_id=reply)
    return tied


def text_in(item: HistoryItem, role: str) -> str:
    """Empty unless the item is a message of this role."""
    if item.get("role") != role:
        return ""
    return str(messages_of([item])[0].get("content") or "")


def said_in(item: HistoryItem) -> tuple[str, str] | None:
    """The role and text of a message that could be a turn."""
    for role in "user", "assistant":
        if text := text_in(item, role):
            return role, text
    return None


def _gist(item: HistoryItem) -> tuple[str, str]:
    """Equal for an item and its stored copy, whether or not that was masked."""
    if said := said_in(item):
        return said[0], mask(said[1])[0]
    return str(item.get("type") or item.get("role")), str(item.get("call_id") or item.get("id"))
