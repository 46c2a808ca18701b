"""The ledger compares names exactly, so a slip in typing one would quietly make another."""

from typing import Any

from ledger.domain.core.unicode import normalize
from ledger.domain.decisions.near_misses import loosely
from ledger.wire.errors import ValidationError

PLACEHOLDERS = frozenset({"N/A", "n/a", "#N/A", "NaN", "NULL", "null", "\\N", "-", "–", "—", "?"})
"""What people and database tools write in a cell that has nothing in it."""

_NAMES = ("user_id", "agent_id", "subject", "predicate", "project", "question", "policy")
_REMEMBERED = 50_000
_WARNINGS = 10


class Spellings:
    """Warns of names in one file that are nearly the same. They may well be meant to differ."""

    def __init__(self, warnings: list[str]) -> None:
        self._warnings = warnings
        self._seen: set[tuple[str, str]] = set()
        self._first: dict[tuple[str, str], str] = {}

    def check(self, fields: dict[str, Any]) -> None:
        for name in _NAMES:
            text = fields.get(name)
            if not isinstance(text, str) or (name, text) in self._seen:
                continue
            if text in PLACEHOLDERS:
                raise ValidationError(f"{text!r} may mean none; leave it empty", field=name)
            if len(self._seen) == _REMEMBERED:
                self._seen.clear()
                self._first.clear()
            self._seen.add((name, text))
            exact = normalize("NFC", text)
            first = self._first.setdefault((name, loosely(text)), exact)
            if first != exact:
                self._warn(f"{name}: {first[:60]!r} and {text[:60]!r} count as different names.")
            elif text != text.strip():
                self._warn(f"{name}: the spaces around {text[:60]!r} are part of the name.")

    def _warn(self, warning: str) -> None:
        if len(self._warnings) < _WARNINGS:
            self._warnings.append(warning)
