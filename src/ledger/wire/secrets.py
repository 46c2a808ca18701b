"""Finds passwords, keys and card numbers in a text, and masks them.

It is in `wire` because a client masks the turns that wait on its disk.
"""

import re
from functools import cache

from ledger.wire.secret_patterns import CARD, CARD_CUE, KINDS, MARK, PATTERNS

MOST_PASSES = 5

_NAMES_A_SECRET = (
    rf"(?:^|[\W_])(?:{KINDS})[sS]?(?:$|[\W_](?i:is|for|of|code|number|value)(?![^\W_]))"
)

TextSpan = tuple[int, int]


def mask(text: str) -> tuple[str, int]:
    """The text with a mark in place of each secret, and their number.

    Masking the result changes nothing. A mark can bring a name and its secret close enough to be
    found, so the search repeats. A text that is built to keep that going is masked whole.
    """
    count = 0
    for _ in range(MOST_PASSES):
        found = spans(text)
        if not found:
            return text, count
        kept_from = [0, *(end for _, end in found)]
        kept_to = [*(start for start, _ in found), len(text)]
        text = MARK.join(text[start:end] for start, end in zip(kept_from, kept_to, strict=True))
        count += len(found)
    return MARK, count


def spans(text: str) -> list[TextSpan]:
    """Where each secret starts and ends, in order. Those that touch are joined."""
    lowered = text.lower()
    found = [
        match.span(match.lastindex or 0)
        for cue, patterns in PATTERNS.items()
        if _compiled(cue).search(lowered)
        for pattern in patterns
        for match in _compiled(pattern).finditer(text)
    ]
    if _compiled(CARD_CUE).search(text):
        found += [card.span(1) for card in _compiled(CARD).finditer(text) if _passes_luhn(card[1])]
    joined: list[TextSpan] = []
    for start, end in sorted(found):
        if text[start:end] == MARK:
            continue
        if joined and start <= joined[-1][1]:
            joined[-1] = (joined[-1][0], max(end, joined[-1][1]))
        else:
            joined.append((start, end))
    return joined


def names_a_secret(name: str) -> bool:
    """A field's or a predicate's name: `wifi_password` does, and `password_manager` does not."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return _compiled(_NAMES_A_SECRET).search(words) is not None


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    """On first use, for a quick import. Python's `$` would also match before a last newline."""
    return re.compile(pattern.replace("|$", r"|\Z").replace("}$", r"}\Z"), re.ASCII)


def _passes_luhn(number: str) -> bool:
    digits = [int(character) for character in reversed(number) if character.isdigit()]
    doubled = (sum(divmod(2 * digit, 10)) for digit in digits[1::2])
    return (sum(digits[::2]) + sum(doubled)) % 10 == 0
