import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from ledger.mcp.protocol import TOOLS
from ops.postgres import free_port
from tests.cases import MARKER, SUBJECT, USER, World
from tests.cases.knowledge import FRIEND, KEY
from tests.support.assistant import handle_in, over_http, over_stdio

TEXT = "Żaneta любит чай"
BOUNDS = {"valid_from": "2024-03-01", "valid_to": "2024-06-01T12:00:00+02:00"}

CASES = {
    "ko_set_context": lambda _ids: {"cwd": "/somewhere/else"},
    "ko_read": lambda _ids: {**KEY, "project": MARKER},
    "ko_search": lambda _ids: {"query": "cedar frames"},
    "recall": lambda _ids: {"query": "cedar frames"},
    "ko_list": lambda _ids: {},
    "ko_context": lambda _ids: {},
    "ko_stats": lambda _ids: {},
    "ko_status": lambda _ids: {},
    "ko_session_summary": lambda _ids: {},
    "ko_working_memory": lambda _ids: {},
    "ko_todos": lambda _ids: {},
    "ledger_history": lambda ids: {"id": ids["ko"]},
    "ledger_as_of": lambda _ids: {"subject": SUBJECT},
    "ko_share": lambda ids: {"recipient": FRIEND, "ko_hashes": [ids["ko_hash"]]},
    "ko_unshare": lambda _ids: {"recipient": FRIEND},
    "ko_update": lambda _ids: {**KEY, "project": MARKER, "pinned": False},
    "ko_set_visibility": lambda ids: {"ko_id": ids["ko"], "visibility": "public"},
    "ko_delete": lambda _ids: {**KEY, "project": MARKER},
    "ko_write": lambda _ids: {**KEY, "project": MARKER, "object_value": "pine"},
    "ledger_assert": lambda _ids: {"subject": SUBJECT, "predicate": "role", "value": "chair"},
    "ledger_signal": lambda _ids: {"type": "gratitude", "content": "thanks"},
    "ledger_decision": lambda ids: {
        "question": "q",
        "choice": 1,
        "confidence": 0.5,
        "evidence": [ids["belief"]],
    },
    "ledger_outcome": lambda ids: {"decision_id": ids["decision"], "correct": False},
    "ko_pause": lambda _ids: {},
    "ko_resume": lambda _ids: {},
}


@pytest.fixture
def ines(api):
    return api.with_key(user_id="ines")


@pytest.fixture
def say(ines):
    with over_http(ines) as assistant:
        yield assistant


@pytest.mark.parametrize("way", ["http", "stdio", "stdio to a server"])
def test_the_official_client_drives_every_tool(site, api, ines, tmp_path, way):
    odo = api.with_key(user_id="odo")
    user = {"LEDGER_USER": "ines", "PYTHONIOENCODING": "cp1252"}
    server = {"LEDGER_URL": api.url, "LEDGER_API_KEY": api.key, "LEDGER_HOME": tmp_path}
    with {
        "http": lambda: over_http(ines),
        "stdio": lambda: over_stdio("--tenant", api.name, **user, **site.env),
        "stdio to a server": lambda: over_stdio(mode="legacy", **user, **server),
    }[way]() as say:
        assert say.instructions.startswith("Capture is paused")
        begun = say("ko_set_context", cwd="C:\\work\\hive\\", goal="frames")
        chat = handle_in(begun)
        assert "active" in begun
        assert say("ko_write", **KEY, object_value="007", tags='["hive"]').startswith("Stored")
        first = say.json("ko_read", **KEY)
        assert (first["object_value"], first["tags"], first["project"]) == ("007", ["hive"], "hive")
        assert (first["user_id"], first["signed_by"] is None) == ("ines", way == "http")
        assert say("ko_write", **KEY, object_value=TEXT).startswith("Replaced")
        say("ko_update", **KEY, pinned=True)
        ko = say.json("ko_read", **KEY)
        assert (ko["object_value"], ko["pinned"]) == (TEXT, True)
        assert TEXT in say("ko_search", query="чай", limit=10.0) and TEXT in say("ko_list")
        assert f"## Pinned\n- **hive** (decided as) [hive]: {TEXT}" in say("ko_context")
        assert "Projects: hive (1)" in say("ko_stats")
        assert "Written: 1 (1 insight)" in say("ko_session_summary")

        say("ko_share", recipient="odo", ko_hashes=[ko["hash"]])
        assert odo.get("/v1/knowledge/lookup", **KEY)["access"] == "shared"
        say("ko_unshare", recipient="odo")
        odo.get("/v1/knowledge/lookup", 404, **KEY)
        say("ko_set_visibility", ko_id=ko["id"], visibility="public")
        assert odo.get("/v1/knowledge/lookup", **KEY)["access"] == "public"

        assert len(say.json("ledger_history", id=ko["id"])["items"]) == 5
        [then] = say.json("ledger_as_of", as_of=first["recorded_at"])["items"]
        assert then["value"] == "007"
        belief = say.json("ledger_assert", subject="desk", predicate="is", value="007", **BOUNDS)
        by_http = ines.believe("desk", "is", "007", project="hive", **BOUNDS)
        assert by_http == {**belief, "reinforcements": 1}
        signal = say.json("ledger_signal", type="concern", content="mites")
        assert ines.get("/v1/signals")["signals"][0]["id"] == signal["id"]
        asked = {"question": "swarm?", "choice": "no", "confidence": 0.8, "evidence": [ko["id"]]}
        decision = say.json("ledger_decision", **asked)
        assert say.json("ledger_outcome", decision_id=decision["id"], actual="no")["counted"]
        assert ines.get("/v1/calibration")["count"] == 1

        say("ko_working_memory", action="set", key="step", value="007")
        assert say("ko_working_memory", action="get", key="step") == "007"
        say("ko_todos", action="add", text="order wax")
        assert "[x] #1" in say("ko_todos", action="complete", id=1)
        assert say("ko_todos") == "No to-dos." and "order wax" in say("ko_todos", status="done")
        assert "subject: longer than" in say.refused("ko_read", subject="x" * 600, predicate="is")
        assert "paused (explicit: health)" in say("ko_pause", reason="health", **chat)
        assert say("ko_status", **chat).startswith("Capture is paused (explicit: health)")
        assert TEXT in say("recall", query="чай")
        say("ko_resume", **chat)
        say("ko_delete", **KEY, **chat)
        assert "not found" in say.refused("ko_read", **KEY, **chat)

        listed = say.tools()
        assert say.called == {tool.name for tool in listed} == set(TOOLS)
        assert all(
            tool.description and tool.annotations.read_only_hint is not None for tool in listed
        )


def test_a_schema_gives_each_argument_one_plain_type():
    schema = TOOLS["ko_write"].schema
    assert schema["required"] == ["subject", "predicate", "object_value"]
    assert schema["properties"]["confidence"] == {"type": "number", "minimum": 0, "maximum": 1}
    assert "anyOf" not in repr([tool.schema for tool in TOOLS.values()])


def test_every_tool_has_an_isolation_case():
    assert sorted(CASES) == sorted(TOOLS)


def told(result):
    return [re.sub(r"conv_\w+", "", block.text) for block in result.content]


def test_a_stranger_gets_what_an_empty_ledger_would_give(site, api):
    world, empty = World(api), site.tenant()
    bindings = [{"user_id": "odo"}, {"user_id": USER, "agent_id": "rival"}, {"role": "admin"}]
    pairs = [(api.with_key(**one), empty.with_key(**one)) for one in bindings]
    pairs.append((site.tenant().with_key(user_id=USER), site.tenant().with_key(user_id=USER)))
    with over_http(world.ines) as ines:
        chat = handle_in(ines("ko_set_context", project=MARKER, goal=MARKER))
        ines("ko_working_memory", action="set", key=MARKER, value=MARKER)
        ines("ko_todos", action="add", text=MARKER)
        ines("ko_write", subject=MARKER, predicate="is", object_value=MARKER)
        before = api.position
        for stranger_key, control_key in pairs:
            with over_http(stranger_key) as stranger, over_http(control_key) as control:
                assert stranger.instructions == control.instructions
                for name, given in CASES.items():
                    arguments = given(world.ids)
                    got, expected = (one.result(name, **arguments) for one in (stranger, control))
                    assert got.is_error == expected.is_error, name
                    assert MARKER in repr(arguments) or MARKER not in repr(got), name
                    assert told(got) == told(expected) or TOOLS[name].needs_capture, name
        later = api.get("/v1/events", after=before)["items"]
        assert [event for event in later if event["record"] <= before] == []
        for name, given in CASES.items():
            ines(name, **given(world.ids), **chat)


def test_while_paused_no_tool_writes_but_a_user_can_take_things_back(api):
    world = World(api)
    takes_back = ("ko_unshare", "ko_delete")
    before = api.position
    with over_http(world.ines) as say:
        chat = handle_in(say("ko_pause"))
        refused = {
            name
            for name, given in CASES.items()
            if name not in (*takes_back, "ko_resume")
            and say.result(name, **given(world.ids), **chat).is_error
        }
        assert api.position == before and {"ko_write", "ko_update", "ko_share"} <= refused
        for name in takes_back:
            say(name, **CASES[name](world.ids), **chat)
    later = api.get("/v1/events", after=before)["items"]
    assert [event["type"] for event in later] == ["share.revoked", "belief.retracted"]


@pytest.mark.parametrize(
    ("steps", "writes"),
    [
        ("", False),
        ("root", False),
        ("project", True),
        ("resume", True),
        ("pause project", False),
        ("project pause project", False),
        ("pause resume root", True),
    ],
)
def test_a_project_enables_capture_and_an_explicit_choice_wins(say, steps, writes):
    calls = {"root": {"cwd": "/"}, "project": {"project": "hive"}}
    chat = {}
    for step in steps.split():
        tool = "ko_set_context" if step in calls else f"ko_{step}"
        answer = say(tool, **calls.get(step, {}), **chat)
        chat = chat or handle_in(answer)
    assert say.result("ko_write", **KEY, object_value="x", **chat).is_error != writes


def test_two_sessions_of_one_key_keep_their_state_apart(ines):
    with over_http(ines, mode="legacy") as say, over_http(ines, mode="legacy") as other:
        say("ko_set_context", project="hive")
        say("ko_todos", action="add", text="wax")
        assert "paused" in other.refused("ko_write", **KEY, object_value="x")
        assert other("ko_todos") == "No to-dos."
        other("ko_pause")
        say("ko_write", **KEY, object_value="x")


def test_a_bad_argument_is_a_tool_error_that_names_it(api, say):
    say("ko_resume")
    write, belief = {**KEY, "object_value": "x"}, {**KEY, "value": 1}
    for tool, arguments, named in [
        ("ko_write", KEY, "object_value"),
        ("ko_write", {**write, "pined": True}, "pined"),
        ("ko_write", {**write, "confidence": 2}, "confidence"),
        ("ko_write", {**write, "tags": "hive"}, "tags"),
        ("ko_write", {**write, "tags": [""]}, "tags[0]"),
        ("ko_write", {**write, "visibility": "secret"}, "visibility"),
        ("ko_write", {**write, "subject": "a\0"}, "subject"),
        ("ko_write", {**write, "object_value": "x" * 70_000}, "object_value"),
        ("ko_search", {"query": "x", "limit": -1}, "limit"),
        ("ko_set_visibility", {"ko_id": "../x", "visibility": "public"}, "ko_id"),
        ("ko_set_context", {"cwd": "/" + "x" * 600}, "cwd"),
        ("ko_todos", {"action": "complete"}, "id"),
        ("ko_working_memory", {"action": "set", "key": "k"}, "value"),
        ("ledger_assert", {**belief, "valid_too": "2030-01-01"}, "valid_too"),
        ("ledger_assert", {**belief, "valid_to": "2030-01-01T00:00:00"}, "valid_to"),
        ("ledger_as_of", {"as_of": "yesterday"}, "as_of"),
    ]:
        assert say.refused(tool, **arguments).startswith(f"{named}: ")
    assert api.position == 0


def test_sharing_without_hashes_shares_nothing(api, ines, say):
    api.with_key(user_id="odo")
    say("ko_set_context", project="hive")
    say("ko_write", **KEY, object_value="private")
    ko_id = say.json("ko_read", **KEY)["id"]
    assert ko_id in say.refused("ko_share", recipient="odo", project="hive")
    assert ines.items("/v1/shares") == []


def test_deleting_in_a_named_project_spares_the_object_of_all_projects(ines, say):
    ines.post("/v1/knowledge", {**KEY, "object_value": "x"})
    say.refused("ko_delete", **KEY, project="hive")
    assert say.json("ko_read", **KEY, project="hive")["project"] is None


def test_working_memory_expires(clock, say):
    say("ko_working_memory", action="set", key="a", value="1", ttl_seconds=60)
    say("ko_working_memory", action="set", key="b", value="2")
    clock.advance(seconds=61)
    say.refused("ko_working_memory", action="get", key="a")
    assert say("ko_working_memory").startswith("- b <normal")


def test_the_project_snapshot_comes_once(ines, say):
    for subject, fields in {
        "mites": {"predicate": "is", "ko_type": "problem", "project": "hive"},
        "frames": {"predicate": "decided as", "project": "hive"},
        "pears": {"predicate": "decided as", "project": "orchard", "pinned": True},
    }.items():
        ines.post("/v1/knowledge", {"subject": subject, "object_value": "x", **fields})
    assert len(say.result("ko_status").content) == 1
    snapshot, _own = (block.text for block in say.result("ko_set_context", cwd="/hive").content)
    assert "## Open Problems\n- **mites**" in snapshot and "pears" not in snapshot
    assert "## Recent Decisions\n- **frames**" in snapshot
    assert len(say.result("ko_set_context", project="orchard").content) == 1


def test_two_processes_write_at_once_and_the_next_starts_warm(tmp_path):
    def write_fifty(project):
        with over_stdio(LEDGER_HOME=tmp_path, LEDGER_PROJECT=project) as say:
            for number in range(50):
                fields = {"object_value": f"{project}-{number}", "pinned": number == 0}
                say("ko_write", subject=f"s{number}", predicate="is", **fields)

    with ThreadPoolExecutor() as threads:
        list(threads.map(write_fifty, ["hive", "orchard"]))
    with over_stdio(LEDGER_HOME=tmp_path, LEDGER_MCP_SNAPSHOT=0) as say:
        assert "hive-0" in say.instructions and "orchard-0" in say.instructions
        assert say("ko_stats").startswith("Total: 100")
        assert len(say.result("ko_set_context", project="hive").content) == 1
    with over_stdio(mode="legacy", LEDGER_HOME=tmp_path, LEDGER_PROJECT="hive") as say:
        assert "hive-49" in say.instructions and "orchard" not in say.instructions
    with over_stdio(LEDGER_HOME=tmp_path, LEDGER_MCP_PREAMBLE=0) as say:
        assert "hive" not in say.instructions


@pytest.mark.parametrize("store", ["server", "file"])
def test_it_starts_when_its_store_is_away(tmp_path, store):
    (tmp_path / "ledger.db").write_text("not a database, but long enough to be read as one" * 9)
    url = f"http://127.0.0.1:{free_port()}" if store == "server" else None
    with over_stdio(LEDGER_HOME=tmp_path, LEDGER_URL=url, LEDGER_API_KEY="k") as say:
        assert "could not be loaded" in say.instructions
        say("ko_todos", action="add", text="still works")
        say.refused("ko_list")
        if store == "file":
            (tmp_path / "ledger.db").unlink()
            assert say("ko_stats").startswith("Total: 0")


def test_a_cold_start_prints_only_json_rpc_and_calls_keep_their_order(tmp_path):
    client_info = {"name": "test", "version": "1"}
    hello = {"protocolVersion": "2024-11-05", "capabilities": {}, "clientInfo": client_info}
    write = {"name": "ko_write", "arguments": {**KEY, "object_value": TEXT}}
    search = {"name": "ko_search", "arguments": {"query": "чай"}}
    calls = [{"name": "ko_resume"}, write, {"name": "ko_pause"}, write, search]
    messages = [("initialize", hello), *(("tools/call", one) for one in calls)]
    # A model that cannot be had: the download is tried on a closed port of this machine.
    model = {"LEDGER_EMBEDDER": "some/model", "HF_ENDPOINT": f"http://127.0.0.1:{free_port()}"}
    env = {**os.environ, **model, "LEDGER_HOME": str(tmp_path / "new"), "HF_HOME": str(tmp_path)}
    command = [sys.executable, "-m", "ledger", "mcp"]
    with subprocess.Popen(
        command, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as server:
        for number, (method, params) in enumerate(messages):
            request = {"jsonrpc": "2.0", "id": number, "method": method, "params": params}
            server.stdin.write(json.dumps(request).encode() + b"\n")
        server.stdin.flush()
        replies = [json.loads(server.stdout.readline()) for _ in messages]
        assert (server.communicate(timeout=60)[0], server.returncode) == (b"", 0)
    assert [one["result"]["isError"] for one in replies[1:]] == [False, False, False, True, False]
    assert TEXT in replies[-1]["result"]["content"][0]["text"]


def test_a_server_does_not_load_the_sdk_until_it_is_asked(tmp_path):
    code = "import sys, ledger.server as s; "
    code += "s.create_site(s.Ledger(s.read_settings(), s.CAPABILITIES)); "
    code += "sys.exit('mcp' in sys.modules)"
    subprocess.run(
        [sys.executable, "-c", code], env={**os.environ, "LEDGER_HOME": tmp_path}, check=True
    )
