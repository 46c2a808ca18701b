"""The `ledger mcp setup` command."""

import json
import os
import sys
from pathlib import Path

import click

from ledger.cli import assistants
from ledger.cli.assistant_files import ENTRY, ConfigFile
from ledger.cli.assistants import Assistant, ServerConfig
from ledger.cli.common import printable, settings, tenant_option

TOOL_SETS = click.Choice(["memory", "all"])

_SECRETS = (
    "LEDGER_API_KEY",
    "LEDGER_DATABASE_URL",
    "LEDGER_EMBEDDER_API_KEY",
    "LEDGER_EXTRACTOR_API_KEY",
)
# These say which ledger is meant, so an entry has just those that are set now.
_OF_THE_LEDGER = (
    *_SECRETS,
    "LEDGER_HOME",
    "LEDGER_URL",
    "LEDGER_USER",
    "LEDGER_EMBEDDER",
    "LEDGER_EMBEDDER_URL",
    "LEDGER_EXTRACTOR",
    "LEDGER_EXTRACTOR_URL",
    "LEDGER_EXTRACTOR_API_KEY_HEADER",
    "LEDGER_EXTRACTOR_OPTIONS",
)
_PASSED_ON = (*_OF_THE_LEDGER, "LEDGER_PROJECT", "LEDGER_MCP_PREAMBLE", "LEDGER_MCP_SNAPSHOT")


@click.command()
@click.option(
    "--client",
    type=click.Choice(list(assistants.ASSISTANTS)),
    help="`desktop` and `code` are Claude's.  [default: those that are installed]",
)
@click.option(
    "--config",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Another file, such as a project's .mcp.json or .vscode/mcp.json.",
)
@click.option("--tools", type=TOOL_SETS, help="[default: the entry's own, or memory for a new one]")
@click.option("--project", metavar="NAME", help="Sets LEDGER_PROJECT in the entry.")
@click.option("--remove", is_flag=True, help="Take the entry out.")
@click.option("--dry-run", is_flag=True, help="Show the entry, and change nothing.")
@tenant_option
def setup(
    client: str | None,
    config: Path | None,
    tools: str | None,
    project: str | None,
    remove: bool,
    dry_run: bool,
    tenant: str,
) -> None:
    """Add this server to an assistant's configuration, and keep the rest of it.

    The entry gets LEDGER_HOME, and the LEDGER_URL, LEDGER_API_KEY and the like that are set now.
    """
    env = {name: os.environ[name] for name in _PASSED_ON if os.environ.get(name)}
    env |= {"LEDGER_HOME": str(settings().home)} | ({"LEDGER_PROJECT": project} if project else {})
    plans = []
    for path, assistant in assistants.chosen(client, config).items():
        file = ConfigFile(path, assistant.section)
        old = file.entry or {}
        secrets = [name for name in _SECRETS if name in env]
        by_name = secrets if assistant.is_project_file(path) else []
        command = _command(tools or _tools_of(old), tenant)
        new = None if remove else assistant.entry(old, command, _own_env(old) | env, by_name)
        notes = [] if new is None else [*_losses(old, new), *_cautions(path, assistant, secrets)]
        text = None if new == file.entry else file.text_with(new)
        plans.append((path, file, new, text, secrets != by_name, notes))
    for path, file, new, text, has_secret, notes in plans:
        if text is not None and not dry_run:
            file.write(text, has_secret=has_secret)
        verb = "Unchanged" if text is None else "Would change" if dry_run else "Changed"
        click.echo(printable(f"{verb}: {path}"))
        for note in notes:
            click.echo(printable(note), err=True)
        if dry_run and new is not None:
            click.echo(json.dumps({ENTRY: _without_secrets(new)}, indent=2))
    if not dry_run:
        click.echo("Restart the assistant for it to take effect.", err=True)


def _command(tools: str, tenant: str) -> list[str]:
    # -P: an assistant starts us in its project's folder, which may have a `ledger` of its own.
    command = [sys.executable, "-P", "-m", "ledger", "mcp"]
    if tools != "all":
        command += ["--tools", tools]
    if tenant != "default":
        command += ["--tenant", tenant]
    return command


def _tools_of(old: ServerConfig) -> str:
    """People's prompts name the tools that they have."""
    arguments = old.get("args")
    if not isinstance(arguments, list) or "mcp" not in arguments:
        return "memory"
    line = " ".join(map(str, arguments)).replace("=", " ")
    return "memory" if "--tools memory" in line else "all"


def _env_of(entry: ServerConfig) -> dict[str, str]:
    env = entry.get("env")
    return env if isinstance(env, dict) else {}


def _own_env(old: ServerConfig) -> dict[str, str]:
    return {name: value for name, value in _env_of(old).items() if name not in _OF_THE_LEDGER}


def _losses(old: ServerConfig, new: ServerConfig) -> list[str]:
    lost = {*old, *_env_of(old)} - {*new, *_env_of(new), *new.get("env_vars", ())}
    return [f"No longer set: {', '.join(sorted(lost))}."] if lost else []


def _cautions(path: Path, assistant: Assistant, secrets: list[str]) -> list[str]:
    names = ", ".join(secrets)
    if not secrets or assistant.is_user_file(path):
        return []
    if assistant.is_project_file(path):
        return [
            f"This file may be committed, so it only names {names}. Set that for the assistant."
        ]
    return [f"Warning: this file holds {names}, so do not commit or share it."]


def _without_secrets(entry: ServerConfig) -> ServerConfig:
    """A variable that the user added may be a secret too."""
    env = {
        name: value
        if (name in _PASSED_ON and name not in _SECRETS) or str(value).endswith(f"{name}}}")
        else "(hidden)"
        for name, value in entry["env"].items()
    }
    return {**entry, "env": env}
