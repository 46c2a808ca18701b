"""What is kept of a coding assistant's session, and the ids under which it is kept.

The hook sees a session as it goes, and `bootstrap` sees its transcript. They share no id for a
message, so both make one from its words. A turn that both have seen is then stored once.
"""

from collections import Counter
from collections.abc import Iterable
from hashlib import sha256

from ledger.importers.harness_text import typed_part
from ledger.wire.memories import TurnRole
from ledger.wire.secrets import mask

CONTEXT_START, CONTEXT_END = "<ledger-memory>\n", "</ledger-memory>"
"""The hook gives its context between these, so that it can be told from what was said."""


def kept_text(role: TurnRole, text: str) -> str:
    """Without the hook's context, the harness's notices or secrets. It may be empty."""
    first, *later = text.split(CONTEXT_START)
    parts = [first]
    for part in later:
        _context, end, rest = part.partition(CONTEXT_END)
        parts.append(rest if end else CONTEXT_START + part)
    said = "".join(parts)
    return mask(typed_part(said) if role == "user" else said)[0].strip()


def words_digest(session: str, role: TurnRole, text: str) -> str:
    said = " ".join([session, role, *text.split()])
    return sha256(said.encode(errors="replace")).hexdigest()[:24]


def message_ids(turns: Iterable[tuple[str, str | None]]) -> list[str]:
    """For each turn's digest and the id of its prompt, if that is known.

    Words that are said again get a new id. A turn that is reported again keeps its id: it has the
    same prompt's id or, without one, comes twice in a row.
    """
    ids: list[str] = []
    times_said: Counter[str] = Counter()
    known: dict[tuple[str, str | None], str] = {}
    previous = None
    for turn in turns:
        digest, prompt_id = turn
        if turn not in known or (prompt_id is None and turn != previous):
            times_said[digest] += 1
            known[turn] = f"{digest}-{times_said[digest]}"
        ids.append(known[turn])
        previous = turn
    return ids
