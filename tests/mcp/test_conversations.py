"""A session is not a conversation: clients open one for each call, or one for all chats."""

import re
from contextlib import nullcontext

import pytest

from tests.support.assistant import over_http, over_stdio

KEY = {"subject": "database", "predicate": "decided as"}


@pytest.fixture
def ines(api):
    return api.with_key(user_id="ines")


@pytest.fixture(params=["legacy", "2026-07-28"])
def mode(request):
    return request.param


@pytest.fixture
def say(ines, mode):
    with over_http(ines, mode=mode) as assistant:
        yield assistant


class Chat:
    """Does as a model is told to: once it has been given a handle, it passes it on."""

    def __init__(self, connect):
        self.connect, self.handle = connect, {}

    def __call__(self, tool, **arguments):
        with self.connect() as say:
            text = say.result(tool, **arguments, **self.handle).content[-1].text
        if given := re.search(r'conversation="(\w+)"', text):
            self.handle = {"conversation": given[1]}
        return text

    def write(self, value, **more):
        return self("ko_write", **KEY, object_value=value, **more)


def chats_on(say, count):
    return [Chat(lambda: nullcontext(say)) for _ in range(count)]


def stored(ines):
    return {ko["project"]: ko["object_value"] for ko in ines.items("/v1/knowledge")}


def test_a_client_that_reconnects_for_each_call_keeps_its_conversation(ines, mode):
    chat = Chat(lambda: over_http(ines, mode=mode))
    assert "active" in chat("ko_resume")
    assert chat.write("SQLite").startswith("Stored")
    chat("ko_todos", action="add", text="order wax")
    chat("ko_pause", reason="health")
    assert "paused (explicit: health)" in chat.write("Oracle", project="work")
    assert "order wax" in chat("ko_todos") and stored(ines) == {None: "SQLite"}


def test_a_conversation_outlives_its_stdio_process_and_its_file_is_unreadable(tmp_path):
    chat = Chat(lambda: over_stdio(LEDGER_HOME=tmp_path, LEDGER_PROJECT="hive"))
    chat("ko_pause", reason="health")
    assert "paused (explicit: health)" in chat.write("SQLite")
    [file] = (tmp_path / "conversations").iterdir()
    assert b"health" not in file.read_bytes() and chat.handle["conversation"] not in file.name


def test_two_chats_on_one_session_keep_their_projects(ines, say):
    work, blog, third = chats_on(say, 3)
    work("ko_set_context", project="work", goal="billing")
    assert "billing" not in blog("ko_set_context", cwd="/w/blog")
    work.write("PostgreSQL")
    blog.write("SQLite")
    assert "Nothing was written" in third.write("Oracle")
    assert stored(ines) == {"work": "PostgreSQL", "blog": "SQLite"}


@pytest.mark.parametrize("has_a_handle", [True, False])
def test_a_pause_is_neither_shown_to_another_chat_nor_lifted_by_it(ines, say, has_a_handle):
    private, other, later = chats_on(say, 3)
    if has_a_handle:
        private("ko_set_context", project="work")
    private("ko_pause", reason="therapy")
    heard = [other("ko_status"), other.write("x"), other("ko_resume"), other("ko_resume")]
    assert "therapy" not in " ".join(heard) and other.write("SQLite").startswith("Stored")
    assert "paused (explicit: therapy)" in private.write("Oracle", project="work")
    assert "active" in later("ko_set_context", project="blog")
    assert stored(ines) == {None: "SQLite"}


def test_a_paused_chat_that_forgets_its_handle_writes_nothing(ines, say):
    [chat] = chats_on(say, 1)
    chat("ko_set_context", project="work")
    chat("ko_pause")
    assert "`conversation`" in say.refused("ko_write", **KEY, object_value="x", project="work")
    chat("ko_resume")
    say("ko_write", **KEY, object_value="y", project="work")
    assert stored(ines) == {"work": "y"}


def test_a_handle_serves_only_its_key_and_for_a_week(api, say, clock):
    [chat] = chats_on(say, 1)
    chat("ko_set_context", project="work")
    with over_http(api.with_key(user_id="odo")) as odo:
        assert odo.refused("ko_status", **chat.handle).startswith("conversation: ")
    assert say.refused("ko_status", conversation="../x").startswith("conversation: ")
    clock.advance(days=6)
    say("ko_set_context", project="blog")
    clock.advance(days=2)
    assert "ko_set_context" in say.refused("ko_status", **chat.handle)


def test_a_new_cwd_replaces_an_earlier_name(say):
    [chat] = chats_on(say, 1)
    chat("ko_set_context", project="work", cwd="/w/billing")
    assert "Project: work" in chat("ko_set_context", cwd="/w/billing")
    assert "Project: blog" in chat("ko_set_context", cwd="/w/blog")
    assert "[blog]" in chat.write("SQLite")


def test_after_two_handles_a_call_that_uses_a_chats_state_needs_one(ines, say):
    first, second = chats_on(say, 2)
    first("ko_set_context", project="client-a")
    say("ko_working_memory", action="set", key="bid", value="4.2M")
    say("ko_todos", action="add", text="send the bid")
    second("ko_set_context", project="client-b")
    for tool, arguments in {
        "ko_working_memory": {},
        "ko_todos": {},
        "ko_status": {},
        "ko_session_summary": {},
        "ko_context": {},
        "ko_read": KEY,
        "ko_delete": KEY,
        "ko_write": {**KEY, "object_value": "x"},
        "ledger_signal": {"type": "concern", "content": "x"},
    }.items():
        assert say.refused(tool, **arguments).startswith("conversation: "), tool
    say("ko_write", **KEY, object_value="SQLite", project="blog")
    assert "SQLite" in say("recall", query="SQLite") and stored(ines) == {"blog": "SQLite"}
    assert "4.2M" not in second("ko_working_memory") and second("ko_todos") == "No to-dos."
    assert "4.2M" in first("ko_working_memory") and "send the bid" in first("ko_todos")


def test_a_second_chat_takes_neither_the_firsts_project_nor_its_pause_away(ines, say):
    first, second, third = chats_on(say, 3)
    first("ko_set_context", project="client-a", goal="the bid")
    say("ko_pause")
    second("ko_resume")
    assert second("ko_status").endswith("Project: none")
    for more in ({}, {"project": "client-a"}):
        say.refused("ko_write", **KEY, object_value="x", **more)
    assert "paused" in third("ko_set_context", project="client-a") and stored(ines) == {}


@pytest.mark.parametrize("has_a_handle", [True, False])
def test_a_pause_outlasts_a_reconnect_and_ends_with_its_chats_resume(ines, mode, has_a_handle):
    chat, write = Chat(lambda: over_http(ines, mode=mode)), {**KEY, "project": "work"}
    if has_a_handle:
        chat("ko_set_context", project="work")
    chat("ko_pause")
    with over_http(ines, mode="legacy") as say:
        say.refused("ko_write", **write, object_value="x")
    with over_http(ines, mode="2026-07-28") as say:
        say.refused("ko_write", **write, object_value="x")
    chat("ko_resume")
    with over_http(ines, mode=mode) as say:
        say("ko_write", **write, object_value="y")


def test_a_pause_that_its_chat_has_not_claimed_starts_new_chats_paused(api, ines, clock):
    def new_chat(client=ines):
        return Chat(lambda: over_http(client, mode="legacy"))

    new_chat()("ko_pause")
    assert "active" in new_chat(api.with_key(user_id="odo"))("ko_set_context", project="work")
    with over_http(ines, mode="legacy") as say:
        [again] = chats_on(say, 1)
        assert say.instructions.startswith("Capture is paused (explicit)")
        assert "paused" in again("ko_set_context", project="work")
        assert "Nothing was written" in again.write("x")
        again("ko_resume")
    assert "active" in new_chat()("ko_set_context", project="work")
    new_chat()("ko_pause")
    clock.advance(days=8)
    assert "active" in new_chat()("ko_set_context", project="work")


def test_a_pause_outlasts_its_stdio_process(tmp_path):
    env = {"LEDGER_HOME": tmp_path, "LEDGER_PROJECT": "hive"}
    with over_stdio(**env) as say:
        say("ko_pause")
    with over_stdio(**env) as say:
        assert "paused" in say.refused("ko_write", **KEY, object_value="x")
        say("ko_resume")
        say("ko_write", **KEY, object_value="y")


def test_a_writes_own_project_counts_but_lifts_no_pause(ines, say):
    say.refused("ko_write", **KEY, object_value="x", project="")
    say("ko_write", **KEY, object_value="SQLite", project="blog")
    say("ledger_assert", subject="s", predicate="p", value=1, project="blog")
    say("ko_pause")
    say.refused("ko_write", **KEY, object_value="x", project="blog")
    assert stored(ines) == {"blog": "SQLite"}


@pytest.mark.parametrize("blank", [None, ""])
def test_a_blank_optional_argument_means_left_out(say, blank):
    say("ko_resume", conversation=blank)
    give_a_handle = ("ko_pause", "ko_resume", "ko_set_context")
    given = {"query": "x", "type": "concern", "content": "mites"}
    for tool in say.tools():
        required = tool.input_schema.get("required", [])
        if set(required) <= set(given) and tool.name not in give_a_handle:
            blanks = dict.fromkeys(tool.input_schema["properties"], blank)
            say(tool.name, **blanks | {name: given[name] for name in required})
    assert {"ko_search", "ko_list", "ko_todos", "ledger_signal"} <= say.called
    assert say.refused("ko_search", query=None).startswith("query: ")


def test_the_first_2_kb_of_the_instructions_hold_what_is_pinned_and_say_where_more_is(ines):
    for number in range(24):
        ko = {"subject": f"rule {number}", "predicate": "is", "object_value": "x" * 125}
        ines.post("/v1/knowledge", {**ko, "pinned": number < 12})
    with over_http(ines) as say:
        kept = say.instructions.encode()[:2048].decode()
        assert "rule 23" in say.instructions
    assert all(f"**rule {number}** (is): {'x' * 125}" in kept for number in range(12))
    assert "ko_context" in kept[:300]


def test_a_revision_that_is_not_served_is_refused_by_the_requests_id(ines):
    meta = {
        "io.modelcontextprotocol/protocolVersion": "2099-01-01",
        "io.modelcontextprotocol/clientCapabilities": {},
    }
    body = {"jsonrpc": "2.0", "id": 7, "method": "tools/list", "params": {"_meta": meta}}
    headers = {"Mcp-Protocol-Version": "2099-01-01", "Mcp-Method": "tools/list"}
    reply = ines.send("POST", "/mcp", headers=headers, json=body)
    assert reply.json()["id"] == 7 and "2026-07-28" in reply.json()["error"]["data"]["supported"]
    assert "mcp-session-id" not in reply.headers
