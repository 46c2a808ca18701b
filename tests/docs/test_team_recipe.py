"""The team's recipe, with its own commands, on two laptops and a server."""

import json
import os
import subprocess

from tests.docs.pages import ROOT, examples
from tests.docs.test_manual import run_shell
from tests.support.assistant import over_stdio

RECIPE = ROOT / "docs/recipes/coding-assistants.md"


class Laptop:
    """It has Claude Code, which runs the hook and the tools as the setup has written them."""

    def __init__(self, home):
        self.home = home
        (home / ".claude").mkdir(parents=True)
        (home / ".claude.json").write_text("{}")
        folders = {
            "HOME": home,
            "XDG_CONFIG_HOME": home / ".config",
            "LEDGER_HOME": home / "ledger",
        }
        folders |= {"CLAUDE_CONFIG_DIR": "", "CODEX_HOME": ""}
        self.env = {name: str(path) for name, path in folders.items()}

    def run(self, code, **variables):
        return run_shell(f"cd\n{code}", **self.env, **variables)

    def hook(self, event, session, **fields):
        hooks = json.loads((self.home / ".claude/settings.json").read_text())["hooks"]
        [hook] = hooks[event][0]["hooks"]
        sent = {"hook_event_name": event, "session_id": session, "cwd": "/work/shop", **fields}
        done = subprocess.run(
            [hook["command"], *hook["args"]] if "args" in hook else ["sh", "-c", hook["command"]],
            input=json.dumps(sent),
            env=os.environ | self.env,
            capture_output=True,
            text=True,
            check=True,
        )
        reply = json.loads(done.stdout or "{}")
        assert "systemMessage" not in reply
        return reply.get("hookSpecificOutput", {}).get("additionalContext", "")

    def tools(self):
        [entry] = json.loads((self.home / ".claude.json").read_text())["mcpServers"].values()
        arguments = entry["args"][entry["args"].index("mcp") + 1 :]
        return over_stdio(*arguments, **self.env | entry["env"])


def test_two_laptops_join_a_server_and_share_only_what_they_mean_to(installation, tmp_path):
    capture, make_keys, join, load = (example.code for example in examples(RECIPE, "sh"))
    [sharing] = examples(RECIPE, "json")
    ada, ben, ci = (Laptop(tmp_path / name) for name in ("ada", "ben", "ci"))
    habits = {ada: "I run the tests with pytest -x.", ben: "I run the tests inside tmux."}
    for laptop, habit in habits.items():
        laptop.run(capture)
        laptop.hook("UserPromptSubmit", "first", prompt=habit)
        laptop.hook("Stop", "first", last_assistant_message="Noted.")
    (ci.home / "docs").mkdir()
    (ci.home / "docs/releases.md").write_text("# Deploys\nWe deploy on Tuesdays.\n")

    keys = dict(zip((ada, ben, ci), run_shell(make_keys, **installation.env).split(), strict=True))
    with installation.serving() as server:
        for laptop in habits:
            assert "(memory: 2" in laptop.run(join, SERVER=server.url, KEY=keys[laptop])
        ci.run(load, SERVER=server.url, KEY=keys[ci])
        with ada.tools() as assistant:
            assistant("remember", **json.loads(sharing.code))

        question = "How do I run the tests, when do we deploy, and what is the job queue?"
        for laptop, other in ((ada, ben), (ben, ada)):
            start = laptop.hook("SessionStart", "second")
            given = start + laptop.hook("UserPromptSubmit", "second", prompt=question)
            with laptop.tools() as assistant:
                recalled = assistant("recall", query=question)
            for seen in (given, recalled):
                assert habits[laptop] in seen and habits[other] not in seen
                assert "The job queue is PostgreSQL." in seen
                assert "Tuesdays" in seen and "shop/docs/releases.md" in seen
            laptop.run("ledger hook send", LEDGER_URL=server.url, LEDGER_API_KEY=keys[laptop])
        assert "Shared by ada" in start and "shared by ada" in recalled
