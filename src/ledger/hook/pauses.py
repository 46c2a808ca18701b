"""The pauses that stop the hook: an empty file for each, whose name says when it ends."""

from pathlib import Path

_BY_COMMAND = "command"
_NEVER = 2**63


class Pauses:
    """Those of one home. The hook cannot tell which chat has paused, so it obeys them all.

    Times are in microseconds.
    """

    def __init__(self, home: Path) -> None:
        self._folder = home / "hook"

    def any_at(self, now: int) -> bool:
        return any(int(file.stem.rpartition("-")[2]) > now for file in self._files("*"))

    def begin(self, chat: str = _BY_COMMAND, ends_at: int = _NEVER) -> None:
        """The new file comes before the chat's older ones go, so there is no gap."""
        for folder in (self._folder.parent, self._folder):
            folder.mkdir(0o700, parents=True, exist_ok=True)
        new = self._folder / f"{chat}-{ends_at}.pause"
        new.touch(0o600)
        for file in set(self._files(chat)) - {new}:
            file.unlink(missing_ok=True)

    def end(self, chat: str = "*") -> None:
        """By default, all of them."""
        for file in self._files(chat):
            file.unlink(missing_ok=True)

    def _files(self, chat: str) -> list[Path]:
        return list(self._folder.glob(f"{chat}-*.pause"))
