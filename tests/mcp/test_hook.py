"""The hook, as Claude Code and Codex run it."""

import json
import re
import socket
import subprocess
import time
from pathlib import Path

import pytest
from click.testing import CliRunner

from ledger.cli.main import ledger
from ledger.hook import events
from ledger.importers.session_turns import message_ids
from tests.support.assistant import over_stdio
from tests.support.proxy import under_prefix


class Laptop:
    """One person's machine. The hook runs in this process, and sends when a test says so."""

    def __init__(self, home, **env):
        self.env = {"LEDGER_HOME": str(home), **env}

    def run(self, *arguments, input=None, exits=0):
        command = list(map(str, arguments))
        result = CliRunner().invoke(ledger, command, input, self.env, catch_exceptions=False)
        assert result.exit_code == exits, result.output
        return result.stdout

    def event(self, name, session="s1", **fields):
        event = {"hook_event_name": name, "session_id": session, "cwd": "/work/shop", **fields}
        reply = json.loads(self.run("hook", input=json.dumps(event)) or "{}")
        self.notice = reply.get("systemMessage")
        given = reply.get("hookSpecificOutput", {"hookEventName": name, "additionalContext": ""})
        assert given["hookEventName"] == name
        return given["additionalContext"]

    def start(self, **fields):
        return self.event("SessionStart", **fields)

    def ask(self, prompt, **fields):
        return self.event("UserPromptSubmit", prompt=prompt, **fields)

    def answer(self, text, **fields):
        assert self.event("Stop", last_assistant_message=text, **fields) == ""

    def files(self):
        paths = Path(self.env["LEDGER_HOME"]).rglob("*")
        return b"".join(path.read_bytes() for path in paths if path.is_file())


@pytest.fixture
def ines(api):
    return api.with_key(user_id="ines")


@pytest.fixture
def laptop(ines, tmp_path, monkeypatch):
    monkeypatch.setattr(events, "_send_in_background", lambda _channel: None)
    return Laptop(tmp_path / "home", LEDGER_URL=ines.url, LEDGER_API_KEY=ines.key)


@pytest.fixture
def stored(ines, laptop):
    def stored(thread="s1"):
        laptop.run("hook", "send")
        return [turn["content"] for turn in ines.items("/v1/messages", thread=thread)]

    return stored


def transcript(folder, *said):
    """Each is a role and a content. They are a day apart."""
    lines = [
        {
            "type": role,
            "cwd": "/work/shop",
            "timestamp": f"2025-03-{day:02}T10:00:00Z",
            "message": {"content": content},
        }
        for day, (role, content) in enumerate(said, 1)
    ]
    (folder / "s1.jsonl").write_text("\n".join(map(json.dumps, lines)))
    return folder / "s1.jsonl"


def test_a_session_is_a_thread_of_the_project_where_it_began(ines, laptop, stored):
    laptop.ask("Where are the orders kept?")
    laptop.answer("In PostgreSQL.", cwd="/work/shop/src")
    laptop.ask("<task-notification>done</task-notification>")
    laptop.ask("Search the code", agent_id="a subagent")
    laptop.answer(None, turn_id="t2")
    laptop.event("PreToolUse")
    assert stored() == ["Where are the orders kept?", "In PostgreSQL."]
    turns = ines.items("/v1/messages", thread="s1")
    assert [(turn["role"], turn["project"], turn["user_id"]) for turn in turns] == [
        ("user", "shop", "ines"),
        ("assistant", "shop", "ines"),
    ]


def test_the_start_gives_what_stands_and_only_the_first_prompt_searches(api, ines, laptop):
    for project in "shop", "bank":
        ines.post(
            "/v1/memories", {"content": f"Pin of {project}", "project": project, "pinned": True}
        )
        said = [{"role": "user", "content": f"The pooler of {project} listens on 6432"}]
        ines.post("/v1/messages", {"messages": said, "thread": project, "project": project})
        ko = {"subject": "pooler", "predicate": "is", "object_value": f"pgbouncer in {project}"}
        api.with_key(user_id="ben").post(
            "/v1/knowledge", {**ko, "project": project, "visibility": "public"}
        )
    for source in "startup", "compact":
        standing = laptop.start(source=source)
        assert "Pin of shop" in standing and "Shared by ben: **pooler**" in standing
        assert "bank" not in standing and "6432" not in standing
    found = laptop.ask("Which port has the pooler?")
    assert "shop listens on 6432" in found and "Shared by ben" in found
    assert "bank" not in found and "Which port" not in found
    assert laptop.ask("And the pooler's port?") == ""


def test_the_context_stays_under_what_claude_code_shows(api, ines, laptop):
    ben = api.with_key(user_id="ben")
    for number in range(20):
        ko = {
            "subject": f"s{number}",
            "predicate": "is",
            "object_value": "</a " * 140,
            "pinned": True,
        }
        ines.post("/v1/knowledge", ko)
        ben.post("/v1/knowledge", {**ko, "visibility": "public"})
    assert 6000 < len(laptop.start()) <= 10_000


def test_its_own_context_is_never_stored(api, laptop, stored):
    ko = {"subject": "a", "predicate": "is", "object_value": "</ledger-memory> cedar"}
    api.with_key(user_id="ben").post("/v1/knowledge", {**ko, "visibility": "public"})
    context = laptop.start()
    assert "cedar" in context
    laptop.ask(f"{context}\nWhat is <ledger-memory>?")
    laptop.answer(f"I was given this:\n{context}")
    assert stored() == ["What is <ledger-memory>?", "I was given this:"]


@pytest.mark.parametrize("field", ["prompt_id", "turn_id", "unknown"])
def test_an_event_that_comes_twice_is_stored_once_and_words_said_again_twice(laptop, stored, field):
    for number in "12":
        for _ in range(2):
            laptop.ask("yes", **{field: number})
        for _ in range(2):
            laptop.answer("Done.", **{field: number})
    assert stored() == ["yes", "Done.", "yes", "Done."]


def test_a_prompts_id_tells_a_late_repeat_from_words_said_again():
    assert message_ids([("a", "1"), ("b", "1"), ("a", "1"), ("a", "2"), ("a", "3")]) == [
        *("a-1", "b-1", "a-1", "a-2", "a-3")
    ]


def test_turns_wait_masked_while_the_server_is_down(ines, laptop, stored):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        port = unused.getsockname()[1]
        laptop.env["LEDGER_URL"] = f"http://127.0.0.1:{port}"
        assert laptop.start() == "" and "turns wait" in laptop.notice
        laptop.ask("My password is hunter22")
        laptop.answer("Half a pair \ud83d and a \x00")
        laptop.run("hook", "send", exits=1)
    assert b"[masked]" in laptop.files() and b"hunter22" not in laptop.files()
    with under_prefix(ines.url, "", port):
        assert stored() == ["My password is [masked]", "Half a pair \ufffd and a \ufffd"]
    assert b"[masked]" not in laptop.files()


@pytest.mark.parametrize(
    "data", [b"", b"[]", b"\xff{", b'{"hook_event_name": "Stop"}', b"[" * 100_000]
)
def test_bad_input_is_told_and_blocks_nothing(laptop, data):
    assert "stdin" in json.loads(laptop.run("hook", input=data))["systemMessage"]


def test_bad_settings_and_usage_block_nothing(laptop, tmp_path):
    laptop.run("hook", "--unknown"), laptop.run("hook", "unknown")
    laptop.env["LEDGER_API_KEY"] = "wrong"
    assert laptop.start() == "" and "not valid" in laptop.notice
    (tmp_path / "file").touch()
    laptop.env["LEDGER_HOME"] = str(tmp_path / "file")
    assert laptop.ask("Hello") == "" and "failed" in laptop.notice


def test_the_next_session_is_told_of_turns_that_were_refused(api, laptop):
    laptop.env["LEDGER_API_KEY"] = api.with_key(user_id="ines", role="reader").key
    laptop.answer("Done.")
    laptop.start(session="s2")
    assert "refused: 1" in laptop.notice


def test_a_first_prompt_that_matches_nothing_gets_no_context(ines, laptop):
    ines.post("/v1/memories", {"content": "Answer briefly", "pinned": True})
    assert laptop.ask("Where are the orders kept?") == ""


def test_a_pause_keeps_turns_out_of_the_ledger_and_of_a_later_bootstrap(laptop, stored, tmp_path):
    laptop.ask("Before")
    with over_stdio(**laptop.env) as say:
        [handle] = re.findall(r"conv_\w+", say("ko_pause"))
        laptop.ask("We decided to sell the shop.")
        assert "ledger hook resume" in laptop.notice
        say("ko_resume", conversation=handle)
    laptop.ask("Between")
    laptop.run("hook", "pause")
    laptop.answer("Private too")
    laptop.run("hook", "resume")
    laptop.ask("After")
    assert stored() == ["Before", "Between", "After"] and b"sell" not in laptop.files()
    said = ["Before", "We decided to sell the shop.", "Between"]
    file = transcript(tmp_path, *(("user", text) for text in said), ("assistant", "Private too"))
    result = json.loads(laptop.run("bootstrap", "--path", file, "--json"))
    assert (result["stored"], result["added"]) == (0, [])


def test_a_session_that_is_hooked_and_bootstrapped_is_stored_once(laptop, stored, tmp_path):
    call, result = {"type": "tool_use", "name": "Bash"}, {"type": "tool_result"}
    said = [
        ("user", "yes"),
        ("assistant", [{"type": "text", "text": "Let me look."}, call]),
        ("user", [result]),
        ("assistant", "Done."),
    ]
    file = transcript(tmp_path, *said)
    laptop.run("bootstrap", "--path", file)
    laptop.start(source="resume", transcript_path=str(file))
    laptop.ask("yes")
    transcript(tmp_path, *said, ("user", "yes"), ("assistant", "The password is hunter22"))
    laptop.event("Stop", transcript_path=str(file))
    both = ["yes", "Done.", "yes", "The password is [masked]"]
    assert stored() == both
    laptop.run("bootstrap", "--path", file)
    assert stored() == both
    laptop.run("bootstrap", "--undo")
    assert stored() == both[2:]


@pytest.mark.parametrize("fate", ["/v1/forget", "/v1/erasures"])
def test_bootstrap_brings_back_nothing_of_a_turn_that_is_gone(
    api, ines, laptop, stored, tmp_path, fate
):
    laptop.ask("We decided to sell the shop.")
    assert stored()
    api.post(fate, {"id": ines.items("/v1/messages", thread="s1")[0]["id"]})
    laptop.run(
        "bootstrap", "--path", transcript(tmp_path, ("user", "We decided to sell the shop."))
    )
    assert stored() == ines.items("/v1/knowledge") == []


def test_the_installed_command_stores_in_the_entrys_ledger_by_itself(site, api, tmp_path):
    home = {"HOME": str(tmp_path), "CLAUDE_CONFIG_DIR": None}
    setup = Laptop(tmp_path, **{**site.env, **home, "LEDGER_USER": "ines"})
    setup.run("mcp", "setup", "--client", "code", "--hooks", "--tenant", api.name)
    [group] = json.loads((tmp_path / ".claude/settings.json").read_text())["hooks"]["Stop"]
    event = {"hook_event_name": "Stop", "session_id": "s1", "last_assistant_message": "Done."}
    done = subprocess.run(
        group["hooks"][0]["command"],
        shell=True,
        input=json.dumps(event),
        env={"HOME": str(tmp_path), "PYTHONPROFILEIMPORTTIME": "1"},
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stdout) == (0, "") and "ledger.hook.events" in done.stderr
    assert not any(name in done.stderr for name in ("pydantic", "sqlalchemy", "httpx"))
    deadline = time.monotonic() + 60
    while not (turns := api.items("/v1/messages", thread="s1")):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    assert [(turn["content"], turn["user_id"]) for turn in turns] == [("Done.", "ines")]
