"""A user's id means exactly what it says. These rules catch one that was probably mistyped."""

import json
import unicodedata
from collections.abc import Iterable

from ledger.domain.core.scope import USER_PREFIX
from ledger.wire.errors import ValidationError

_MOST_NAMED = 5
_INVISIBLE = "\u200b\u2060\ufeff"
_SPACES = _INVISIBLE + "".join(filter(str.isspace, map(chr, range(0x3001))))


def has_edge_space(name: str) -> bool:
    return name != name.strip(_SPACES)


def edge_space_error(name: str, field: str) -> ValidationError:
    return ValidationError(f"{_quoted(name)} starts or ends with a space", field=field)


def bare(name: str) -> str:
    """Equal for near matches: names that differ only in case, edge spaces or `user:` in front."""
    name = unicodedata.normalize("NFC", name.casefold()).strip(_SPACES)
    while name.startswith(USER_PREFIX):
        name = name.removeprefix(USER_PREFIX).lstrip(_SPACES)
    return name


def refuse_near_matches(name: str, stored: Iterable[str], field: str) -> None:
    """For a name that matches nothing exactly. To act on it would only seem to have worked."""
    sought = bare(name)
    if near := sorted({other for other in stored if bare(other) == sought}):
        choices = " or ".join(map(_quoted, near[:_MOST_NAMED]))
        raise ValidationError(
            f"nothing is stored under exactly {_quoted(name)}; did you mean {choices}?", field=field
        )


def _quoted(name: str) -> str:
    return json.dumps(name, ensure_ascii=False)
