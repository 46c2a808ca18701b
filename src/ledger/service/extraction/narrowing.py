"""Make a passage shorter, after an endpoint has refused it as too long or for what it says."""

from ledger.domain.extraction import extraction_prompt as prompt
from ledger.service.extraction.planning import Passage

_LEAST_ROOM_BYTES = 1500


def narrowed(passage: Passage) -> Passage | None:
    """The next passage to try, which starts with the same turn. None if nothing more can go.

    The later half of the turns goes first. Then go the turns around the one that is left, and
    last of all the one before it, which it may answer. Then a long turn is sent in smaller pieces.
    """
    said, (first, *after) = passage.said, passage.new
    if len(said) > 1:
        return passage._replace(new=passage.new[: passage.new.index(said[len(said) // 2])])
    if after or len(passage.earlier) > 1:
        return passage._replace(new=[first], earlier=passage.earlier[-1:])
    if passage.earlier:
        return passage._replace(earlier=[])
    half = min(passage.room, prompt.size_of(first)) // 2
    return passage._replace(room=half) if half >= _LEAST_ROOM_BYTES else None
