"""What the scorer knows of a record, whatever the query."""

from collections.abc import Sequence
from typing import NamedTuple

from ledger.recall import cues
from ledger.recall.pieces import LONG_CHARACTERS
from ledger.recall.texts import Indexed, is_about_its_user
from ledger.wire.memories import Memory


class Traits(NamedTuple):
    """The facts about a record that the scorer uses.

    Each is a column of the index. `pieced`: it has vectors beyond that of its start.
    """

    length: int
    pieced: bool
    about_user: bool
    by_user: bool
    by_assistant: bool
    has_question: bool
    ends_in_question: bool
    tells_time: bool
    first_person: bool
    names: int
    of_document: bool


def traits_of(record: Indexed, text: str, words: Sequence[str]) -> Traits:
    role, about_user = _role_of(record), is_about_its_user(record)
    has_question = cues.has_question(text)
    return Traits(
        len(words),
        about_user or len(text) > LONG_CHARACTERS,
        about_user,
        role == "user",
        role == "assistant",
        has_question,
        has_question and cues.ends_in_question(text),
        cues.tells_time(words),
        cues.is_first_person(words),
        cues.count_names(text),
        isinstance(record, Memory) and record.document is not None,
    )


def _role_of(record: Indexed) -> str:
    return (record.role or record.speaker or "").lower() if isinstance(record, Memory) else ""
