"""Whether an assistant may write to memory: in one conversation, or on a connection of several."""

import re

from msgspec import Struct, field
from msgspec.structs import replace

_MOST_PAUSES = 200


class Capture(Struct, frozen=True, kw_only=True):
    """Paused at the start, and enabled by a project. The user's own `choice` wins over both."""

    named_project: str | None = None
    cwd: str | None = None
    choice: bool | None = None
    reason: str | None = None

    @property
    def project(self) -> str | None:
        return self.named_project or project_of(self.cwd or "")

    @property
    def is_on(self) -> bool:
        return self.project is not None if self.choice is None else self.choice

    @property
    def is_paused_by_choice(self) -> bool:
        return self.choice is False

    def allows(self, own_project: str | None) -> bool:
        """A write that names its project needs no other, but it lifts no pause."""
        return self.is_on or (bool(own_project) and not self.is_paused_by_choice)

    def moved(self, project: str | None, cwd: str | None, home: str | None) -> "Capture":
        """A new `cwd` ends an earlier name, but not `home`, which the user configured."""
        earlier = home if cwd and cwd != self.cwd else self.named_project
        return replace(self, named_project=(project or "").strip() or earlier, cwd=cwd or self.cwd)


class Chats(Struct, kw_only=True):
    """What a connection knows of its chats, each by the digest of its handle.

    handles: the first two that it gave or was shown.
    pauses: the chats that are paused, with when each pause ends.
    unclaimed: those of them that have not passed their handle since, and so may be any caller.
    """

    handles: list[str] = field(default_factory=list)
    pauses: dict[str, int] = field(default_factory=dict)
    unclaimed: set[str] = field(default_factory=set)

    @property
    def has_several_chats(self) -> bool:
        return len(self.handles) > 1

    def meet(self, digest: str) -> None:
        if digest not in self.handles and not self.has_several_chats:
            self.handles.append(digest)

    def has_pause(self, now: int) -> bool:
        return any(ends_at > now for ends_at in self.pauses.values())

    def has_unclaimed_pause(self, now: int) -> bool:
        return any(self.pauses[digest] > now for digest in self.unclaimed)

    def begin_pause(self, digest: str, ends_at: int, *, is_claimed: bool) -> None:
        self.end_pause(digest)
        if len(self.pauses) >= _MOST_PAUSES:
            self.end_pause(next(iter(self.pauses)))
        self.pauses[digest] = ends_at
        if not is_claimed:
            self.unclaimed.add(digest)

    def end_pause(self, digest: str) -> None:
        self.pauses.pop(digest, None)
        self.unclaimed.discard(digest)

    def resume(self, digest: str) -> set[str]:
        """Gives the chats whose pause has ended for good. Among several, that is only this one.

        A connection's only chat is not held by the pauses of earlier connections either. It takes
        the unclaimed ones for its own, from before it reconnected.
        """
        if self.has_several_chats:
            self.end_pause(digest)
            return {digest}
        ended = {digest, *self.unclaimed}
        self.pauses, self.unclaimed = {}, set()
        return ended


def project_of(cwd: str) -> str | None:
    """The last segment of a path, from Windows too. A root names no project."""
    last = re.split(r"[/\\]", cwd.strip().rstrip("/\\"))[-1]
    return None if re.fullmatch(r"\.{0,2}|~|[A-Za-z]:", last) else last
