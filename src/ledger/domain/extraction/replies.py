"""Read the list of facts out of a model's reply."""

import json
import re

from ledger.wire.common import Json
from ledger.wire.errors import LedgerError

_THINKING = re.compile(r"\s*[<\[](?:think|thinking|reasoning)[>\]]", re.IGNORECASE)
_THINKING_END = re.compile(r"[<\[]/(?:think|thinking|reasoning)[>\]]", re.IGNORECASE)
_OBJECT = re.compile(r'\{\s*"')


class UnreadableError(LedgerError):
    """A model's reply that cannot be read. Its message shows in status, so it quotes nothing."""


def facts_in(reply: str, most: int) -> list[Json]:
    """Read the answer out of a reply, past any thinking, prose and code fence."""
    end = _THINKING_END.search(reply)
    if end is None and _THINKING.match(reply):
        raise UnreadableError("the reply ends within its thinking")
    # Some chat templates open the block themselves, so only its end is in the reply. But what
    # looks like an end may also be quoted in the answer, and then no answer follows it.
    facts = _last_answer(reply[end.end() :]) if end else None
    if facts is None and not _THINKING.match(reply):
        facts = _last_answer(reply)
    if not isinstance(facts, list):
        raise UnreadableError('the reply has no whole JSON object with a list of "facts"')
    if len(facts) > most:
        raise UnreadableError(f"the reply has more than {most} facts")
    return facts


def _last_answer(text: str) -> Json:
    facts, place = None, 0
    while start := _OBJECT.search(text, place):
        try:
            answer, place = json.JSONDecoder(strict=False).raw_decode(text, start.start())
        except (ValueError, RecursionError):
            return None
        facts = answer.get("facts", facts)
    return facts
