"""What a memory or a relationship corrects. Its metadata says so, for forgetting and erasure."""

from collections.abc import Mapping

from ledger.wire.common import Json
from ledger.wire.memories import Memory

CORRECTS = "corrects"
_SAID_IN_THREAD = "said_in_thread"


def metadata_in_place_of(old: Memory) -> dict[str, Json]:
    """A corrected turn is stored outside its thread, but must still be erased with it."""
    said_in = {_SAID_IN_THREAD: old.thread} if old.role and old.thread is not None else {}
    return {**old.metadata, **said_in, CORRECTS: old.id}


def corrected_id(metadata: Mapping[str, Json]) -> str | None:
    named = metadata.get(CORRECTS)
    return named if isinstance(named, str) else None


def was_corrected_to(old: Memory, new: Memory) -> bool:
    """Any writer can set metadata, so it must not lead to another user's or a standing memory."""
    is_own = old.user_id == new.user_id and old.position < new.position
    return is_own and old.status == "retracted"


def is_from_thread(memory: Memory, thread: str) -> bool:
    """Whether it is in the thread, corrects a turn of it, or is a note that a model made there."""
    named = map(memory.metadata.get, (_SAID_IN_THREAD, "made_in_thread"))
    return thread in (memory.thread, *named)
