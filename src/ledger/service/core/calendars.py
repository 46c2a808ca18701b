"""Find a user's calendar: their `timezone` belief, and the offset of their latest turn."""

import re
from datetime import timedelta, timezone, tzinfo
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from ledger.domain.beliefs.vocabulary import Predicates
from ledger.domain.core.calendars import Calendar
from ledger.domain.core.scope import USER_PREFIX
from ledger.projections.beliefs.beliefs import in_slots
from ledger.projections.memories.memories import MEMORIES, latest_offset
from ledger.store.models.view import View
from ledger.wire.common import Json
from ledger.wire.recall import RecallQuery

_OFFSET = re.compile(r"(?:utc|gmt)? ?([+-])(0?\d|1[0-4])(?::?([0-5]\d))?", re.ASCII)


def calendar_of(view: View, user_id: str | None) -> Calendar:
    """Without a user, each memory goes by its own offset, and all else by UTC."""
    if user_id is None:
        return Calendar()
    for belief in in_slots(view, user_id, [USER_PREFIX + user_id], [Predicates.TIMEZONE.value]):
        if (zone := zone_named(belief.value)) is not None:
            return Calendar(zone)
    return Calendar(latest_offset=latest_offset(view, user_id) or 0)


def calendar_of_asker(view: View, query: RecallQuery) -> Calendar:
    """A query may leave out the user where there is only one, who then wrote the newest memory."""
    user_id = query.user_id or view.scope.user_id
    if user_id is None and not query.all_users and (newest := view.rows(MEMORIES).first()):
        if newest.user_id is None:
            return Calendar(latest_offset=newest.utc_offset_minutes or 0)
        user_id = newest.user_id
    return calendar_of(view, user_id)


def zone_named(value: Json) -> tzinfo | None:
    """Reads a name such as Europe/Rome, or an offset such as UTC+5:30."""
    if not isinstance(value, str):
        return None
    text = value.strip().lower()
    if match := _OFFSET.fullmatch(text):
        offset = timedelta(hours=int(match[2]), minutes=int(match[3] or 0))
        return timezone(-offset if match[1] == "-" else offset)
    name = _zone_names().get(text.replace(" ", "_"))
    return None if name is None else ZoneInfo(name)


@cache
def _zone_names() -> dict[str, str]:
    """`localtime` is the server's own zone."""
    return {name.lower(): name for name in available_timezones() - {"localtime"}}
