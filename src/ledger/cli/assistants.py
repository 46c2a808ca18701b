"""Where each assistant keeps its MCP servers, and what an entry looks like there."""

import os
import sys
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ServerConfig = dict[str, Any]

_HOW_IT_CONNECTS = (
    *("type", "command", "args", "env", "env_vars", "url", "headers", "headersHelper"),
    *("http_headers", "env_http_headers", "bearer_token", "bearer_token_env_var"),
    *("auth", "oauth", "oauth_resource", "scopes"),
)


@dataclass(frozen=True)
class Assistant:
    """Where and how one assistant keeps its MCP servers.

    `reference` is how an entry names a variable of the assistant's own environment.
    `user_hooks` and `project_hooks` are its files of hooks, if it has any that we can use.
    """

    user_file: Callable[[], Path]
    project_file: str | None = None
    section: str = "mcpServers"
    has_type: bool = True
    reference: str | None = None
    user_hooks: Callable[[], Path] | None = None
    project_hooks: str | None = None

    def is_installed(self) -> bool:
        file = self.user_file()
        if file.parent == Path.home():
            return file.exists()
        return file.parent.is_dir() or any(map(file.is_relative_to, _store_packages()))

    def is_user_file(self, path: Path) -> bool:
        return path.resolve() == self.user_file().resolve()

    def is_project_file(self, path: Path) -> bool:
        has_the_name = self.project_file is not None and path.absolute().match(self.project_file)
        return has_the_name and not self.is_user_file(path)

    def hooks_file(self, path: Path) -> Path | None:
        """The one that goes with this file of MCP servers."""
        if self.user_hooks and self.is_user_file(path):
            return self.user_hooks()
        if self.project_hooks and self.is_project_file(path):
            return path.parent / self.project_hooks
        return None

    def entry(
        self,
        old: ServerConfig,
        command: list[str],
        env: Mapping[str, str],
        by_name: Collection[str],
    ) -> ServerConfig:
        """What the user added to `old` stays. The variables `by_name` are given no value."""
        entry: ServerConfig = {"type": "stdio"} if self.has_type else {}
        values = {name: value for name, value in env.items() if name not in by_name}
        entry |= {"command": command[0], "args": command[1:], "env": values}
        if self.reference:
            values |= {name: self.reference % name for name in by_name}
        elif passed_on := [*old.get("env_vars", ()), *by_name]:
            entry["env_vars"] = [one for n, one in enumerate(passed_on) if one not in passed_on[:n]]
        return entry | {key: value for key, value in old.items() if key not in _HOW_IT_CONNECTS}


def claude_code_folder() -> Path:
    return _folder_in("CLAUDE_CONFIG_DIR") or Path.home() / ".claude"


def _codex_folder() -> Path:
    return _folder_in("CODEX_HOME") or Path.home() / ".codex"


def _folder_in(variable: str) -> Path | None:
    named = os.environ.get(variable)
    return Path(named).expanduser() if named else None


def _settings_of(app: str) -> Path:
    import platformdirs

    if sys.platform == "darwin":  # There platformdirs obeys XDG_CONFIG_HOME, and these apps do not.
        return Path.home() / "Library/Application Support" / app
    return platformdirs.user_config_path(app, appauthor=False, roaming=True)


def _store_packages() -> list[Path]:
    local = _folder_in("LOCALAPPDATA")
    return sorted(local.glob("Packages/Claude_*")) if local else []


def _desktop_file() -> Path:
    """The Microsoft Store's app reads its package's file, and the usual one if that is absent."""
    folders = [one / "LocalCache/Roaming/Claude" for one in _store_packages()]
    files = [one / "claude_desktop_config.json" for one in (*folders, _settings_of("Claude"))]
    return next(filter(Path.exists, files), files[0])


ASSISTANTS = {
    "desktop": Assistant(_desktop_file, has_type=False),
    "code": Assistant(
        lambda: (_folder_in("CLAUDE_CONFIG_DIR") or Path.home()) / ".claude.json",
        ".mcp.json",
        reference="${%s}",
        user_hooks=lambda: claude_code_folder() / "settings.json",
        project_hooks=".claude/settings.local.json",
    ),
    "cursor": Assistant(
        lambda: Path.home() / ".cursor/mcp.json", ".cursor/mcp.json", reference="${env:%s}"
    ),
    "vscode": Assistant(
        lambda: _settings_of("Code") / "User/mcp.json",
        ".vscode/mcp.json",
        section="servers",
        reference="${env:%s}",
    ),
    "codex": Assistant(
        lambda: _codex_folder() / "config.toml",
        ".codex/config.toml",
        section="mcp_servers",
        has_type=False,
        user_hooks=lambda: _codex_folder() / "hooks.json",
        project_hooks="hooks.json",
    ),
}


def chosen(client: str | None, config: Path | None) -> dict[Path, Assistant]:
    """The named file or client. Else the installed ones, or else Claude's two."""
    if config:
        return {config: ASSISTANTS[client] if client else reader_of(config)}
    installed = [name for name, one in ASSISTANTS.items() if one.is_installed()]
    names = [client] if client else installed or ["desktop", "code"]
    return {ASSISTANTS[name].user_file(): ASSISTANTS[name] for name in names}


def reader_of(path: Path) -> Assistant:
    for one in ASSISTANTS.values():
        if one.is_user_file(path) or one.is_project_file(path):
            return one
    return ASSISTANTS["codex" if path.suffix == ".toml" else "desktop"]
