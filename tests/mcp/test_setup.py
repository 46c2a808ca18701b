import json
import os
import sys
import tomllib

import pytest
from click.testing import CliRunner
from mcp import StdioServerParameters

from ledger.cli.assistants import ASSISTANTS
from ledger.cli.hook_setup import adopt_entry
from ledger.cli.main import ledger
from tests.support.assistant import connected

SERVER = {"LEDGER_URL": "http://127.0.0.1:1", "LEDGER_API_KEY": "hunter2"}
USER_FILES = {
    "code": (".claude.json", "mcpServers"),
    "cursor": (".cursor/mcp.json", "mcpServers"),
    "vscode": (".config/Code/User/mcp.json", "servers"),
    "codex": (".codex/config.toml", "mcp_servers"),
    "desktop": (".config/Claude/claude_desktop_config.json", "mcpServers"),
}


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    for name in ("XDG_CONFIG_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "LOCALAPPDATA"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("LEDGER_HOME", str(tmp_path / "żółw"))
    return tmp_path


def setup(*arguments, exits=0, **env):
    command = ["mcp", "setup", *map(str, arguments)]
    result = CliRunner().invoke(ledger, command, env=env, catch_exceptions=False)
    assert result.exit_code == exits, result.output
    return result.output


def save(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


def entry_in(path, section="mcpServers"):
    parse = tomllib.loads if path.suffix == ".toml" else json.loads
    return parse(path.read_text("utf-8-sig"))[section]["ledger"]


def test_an_entry_starts_and_the_rest_is_kept(home):
    old = {"theme": "żółty", "mcpServers": {"other": {"command": "x"}}}
    real, config = save(home / "dotfile.json", "\ufeff" + json.dumps(old)), home / ".claude.json"
    config.symlink_to(real)
    assert "Would change" in setup("--dry-run")
    assert setup("--project", "hive").count("Changed") == 1
    assert "Unchanged" in setup()
    entry = entry_in(real)
    assert entry["command"] == sys.executable and config.is_symlink()
    (home / "ledger.py").write_text("raise SystemExit('the project has its own')")
    env = {**entry["env"], "PYTHONPATH": ":".join(filter(None, sys.path))}
    server = StdioServerParameters(command=entry["command"], args=entry["args"], env=env, cwd=home)
    with connected(server) as say:
        assert "[hive]" in say("remember", text="The frames are cedar.")
    setup("--remove")
    assert json.loads(real.read_bytes()) == old


@pytest.mark.parametrize("client", USER_FILES)
def test_each_client_gets_its_own_file_and_a_key_is_kept_private(home, client):
    name, section = USER_FILES[client]
    assert "hunter2" not in setup("--client", client, "--dry-run", **SERVER)
    setup("--client", client, **SERVER)
    entry = entry_in(home / name, section)
    assert entry["args"][-3:] == ["mcp", "--tools", "memory"]
    assert entry.get("type") == (None if client in ("desktop", "codex") else "stdio")
    assert entry["env"]["LEDGER_API_KEY"] == "hunter2"
    assert (home / name).stat().st_mode & 0o777 == 0o600
    assert setup(**SERVER).splitlines()[0] == f"Unchanged: {home / name}"
    setup("--remove")
    assert "ledger" not in (home / name).read_text()


def test_desktop_from_the_store_has_its_own_folder_and_hides_no_earlier_file(home):
    package = home / "Local/Packages/Claude_pzs8sxrjxfjjc"
    own = package / "LocalCache/Roaming/Claude/claude_desktop_config.json"
    package.mkdir(parents=True)
    earlier = save(home / USER_FILES["desktop"][0], "{}")
    setup(LOCALAPPDATA=str(home / "Local"))
    assert entry_in(earlier) and not own.exists()
    earlier.unlink()
    setup(LOCALAPPDATA=str(home / "Local"))
    assert entry_in(own) and not earlier.exists()


def test_an_http_entry_is_replaced_whole(home):
    old = {"type": "http", "url": "https://a.example/mcp", "headers": {"Authorization": "Bearer k"}}
    config = save(home / ".claude.json", json.dumps({"mcpServers": {"ledger": old}}))
    setup()
    assert set(entry_in(config)) == {"type", "command", "args", "env"}
    assert entry_in(config)["type"] == "stdio"


def test_a_second_run_leaves_the_old_server_and_the_dry_run_shows_what_is_written(home):
    old = {
        "command": "python",
        "args": ["-m", "ledger", "mcp"],
        "timeout": 9,
        "env": {**SERVER, "HTTPS_PROXY": "http://ada:hunter3@proxy"},
    }
    config = save(home / ".claude.json", json.dumps({"mcpServers": {"ledger": old}}))
    preview = setup("--dry-run")
    assert "No longer set: LEDGER_API_KEY, LEDGER_URL" in setup()
    entry = entry_in(config)
    assert not set(SERVER) & set(entry["env"]) and entry["timeout"] == 9
    assert entry["env"]["HTTPS_PROXY"] == old["env"]["HTTPS_PROXY"]
    shown = {**entry, "env": {**entry["env"], "HTTPS_PROXY": "(hidden)"}}
    assert json.loads(preview[preview.index("{") :]) == {"ledger": shown}


def test_an_earlier_entry_keeps_its_tools_until_others_are_named(home):
    old = {"command": "python", "args": ["-P", "-m", "ledger", "mcp"]}
    config = save(home / ".claude.json", json.dumps({"mcpServers": {"ledger": old}}))
    setup()
    assert entry_in(config)["args"] == old["args"]
    setup("--tools", "memory")
    assert "Unchanged" in setup() and entry_in(config)["args"][-2:] == ["--tools", "memory"]


@pytest.mark.parametrize(
    ("name", "section", "reference"),
    [
        (".mcp.json", "mcpServers", "${LEDGER_API_KEY}"),
        (".cursor/mcp.json", "mcpServers", "${env:LEDGER_API_KEY}"),
        (".vscode/mcp.json", "servers", "${env:LEDGER_API_KEY}"),
        (".codex/config.toml", "mcp_servers", None),
    ],
)
def test_a_projects_file_names_a_secret_and_does_not_hold_it(home, name, section, reference):
    config = home / "project" / name
    said = setup("--config", config, **SERVER)
    assert "may be committed" in said and "LEDGER_API_KEY" in said
    entry = entry_in(config, section)
    assert "hunter2" not in config.read_text() and entry["env"].get("LEDGER_API_KEY") == reference
    assert entry.get("env_vars") == (None if reference else ["LEDGER_API_KEY"])


def test_a_key_in_a_file_of_unknown_use_comes_with_a_warning(home):
    assert "do not commit" in setup("--config", home / "other.json", **SERVER)


@pytest.mark.parametrize(
    "text",
    [
        '// mine\n{\n  "servers": { // "ledger": {}\n    "a": {"url": "http://a/*b*/,}"},\n  },\n}',
        '{"inputs": [], /* mine */}',
        '\ufeff{\r\n"servers": {"a": {}, "ledger": {"url": "x"} /* mine */, "b": {}}}',
        "// mine\n",
    ],
)
def test_comments_in_vs_codes_file_are_kept(home, text):
    config = save(home / USER_FILES["vscode"][0], text)
    assert "Changed" in setup() and "Unchanged" in setup()
    assert '"--tools"' in config.read_text() and config.read_text().count("mine") == 1
    setup("--remove")
    assert "--tools" not in config.read_text() and "mine" in config.read_text()
    assert "Unchanged" in setup("--remove")


def test_codexs_file_keeps_its_comments_and_what_was_added_to_the_entry(home):
    before = '# mine\r\nmodel = "m"\r\n\r\n'
    ours = '[mcp_servers."ledger"]\r\nurl = "x"\r\nbearer_token_env_var = "K"\r\nenabled = true\r\n'
    ours += '[mcp_servers.ledger.tools.forget]\r\napproval_mode = "prompt"\r\n'
    after = '# on the other\r\n[mcp_servers.ledger2]\r\ncommand = "x" # mine\r\n'
    config = save(home / "codex/config.toml", before + ours + after)
    setup("--project", 'a "b" 🐝', CODEX_HOME=str(config.parent))
    entry = entry_in(config, "mcp_servers")
    assert set(entry) == {"command", "args", "env", "enabled", "tools"}
    assert entry["env"]["LEDGER_PROJECT"] == 'a "b" 🐝'
    setup("--remove", CODEX_HOME=str(config.parent))
    assert config.read_bytes().decode().rstrip() == (before + after).rstrip()


@pytest.mark.parametrize(
    "text",
    [
        'mcp_servers = { ledger = { url = "x" }, other = { url = "y" } }',
        'mcp_servers.ledger.url = "x"\nmcp_servers.other.url = "y"',
        '[mcp_servers]\nother = { url = "y" }\nledger = { url = "x" }',
        '[mcp_servers.other]\nurl = "y"\n[tui]\nnote = """\n[mcp_servers.ledger]\n"""',
        '[mcp_servers.ledger]\nurl = "x"\n[tui]\n[mcp_servers.other]\nurl = "y"\n'
        '[mcp_servers.ledger.env]\nA = "b"',
    ],
)
def test_codexs_entry_is_changed_in_any_form_of_toml(home, text):
    config = save(home / "a.toml", text)
    setup("--config", config)
    assert "command" in entry_in(config, "mcp_servers")
    setup("--config", config, "--remove")
    others = {"mcp_servers": {"other": {"url": "y"}}}
    assert tomllib.loads(config.read_text()) == tomllib.loads(text) | others


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.json", '{"mcpServers": {},}', "line 1"),
        ("a.json", '{"mcpServers": []}', "mcpServers"),
        ("a.toml", "model =", "cannot read"),
        ("a.toml", "mcp_servers = 1", "mcp_servers"),
    ],
)
def test_a_file_that_cannot_be_changed_safely_is_left_alone(home, name, text, cause):
    config = save(home / name, text)
    assert cause in setup("--config", config, exits=1) and config.read_text() == text


@pytest.mark.parametrize(
    ("client", "name"), [("code", ".claude/settings.json"), ("codex", ".codex/hooks.json")]
)
def test_hooks_are_added_beside_the_users_own_and_taken_out_again(home, client, name):
    own = {"hooks": [{"type": "command", "command": "say done"}]}
    old = {"model": "żółw", "hooks": {"Stop": [own], "PreToolUse": []}}
    file = save(home / name, json.dumps(old))
    setup("--client", client), setup("--client", client, "--hooks", "--dry-run")
    assert json.loads(file.read_bytes()) == old
    for removal in "--no-hooks", "--remove":
        setup("--client", client, "--hooks", **SERVER)
        assert "Changed" not in setup("--client", client, **SERVER)
        hooks = json.loads(file.read_bytes())["hooks"]
        assert hooks["Stop"] == [own, *hooks["SessionStart"]] and "hunter2" not in file.read_text()
        assert hooks["UserPromptSubmit"] == hooks["SessionStart"]
        setup("--client", client, removal)
        assert json.loads(file.read_bytes()) == old


def test_hooks_that_cannot_be_added_change_nothing(home):
    assert "Claude Code and Codex" in setup("--client", "cursor", "--hooks", exits=2)
    save(home / ".claude/settings.json", '{"hooks": {"Stop": {}}}')
    assert "nothing was changed" in setup("--client", "code", "--hooks", exits=1)
    assert not (home / ".claude.json").exists() and not (home / ".cursor").exists()
    setup("--client", "code")


@pytest.mark.parametrize(
    ("config", "hooks"),
    [(".mcp.json", ".claude/settings.local.json"), (".codex/config.toml", ".codex/hooks.json")],
)
def test_a_projects_hook_has_the_settings_of_its_entry(home, monkeypatch, config, hooks):
    setup("--config", home / "shop" / config, "--hooks", "--project", "shop", **SERVER)
    assert str(home / "shop" / config) in (home / "shop" / hooks).read_text()
    monkeypatch.setattr(os, "environ", {"LEDGER_API_KEY": "of the shell", "LEDGER_URL": "other"})
    adopt_entry(home / "shop" / config)
    assert (
        os.environ.items()
        >= {
            **SERVER,
            "LEDGER_API_KEY": "of the shell",
            "LEDGER_HOME": str(home / "żółw"),
            "LEDGER_PROJECT": "shop",
        }.items()
    )


@pytest.mark.parametrize("client", ["desktop", "vscode"])
def test_on_macos_xdg_config_home_does_not_move_an_apps_folder(home, monkeypatch, client):
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(home / ".config"))
    name = USER_FILES[client][0].replace(".config", "Library/Application Support")
    assert ASSISTANTS[client].user_file() == home / name
