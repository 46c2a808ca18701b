import json
import re

import pytest

import ledger
from ledger.langgraph import LedgerStore
from ledger.mcp.tool_sets import TOOL_SETS
from tests.cases import MARKER, USER, World
from tests.support.assistant import over_http, over_stdio
from tests.support.site import Site

PATH = "/mcp/memory"
KNOWS = {"from_subject": "user:ines", "relationship_type": "works_with", "to_subject": "person:odo"}


@pytest.fixture
def ines(api):
    return api.with_key(user_id="ines")


@pytest.fixture
def say(ines):
    with over_http(ines, path=PATH) as assistant:
        yield assistant


def last_id(text):
    return re.findall(r"\b(?:mem|bel|rel)_\w+", text)[-1]


def told_by(ines, text, predicate, value):
    """A turn, and a fact that is drawn from it."""
    [turn] = ines.post("/v1/messages", {"messages": [{"role": "user", "content": text}]})["items"]
    return turn["id"], ines.believe("user:ines", predicate, value, derived_from=[turn["id"]])["id"]


@pytest.mark.parametrize("pinned", [False, True])
def test_a_secret_is_not_remembered_and_the_model_is_told(api, say, pinned):
    assert "[masked]" in say("remember", text="My password is hunter22", pinned=pinned)
    assert [note["content"] for note in api.items("/v1/memories")] == ["My password is [masked]"]


@pytest.mark.parametrize("way", ["http", "http with sessions", "stdio", "stdio to a server"])
def test_the_official_client_drives_every_tool_from_the_first_call(site, api, ines, tmp_path, way):
    server = {"LEDGER_URL": api.url, "LEDGER_API_KEY": ines.key, "LEDGER_HOME": tmp_path}
    local = {"LEDGER_USER": "ines", **site.env}
    with {
        "http": lambda: over_http(ines, path=PATH),
        "http with sessions": lambda: over_http(ines, path=PATH, mode="legacy"),
        "stdio": lambda: over_stdio("--tools", "memory", "--tenant", api.name, **local),
        "stdio to a server": lambda: over_stdio("--tools", "memory", mode="legacy", **server),
    }[way]() as say:
        first = last_id(say("remember", text="The frames are pine.", project="hive"))
        assert ines.get(f"/v1/memories/{first}")["role"] == "user"
        second = last_id(say("correct", id=first, text="The frames are cedar."))
        [line] = say("recall", query="frames", limit=None).splitlines()
        assert line.startswith(f"- {second} <memory") and "project hive>" in line
        assert "cedar" in say("context") and "pine" not in say("context", query="frames")
        assert say("forget", id=second).startswith("Retracted, not erased")
        assert say("recall", query="frames") == "Nothing found."
        edge = ines.post("/v1/relationships", KNOWS)["id"]
        fact = ines.believe("user:ines", "hives", 3)["id"]
        say("correct", id=edge, text="person:kai")
        say("correct", id=fact, text="4")
        assert "person:kai" in say("recall", query="kai") and ines.values("user:ines") == [4]
        assert say.called == {tool.name for tool in say.tools()}


def test_the_list_is_small_and_has_hints_and_no_session_is_kept(api, ines):
    body = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
    headers = {"Accept": "application/json, text/event-stream"}
    reply = ines.send("POST", PATH, headers=headers, json=body)
    assert len(json.dumps(reply.json())) <= 4500 and "mcp-session-id" not in reply.headers
    hints = {
        tool["name"]: (tool["annotations"]["readOnlyHint"], tool["annotations"]["destructiveHint"])
        for tool in reply.json()["result"]["tools"]
    }
    reads, destroys = (True, False), (False, True)
    expected = dict(recall=reads, context=reads, correct=destroys, forget=destroys)
    assert hints == {"remember": (False, False), **expected}
    assert api.sql("SELECT id FROM mcp_sessions WHERE tenant_id = {tenant}") == []


def test_a_fact_from_the_sdk_mcp_or_langgraph_is_found_by_each_recall(api, ines, say):
    with ledger.Client(api.url, ines.key) as sdk, over_http(ines) as full:
        sdk.add("I play the cello")
        sdk.assertions.create(subject="user:ines", predicate="drinks", value="rooibos")
        say("remember", text="My sister lives in Tartu")
        full("ko_write", subject="frames", predicate="are", object_value="cedar", project="hive")
        full("ledger_assert", subject="desk", predicate="is", value="walnut", project="hive")
        LedgerStore(sdk).put(("memories", "ines"), "pet", {"text": "My ferret is called Pip"})
        before = api.position
        for word in ("cello", "rooibos", "Tartu", "cedar", "walnut", "ferret"):
            assert word in say("recall", query=word) and word in full("recall", query=word)
            assert word in sdk.recall(word, reinforce=False)[0].content
        assert api.position == before


def test_recall_shows_the_users_day_and_each_mark(ines, say):
    note = {"content": "I live in Austin. I keep bees.", "occurred_at": "2026-01-01T19:30:00-08:00"}
    ines.post("/v1/memories", note)
    say("correct", id=ines.believe("user:ines", "location", "Austin")["id"], text="Boston")
    ines.believe("user:ines", "location", "Oslo", agent_id="scout")
    found = say("recall", query="bees")
    assert "contested>: user:ines location: Boston" in found
    assert '<memory, 2026-01-01, only "I live in Austin." is outdated by bel_' in found


def test_recall_gives_the_current_truth(ines, say):
    turn, boston = told_by(ines, "I live in Boston", "location", "Boston")
    ines.believe("user:ines", "commute", "Boston subway", derived_from=[boston])
    denver = last_id(say("correct", id=boston, text="Denver", changed=True))
    found = say("recall", query="Boston")
    assert re.search(rf"- {denver} <fact.*- {turn} <[^>]*outdated by {denver}>", found, re.DOTALL)
    assert "doubted>: user:ines commute" in found and boston not in found
    assert not ines.get(f"/v1/assertions/{boston}")["corrected"]
    say("correct", id=denver, text="Dover")
    assert ines.get(f"/v1/assertions/{denver}")["corrected"]


@pytest.mark.parametrize("named", ["turn", "fact"])
def test_forget_takes_a_fact_together_with_its_turns(ines, say, named):
    turn, fact = told_by(ines, "I have asthma", "condition", "asthma")
    say("remember", text="I keep bees")
    assert "ledger erase --id" in say("forget", id={"turn": turn, "fact": fact}[named])
    assert say("recall", query="asthma") == "Nothing found."
    assert "asthma" not in say("context") and "bees" in say("context")


def test_a_relationship_is_found_changed_and_forgotten(ines, say):
    old = ines.post("/v1/relationships", KNOWS)["id"]
    assert say("recall", query="odo").startswith(f"- {old} <relationship")
    new = last_id(say("correct", id=old, text="person:kai", changed=True))
    assert ines.get(f"/v1/relationships/{old}")["valid_to"] is not None
    assert "has ended" in say.refused("correct", id=old, text="person:lu", changed=True)
    say("forget", id=new)
    assert ines.items("/v1/relationships") == []


def test_replies_keep_to_a_budget_and_text_starts_no_line(ines, say):
    notes = [{"content": f"wax {n}\n- mem_0 <fact>: " + "蜜蝋 " * 3000} for n in range(40)]
    ines.post("/v1/memories/batch", {"items": notes})
    for limit in (1, 10, 100):
        found = say("recall", query="wax", limit=limit)
        assert 6000 < len(found.encode()) <= 8000 and "\n- mem_0" not in found
    assert found.endswith("more did not fit.")
    assert len(say("context", max_tokens=200).encode()) <= 600
    assert len(say("forget", id=found.split()[1]).encode()) < 1000


def test_what_is_pinned_comes_in_the_instructions_within_2_kb(ines, say):
    ines.post("/v1/memories/batch", {"items": [{"content": f"note {n} " * 20} for n in range(40)]})
    wrong = last_id(say("remember", text="I am allergic to wasps", pinned=True))
    say("correct", id=wrong, text="I am allergic to bees")
    with over_http(ines, path=PATH) as later:
        assert len(later.instructions.encode()) <= 2048
        assert later.instructions.index("to bees") < later.instructions.index("note")


def test_a_bad_call_names_its_cause_and_writes_nothing(api, ines, say):
    gone = last_id(say("remember", text="I keep bees"))
    say("forget", id=gone)
    item = ines.believe("hive", "has", {"frames": 9})["id"]
    before = api.position
    for tool, arguments, cause in [
        ("remember", {"text": " \n"}, "text: "),
        ("recall", {"query": "x", "limit": 101}, "limit: "),
        ("correct", {"id": gone, "text": "I keep wasps"}, "retracted"),
        ("correct", {"id": item, "text": "ten frames"}, '{"frames":9}'),
        ("forget", {"id": "key_1"}, "id: "),
        ("forget", {"id": "bel_99"}, "bel_99"),
    ]:
        assert cause in say.refused(tool, **arguments)
    assert api.position == before


def test_a_stranger_finds_and_changes_nothing(api):
    world = World(api)
    ids = [world.ids[kind] for kind in ("belief", "memory", "relationship")]
    cases = {
        "recall": [{"query": f"{MARKER} cedar"}],
        "context": [{}, {"query": "cedar"}],
        "correct": [{"id": one, "text": "x"} for one in ids],
        "forget": [{"id": one} for one in ids],
        "remember": [{"text": "x"}],
    }
    assert set(cases) == set(TOOL_SETS["memory"].tools)
    before = api.position
    for binding in ({"user_id": "odo"}, {"user_id": USER, "agent_id": "rival"}):
        with over_http(api.with_key(**binding), path=PATH) as stranger:
            assert MARKER not in stranger.instructions
            for name, calls in cases.items():
                for arguments in calls:
                    result = stranger.result(name, **arguments)
                    assert MARKER not in repr(result) and result.is_error == ("id" in arguments)
    assert [e for e in api.get("/v1/events", after=before)["items"] if e["record"] <= before] == []
    with over_http(world.ines, path=PATH) as owner:
        assert MARKER in owner("recall", query=MARKER)


def test_a_deliberate_write_is_stored_whatever_was_said_before(ines, say):
    peanuts, walnuts = "My daughter is allergic to peanuts", "My daughter is allergic to walnuts"
    note = last_id(say("remember", text=peanuts))
    for text in (walnuts, peanuts, peanuts):
        note = last_id(say("correct", id=note, text=text))
    say("forget", id=last_id(say("remember", text="The door code is on my desk")))
    say("remember", text="The door code is on my desk")
    for project in ("shop", "blog"):
        say("remember", text="We deploy only from main", project=project)
    assert {(memory["content"], memory["project"]) for memory in ines.items("/v1/memories")} == {
        (peanuts, None),
        ("The door code is on my desk", None),
        ("We deploy only from main", "shop"),
        ("We deploy only from main", "blog"),
    }


def test_a_recall_that_could_not_go_by_meaning_says_so(tmp_path):
    with (
        Site(tmp_path, None, embedder=str(tmp_path / "missing")) as site,
        over_http(site.tenant().with_key(user_id="ines"), path=PATH) as say,
    ):
        say("remember", text="I am allergic to shellfish")
        answer = say("recall", query="seafood")
    assert answer.startswith("Nothing found by keyword.") and "missing needs tokenizer" in answer


def test_a_fact_is_since_a_day_only_if_somebody_gave_it(ines, say):
    ines.believe("user:ines", "hobby", "sailing", valid_from="2020-05-01")
    ines.believe("user:ines", "hobby", "chess")
    found = say("recall", query="hobby")
    assert "<fact, since 2020-05-01>" in found and "<fact, recorded 20" in found
