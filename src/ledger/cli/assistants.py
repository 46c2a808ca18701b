"""The configuration files of Claude Desktop and Claude Code."""

import json
import os
import shutil
import tempfile
from pathlib import Path
from typing import Any

import click

ENTRY = "ledger"

Config = dict[str, Any]


def claude_code_folder() -> Path | None:
    named = os.environ.get("CLAUDE_CONFIG_DIR")
    return Path(named).expanduser() if named else None


def config_files(client: str | None) -> list[Path]:
    """The named client's. Else those of the clients that are installed, or else of both."""
    import platformdirs

    desktop = platformdirs.user_config_path("Claude", appauthor=False, roaming=True)
    files = {
        "desktop": desktop / "claude_desktop_config.json",
        "code": (claude_code_folder() or Path.home()) / ".claude.json",
    }
    installed = {"desktop": desktop.is_dir(), "code": files["code"].exists()}
    chosen = [client] if client else [name for name in files if installed[name]]
    return [files[name] for name in chosen or files]


def read(path: Path) -> Config:
    """A file that cannot be understood is left for its owner to mend."""
    try:
        config = json.loads(path.read_bytes().strip() or b"{}") if path.exists() else {}
    except (OSError, ValueError) as error:
        raise click.ClickException(f"cannot read {path}, so nothing was changed: {error}") from None
    if not isinstance(config, dict) or not isinstance(config.get("mcpServers", {}), dict):
        raise click.ClickException(f"{path} has no object for mcpServers, so nothing was changed")
    return config


def with_entry(config: Config, entry: Config | None) -> Config:
    """None removes ours. What the user has added to an earlier entry stays."""
    servers = dict(config.get("mcpServers", {}))
    old = servers.get(ENTRY)
    if entry is None:
        servers.pop(ENTRY, None)
    elif isinstance(old, dict) and isinstance(old.get("env", {}), dict):
        servers[ENTRY] = {**old, **entry, "env": {**old.get("env", {}), **entry["env"]}}
    else:
        servers[ENTRY] = entry
    return {**config, "mcpServers": servers} if servers or "mcpServers" in config else config


def write(path: Path, config: Config, *, has_secret: bool) -> None:
    """Whole or not at all. A link is followed, and a secret is for the owner alone."""
    path = path.resolve()
    text = json.dumps(config, indent=2, ensure_ascii=False) + "\n"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            draft = Path(folder, path.name)
            draft.write_text(text, "utf-8", errors="backslashreplace")
            draft.chmod(0o600)
            if path.exists() and not has_secret:
                shutil.copymode(path, draft)
            draft.replace(path)
    except OSError as error:
        raise click.ClickException(f"cannot write {path}: {error.strerror}") from None
