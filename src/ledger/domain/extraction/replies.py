"""Read the list of facts out of a model's reply, past any thinking, prose and code fence."""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

import json_repair

from ledger.domain.extraction.loose_fields import tidied
from ledger.wire.common import Json
from ledger.wire.errors import LedgerError

_TAG = "(?:think|thinking|thought|thoughts|reasoning)"
_THINKING = re.compile(rf"\s*[<\[]{_TAG}[>\]]", re.IGNORECASE)
_THINKING_END = re.compile(rf"[<\[]/{_TAG}[>\]]", re.IGNORECASE)
_JSON_START = re.compile(r"""(?:\[\s*)?\{\s*(?:["']|\w+\s*:)|^\[\s*\]""", re.MULTILINE)
_DECODER = json.JSONDecoder(strict=False)

_MOST_REPAIRED_CHARACTERS = 50_000
_END_MARK = {"end_of_reply": True}


class UnreadableError(LedgerError):
    """A model's reply that cannot be read. Its message shows in status, so it quotes nothing."""


class _CutOffError(Exception):
    """JSON that stops part of the way through."""


class _Candidate(NamedTuple):
    """A list of facts that may be the answer, or may only be mentioned in prose."""

    facts: list[Json]
    starts_a_line: bool

    @property
    def rank(self) -> tuple[bool, bool]:
        return any(isinstance(fact, dict) for fact in self.facts), self.starts_a_line


def facts_in(reply: str, most: int) -> list[Json]:
    end = _THINKING_END.search(reply)
    if end is None and _THINKING.match(reply):
        raise UnreadableError("the reply ends within its thinking")
    # Some chat templates open the block themselves, so only its end is in the reply. But what
    # looks like an end may also be quoted in the answer, and then no answer follows it.
    facts = _answer(reply[end.end() :]) if end else None
    if facts is None and not _THINKING.match(reply):
        facts = _answer(reply)
    if facts is None:
        raise UnreadableError('the reply has no whole JSON object with a list of "facts"')
    if len(facts) > most:
        raise UnreadableError(f"the reply has more than {most} facts")
    return [tidied(fact) for fact in facts]


def _answer(text: str) -> list[Json] | None:
    """The last list that has facts. One that starts a line comes before one within a sentence."""
    candidates, lone_facts = [], []
    try:
        for value, starts_a_line in _values(text.strip()):
            if (facts := _facts_of(value)) is not None:
                candidates.append(_Candidate(facts, starts_a_line))
            elif _is_fact(value):
                lone_facts.append(value)
    except _CutOffError:
        candidates = [candidate for candidate in candidates if candidate.facts]
        lone_facts = []
    if lone_facts and not any(candidate.facts for candidate in candidates):
        return lone_facts
    if not candidates:
        return None
    return max(reversed(candidates), key=lambda candidate: candidate.rank).facts


def _values(text: str) -> Iterator[tuple[Json, bool]]:
    """Each JSON value in the text, and whether it starts a line."""
    place = 0
    while match := _JSON_START.search(text, place):
        start = match.start()
        starts_a_line = start == 0 or text[start - 1] == "\n"
        try:
            value, place = _DECODER.raw_decode(text, start)
        except (ValueError, RecursionError):
            for value in _repaired(text[start:]):
                yield value, starts_a_line
            return
        yield value, starts_a_line


def _repaired(text: str) -> list[Json]:
    """The values in text whose JSON has mistakes.

    The library would also close JSON that was cut off, and so make "Den" of "Denver". A mark after
    the text shows that: it comes back as a value of its own only if all before it was closed.
    """
    if len(text) > _MOST_REPAIRED_CHARACTERS:
        raise _CutOffError
    try:
        values = json_repair.loads(f"{text}\n{json.dumps(_END_MARK)}")
    except (ValueError, RecursionError):
        raise _CutOffError from None
    if not isinstance(values, list) or values[-1:] != [_END_MARK]:
        raise _CutOffError
    if text.startswith("[") and not isinstance(values[0], list):
        raise _CutOffError  # The mark became an item of a list that was still open.
    return values[:-1]


def _facts_of(value: Json) -> list[Json] | None:
    if isinstance(value, list):
        if not value or any(map(_is_fact, value)):
            return value
        value = value[0] if len(value) == 1 else None
    if not isinstance(value, dict):
        return None
    facts = next((value[name] for name in value if name.lower() == "facts"), None)
    return facts if isinstance(facts, list) else None


def _is_fact(value: Json) -> bool:
    return isinstance(value, dict) and any(name.lower() in ("quote", "act") for name in value)
