"""Unicode normalisation whose cost grows no faster than the text."""

import re
import unicodedata
from typing import Literal

_Form = Literal["NFC", "NFD", "NFKC", "NFKD"]

_PIECE_CHARACTERS = 64
# `re` has no class for combining marks. All are outside `\w`, except two halfwidth ones.
_RUN_OF_MARKS = re.compile(rf"(?:[^\w\s\x00-\x7f]|[\uff9e\uff9f]){{{_PIECE_CHARACTERS}}}")
_PHRASES = re.compile("([\ufdfa\ufdfb]+)")
"""The two ligatures that stand for several words, of up to 18 characters."""


def normalize(form: _Form, text: str) -> str:
    """Like `unicodedata.normalize`, but a ligature of a whole phrase stays one character."""
    if text.isascii():
        return text
    parts = _PHRASES.split(text)
    parts[::2] = [_in_pieces(form, part) for part in parts[::2]]
    return "".join(parts)


def _in_pieces(form: _Form, text: str) -> str:
    """Python sorts a run of combining marks in quadratic time, so a long run is done in pieces.

    No script stacks that many marks on one letter.
    """
    pieces, start = [], 0
    for run in _RUN_OF_MARKS.finditer(text):
        pieces.append(unicodedata.normalize(form, text[start : run.end()]))
        start = run.end()
    return "".join([*pieces, unicodedata.normalize(form, text[start:])])
