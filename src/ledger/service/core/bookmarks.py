"""How far each subscription has read, in a file that a restore does not roll back.

After a restore, new events take the positions of lost ones, so a position alone cannot show that a
reader's copy has events that the log has not. The time of the event at that position can.
"""

from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from ledger.audit import files, restore_notes
from ledger.service.engine.restore_notes import folder_of
from ledger.store.log import outlines
from ledger.store.models.view import View
from ledger.store.tables import subscriptions
from ledger.wire.errors import ConflictError, NotFoundError
from ledger.wire.subscriptions import WEBHOOK_PREFIX


class LostEventsError(ConflictError):
    """The log no longer has events that a subscription has read."""


class _Bookmark(NamedTuple):
    position: int
    recorded_at: int


def checked(view: View, name: str) -> int:
    """How far it has read. It fails if the log has since lost some of that."""
    text = files.read(_path(view, name))
    if not text:
        return 0
    bookmark = _Bookmark._make(map(int, text.split()))
    if bookmark == _at(view, bookmark.position):
        return bookmark.position
    stored = subscriptions.find(view.connection, view.head.tenant_id, name)
    if stored is not None and stored.began_at > bookmark.recorded_at:
        return 0
    remedy = "start it again with `after` 0"
    if name.startswith(WEBHOOK_PREFIX):
        remedy = "delete the webhook and register it again"
    raise LostEventsError(
        f"the log has lost events that {name} had read, as after a restore from a backup; "
        f"empty any copy that it keeps, then {remedy}"
    )


def move(view: View, name: str, position: int) -> None:
    """Call it before the events up to `position` are handed over.

    Subscriptions read often, so this does not wait for the disk. A power cut may therefore leave
    an older bookmark, or an empty file.
    """
    if subscriptions.find(view.connection, view.head.tenant_id, name) is None:
        raise NotFoundError(f"no subscription has the name {name}")
    if (bookmark := _at(view, position)) is not None:
        files.write(_path(view, name), b"%d %d\n" % bookmark, durable=False)


def remove(view: View, name: str) -> None:
    restore_notes.remove(_path(view, name))


def _at(view: View, position: int) -> _Bookmark | None:
    found = outlines.at(view.connection, view.head.tenant_id, [position])
    return _Bookmark(position, found[0].recorded_at) if found else None


def _path(view: View, name: str) -> Path:
    return folder_of(view.settings, view.head) / "subscriptions" / sha256(name.encode()).hexdigest()
