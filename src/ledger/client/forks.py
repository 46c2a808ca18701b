"""Finds where an application's history stands in its stored thread.

An adapter stores only what is newly said. After a retry, an edit or a regenerated reply, it also
sends a turn that the thread has, by its id. The ledger then abandons what came after that turn.
"""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from ledger.wire.memories import Memory

RECENT_TURNS = 100
"""So many of a thread's last turns are compared with the history."""

_RETRY_WITHIN = timedelta(minutes=10)
_SHORT_WORDS = 3


class Said(NamedTuple):
    role: str
    text: str


class Opening(NamedTuple):
    """How a run begins: with stored turns to name again, and then the user's new messages."""

    known: list[Memory]
    new: list[str]


def opening_of(
    history: Sequence[Said], asked: Sequence[str], thread: Sequence[Memory], now: datetime
) -> Opening:
    """`history` is what came before the user's messages, `asked`. In doubt, they are new."""
    turns = [turn for turn in thread if turn.message_id and turn.speaker == turn.role]
    exchange = _last_exchange(history, turns)
    if exchange is None:
        return _split(asked, _perhaps_retried(asked, turns, now))
    start, end = exchange
    later = [turn for turn in turns[end:] if not turn.abandoned]
    if _is_in_history(later, history, is_answered=end > start + 1):
        return _split(asked, _perhaps_retried(asked, turns, now))
    opening = _split(asked, later)
    if opening.known:
        return opening
    # A question whose run failed is often missing from the history, though the user stands by it.
    if turns[start].abandoned or any(turn.role == "assistant" for turn in later):
        return Opening(turns[start:end], opening.new)
    return _split(asked, _perhaps_retried(asked, turns, now))


def _last_exchange(history: Sequence[Said], turns: Sequence[Memory]) -> tuple[int, int] | None:
    """The span of the history's last question and its reply. A stopped reply was never stored."""
    question = next((text for role, text in reversed(history) if role == "user"), None)
    for start in reversed(range(len(turns))):
        if (turns[start].role, turns[start].content) != ("user", question):
            continue
        end = start + 1
        while end < len(turns) and turns[end].role == "assistant":
            end += 1
        if end == start + 1:
            return start, end
        for place in reversed(range(start + 1, end)):
            if turns[place].content == history[-1].text:
                return start, place + 1
    return None


def _is_in_history(later: Sequence[Memory], history: Sequence[Said], is_answered: bool) -> bool:
    """If so, it has not left them. Replies recur, so they count only after a lone question."""
    said = set(history)
    return any(
        (turn.role, turn.content) in said
        for turn in later
        if turn.role == "user" or not is_answered
    )


def _perhaps_retried(asked: Sequence[str], turns: Sequence[Memory], now: datetime) -> list[Memory]:
    """Without a history to go by: a question just now left unanswered, or the thread's only one."""
    questions = [turn for turn in turns if turn.role == "user"]
    last = questions[-len(asked) :] if asked else []
    for start, turn in enumerate(last):
        if turn.content == asked[0] and abs(now - turn.recorded_at) < _RETRY_WITHIN:
            is_unanswered = all(each.role == "user" for each in turns[start - len(last) :])
            is_only = len(questions) == len(last) - start
            if is_unanswered or (is_only and len(turn.content.split()) > _SHORT_WORDS):
                return last[start:]
    return []


def _split(asked: Sequence[str], turns: Sequence[Memory]) -> Opening:
    known = []
    for text, turn in zip(asked, turns, strict=False):
        if (turn.role, turn.content) != ("user", text):
            break
        known.append(turn)
    return Opening(known, [*asked[len(known) :]])
