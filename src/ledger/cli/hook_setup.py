"""The hook's entries in an assistant's settings, and the settings that the hook then runs with."""

import json
import os
import re
import shlex
import sys
from pathlib import Path
from typing import Any

import click

from ledger.cli.assistant_files import ENTRY, ConfigFile
from ledger.cli.assistants import reader_of

_EVENTS = ("SessionStart", "UserPromptSubmit", "Stop")
_TIMEOUT_SECONDS = 30
_OURS = re.compile(r"""\bledger(?:\.exe)?["']? +hook\b""")


class HooksFile(ConfigFile):
    """A file with an object `hooks`, which has a list of groups of handlers for each event."""

    def __init__(self, path: Path) -> None:
        super().__init__(path, "hooks")
        self._events: dict[str, Any] = self.config.get("hooks", {})
        if not all(isinstance(self._events.get(event, []), list) for event in _EVENTS):
            raise self.refusal(f"{path} has no list for an event in hooks")

    @property
    def has_ours(self) -> bool:
        return any(
            _without_ours(groups) != groups
            for event, groups in self._events.items()
            if event in _EVENTS
        )

    def text_running(self, command: str | None) -> str | None:
        """No command takes ours out. Gives None if nothing changes."""
        events = dict(self._events)
        ours = {"hooks": [{"type": "command", "command": command, "timeout": _TIMEOUT_SECONDS}]}
        for event in _EVENTS:
            groups = events.get(event, [])
            wanted = [*_without_ours(groups), *([ours] if command else [])]
            if ours in groups and len(groups) == len(wanted):
                continue  # Codex knows a hook that it trusts by its place in the list.
            if wanted:
                events[event] = wanted
            elif groups:
                del events[event]
        if events == self._events:
            return None
        config = {**self.config, "hooks": events}
        if not events:
            del config["hooks"]
        return json.dumps(config, indent=2, ensure_ascii=False) + "\n"


def hook_command(config: Path, tenant: str) -> str:
    """For a shell. It names the MCP entry's file, so that no secret is on a command line.

    It exits with 0 even after a return to a release that has no such command.
    """
    words = [sys.executable, "-P", "-m", "ledger", "hook", "--config", str(config.absolute())]
    if tenant != "default":
        words += ["--tenant", tenant]
    if sys.platform == "win32":  # Both cmd and Git Bash read double quotes.
        line = " ".join(word if re.fullmatch(r"[\w-]+", word) else f'"{word}"' for word in words)
    else:
        line = shlex.join(words)
    return f"{line} || exit 0"


def adopt_entry(config: Path) -> None:
    """Take on the environment in which the assistant starts `ledger mcp`."""
    assistant = reader_of(config)
    entry = ConfigFile(config, assistant.section).entry
    if entry is None or "command" not in entry:
        raise click.ClickException(f"{config} starts no {ENTRY}: run `ledger mcp setup` again")
    if assistant.section == "mcp_servers":  # Codex passes on only the variables that are listed.
        for name in [name for name in os.environ if name.startswith("LEDGER_")]:
            if name not in entry.get("env_vars", ()):
                del os.environ[name]
    for name, value in entry.get("env", {}).items():
        os.environ[name] = re.sub(r"\$\{(\w+)(?::-([^}]*))?\}", _expanded, str(value))


def _expanded(reference: re.Match[str]) -> str:
    return os.environ.get(reference[1], reference[2] or "")


def _without_ours(groups: list[Any]) -> list[Any]:
    kept = []
    for group in groups:
        handlers = group.get("hooks") if isinstance(group, dict) else None
        if not (isinstance(handlers, list) and any(map(_is_ours, handlers))):
            kept.append(group)
        elif others := [handler for handler in handlers if not _is_ours(handler)]:
            kept.append({**group, "hooks": others})
    return kept


def _is_ours(handler: object) -> bool:
    return isinstance(handler, dict) and _OURS.search(str(handler.get("command"))) is not None
