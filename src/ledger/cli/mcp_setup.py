"""The `ledger mcp setup` command."""

import json
import os
import sys
from pathlib import Path
from typing import NamedTuple

import click

from ledger.cli import assistants
from ledger.cli.assistant_files import ENTRY, ConfigFile
from ledger.cli.assistants import Assistant, ServerConfig
from ledger.cli.common import printable, settings, tenant_option
from ledger.cli.hook_setup import HooksFile, hook_command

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
@click.option(
    "--hooks/--no-hooks",
    default=None,
    help="Add or remove the hook that stores each session of Claude Code and Codex.  "
    "[default: as it is]",
)
@click.option("--remove", is_flag=True, help="Take the entry out, and the hook.")
@click.option("--dry-run", is_flag=True, help="Show the entry, and change nothing.")
@tenant_option
def setup(
    client: str | None,
    config: Path | None,
    tools: str | None,
    project: str | None,
    hooks: bool | None,
    remove: bool,
    dry_run: bool,
    tenant: str,
) -> None:
    """Add this server to an assistant's configuration, and keep the rest of it.

    The entry gets LEDGER_HOME, and the LEDGER_URL, LEDGER_API_KEY and the like that are set now.
    """
    env = {name: os.environ[name] for name in _PASSED_ON if os.environ.get(name)}
    env |= {"LEDGER_HOME": str(settings().home)} | ({"LEDGER_PROJECT": project} if project else {})
    chosen = assistants.chosen(client, config)
    hook_plans = _hook_plans(chosen, False if remove else hooks, tenant)
    plans = []
    for path, assistant in chosen.items():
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
        _report(path, text, dry_run)
        for note in notes:
            click.echo(printable(note), err=True)
        if dry_run and new is not None:
            click.echo(json.dumps({ENTRY: _without_secrets(new)}, indent=2))
    for path, hooks_file, text, line in hook_plans:
        if text is not None and not dry_run:
            hooks_file.write(text, has_secret=False)
        _report(path, text, dry_run)
        if dry_run and line is not None:
            click.echo(printable(line))
        elif text and line and path.name == "hooks.json":
            click.echo("Codex runs a hook only once you have trusted it, with /hooks.", err=True)
    if not dry_run:
        click.echo("Restart the assistant for it to take effect.", err=True)


class _HookPlan(NamedTuple):
    """`text` is the file's new text, if it changes. `line` is the command that it then runs."""

    path: Path
    file: HooksFile
    text: str | None
    line: str | None


def _hook_plans(chosen: dict[Path, Assistant], wanted: bool | None, tenant: str) -> list[_HookPlan]:
    """Unless told otherwise, a hook that is there follows its entry, as to another tenant."""
    plans = []
    for config, assistant in chosen.items():
        if (path := assistant.hooks_file(config)) is None:
            continue
        try:
            file = HooksFile(path)
        except click.ClickException:
            if wanted is None:  # It was not asked about, so it must not stop the rest.
                continue
            raise
        if wanted or file.has_ours:
            line = None if wanted is False else hook_command(config, tenant)
            plans.append(_HookPlan(path, file, file.text_running(line), line))
    if wanted and not plans:
        raise click.UsageError(
            "--hooks is for Claude Code and Codex: give --client code or --client codex, or a "
            "project's .mcp.json or .codex/config.toml as --config"
        )
    return plans


def _report(path: Path, new_text: str | None, dry_run: bool) -> None:
    verb = "Unchanged" if new_text is None else "Would change" if dry_run else "Changed"
    click.echo(printable(f"{verb}: {path}"))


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
