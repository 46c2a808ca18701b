"""Unicode normalisation whose cost grows no faster than the text."""

import re
import unicodedata
from typing import Literal

_PIECE_CHARACTERS = 64
# `re` has no class for combining marks. All are outside `\w`, except two halfwidth ones.
_RUN_OF_MARKS = re.compile(rf"(?:[^\w\s\x00-\x7f]|[\uff9e\uff9f]){{{_PIECE_CHARACTERS}}}")


def normalize(form: Literal["NFC", "NFD", "NFKC", "NFKD"], text: str) -> str:
    """Python sorts a run of combining marks in quadratic time, so a long run is done in pieces.

    No script stacks that many marks on one letter.
    """
    if text.isascii():
        return text
    pieces, start = [], 0
    for run in _RUN_OF_MARKS.finditer(text):
        pieces.append(unicodedata.normalize(form, text[start : run.end()]))
        start = run.end()
    return "".join([*pieces, unicodedata.normalize(form, text[start:])])
