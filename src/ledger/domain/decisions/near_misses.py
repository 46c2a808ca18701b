"""When an outcome's answer differs from the choice in a way that may be only a slip."""

from decimal import Decimal, InvalidOperation

from ledger.domain.core.likeness import as_text
from ledger.domain.core.unicode import normalize
from ledger.domain.core.values import same
from ledger.wire.common import Json
from ledger.wire.errors import ValidationError

_VERDICTS = ("true", "false")
_PLAIN_MARKS = str.maketrans("‘’“”–—", "''\"\"--")
_SHOWN_CHARACTERS = 60


def loosely(text: str) -> str:
    """Equal for texts that differ in case, spacing, kinds of quote or dash, or a final stop."""
    plain = normalize("NFKC", text).casefold().translate(_PLAIN_MARKS)
    return " ".join(plain.split()).rstrip(".")


def doubt_about(actual: Json, choice: Json) -> str | None:
    """Why this answer cannot be counted as right or as wrong, if it cannot."""
    if same(actual, choice):
        return None
    answer, chosen = _meaning(actual), _meaning(choice)
    if answer == chosen:
        return f"may mean the choice {_shown(choice)}; spell them alike"
    if answer in _VERDICTS and isinstance(choice, str) and chosen not in _VERDICTS:
        return "may mean right or wrong; give what happened"
    return None


def require_comparable(actual: Json, choice: Json) -> None:
    if (doubt := doubt_about(actual, choice)) is not None:
        raise ValidationError(f"{_shown(actual)} {doubt}, or use `correct`", field="actual")


def _meaning(value: Json) -> object:
    if value is None:
        return None
    if isinstance(value, dict):
        return {loosely(key): _meaning(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_meaning(item) for item in value]
    text = loosely(as_text(value))
    try:
        number = Decimal(text.replace(",", "."))
    except InvalidOperation:
        return text
    return number if number.is_finite() else text


def _shown(value: Json) -> str:
    text = as_text(value)[:_SHOWN_CHARACTERS]
    return repr(text) if isinstance(value, str) else text
