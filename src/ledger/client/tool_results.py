"""What the memory tools tell a model, and which records such a result holds."""

import re
from collections.abc import Sequence

import msgspec

from ledger.wire.codec import encode
from ledger.wire.recall import Hit

_RECORD_ID = re.compile(r"(?:mem|bel|rel)_\w+")
_REMEMBERED = re.compile(rf"Remembered as ({_RECORD_ID.pattern})\.")


class _ShownHit(msgspec.Struct):
    id: str


def found(hits: Sequence[Hit]) -> str:
    return encode([_shown(hit) for hit in hits]).decode()


def remembered(note_id: str) -> str:
    return f"Remembered as {note_id}."


def forgotten(kept: Sequence[str]) -> str:
    """The model must not tell the user that all of it is gone if some of it stays."""
    if not kept:
        return "Forgotten."
    return f"Forgotten, except for what only a person can remove: {', '.join(kept)}."


def records_in(tool: object, result: object) -> list[str]:
    """Their ids. A refusal holds none, and nothing is known of another tool's result."""
    if not isinstance(result, str):
        return []
    if tool == "remember" and (match := _REMEMBERED.fullmatch(result)):
        return [match[1]]
    if tool != "search_memory":
        return []
    try:
        hits = msgspec.json.decode(result, type=list[_ShownHit])
    except (msgspec.DecodeError, UnicodeError):
        return []
    return [hit.id for hit in hits if _RECORD_ID.fullmatch(hit.id)]


def _shown(hit: Hit) -> dict[str, object]:
    memory, belief = hit.memory, hit.belief
    fields = {
        "id": hit.id,
        "text": hit.content,
        "speaker": memory and memory.speaker,
        "date": hit.date,
        "outdated": hit.outdated and not hit.outdated_parts,
        "outdated_parts": hit.outdated_parts,
        "doubted": belief and belief.doubted,
        "contested": belief and belief.contested,
    }
    return {name: value for name, value in fields.items() if value}
