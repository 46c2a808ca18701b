"""Why an assistant said what it did: a reply's replay, its export, and a belief's impact."""

import json
import random

import pytest
from click.testing import CliRunner

import ledger
from ledger.cli.main import ledger as command_line
from ledger.domain.conversations.replies import pack, unpack
from tests.support import exports
from tests.support.chats import add, chat, said

ASKED = {"role": "user", "content": "Where should I eat?", "id": "q"}


def answer(api, evidence, text="Try the vegan place", **fields):
    reply = {"role": "assistant", "content": text, "evidence": evidence, **fields}
    return add(api, [ASKED, reply])["items"][-1]


def replay(api, turn, status=None):
    return api.get(f"/v1/memories/{turn['id']}/replay", status)


def ids(records):
    return [record["id"] for record in records]


def run(*words, exits=0):
    result = CliRunner().invoke(command_line, [*map(str, words)], catch_exceptions=False)
    assert result.exit_code == exits, result.output
    return result.output


@pytest.fixture
def diet(api):
    return api.believe("user:maya", "diet", "vegan")


def test_positions_are_packed_and_unpacked_whatever_their_gaps():
    assert pack([300, 3, 7, 3]) == "1_KTtWd"
    assert unpack(pack([1, 2, 3])) == [1, 2, 3] and unpack(pack([])) == []
    chance = random.Random(1)
    for bits in range(1, 54):
        positions = [2**bits, *(chance.randint(1, 2**bits) for _ in range(20))]
        assert unpack(pack(positions)) == sorted(set(positions))


def test_a_replay_shows_each_record_then_and_now(api, diet):
    note = api.post("/v1/memories", {"content": "Likes noodles", "user_id": "maya"})
    seen = api.position
    api.post(f"/v1/assertions/{diet['id']}/retract", {})
    reply = {"role": "assistant", "content": "Try the vegan place", "model": "small-1"}
    reply |= {"evidence": [note["id"], diet["id"]], "seen_position": seen}
    with ledger.Client(api.url, api_key=api.key) as client:
        asked, turn = client.add([ASKED, reply], user_id="maya", thread="t").items
        shown = client.memories.replay(turn.id)
    assert (shown.turn.model, shown.position, shown.position_inferred) == ("small-1", seen, False)
    assert [part.id for part in shown.answers] == [asked.id]
    belief, memory = shown.evidence
    assert (belief.then["status"], belief.now["status"]) == ("active", "retracted")
    assert "status" in belief.changed
    assert (memory.id, memory.kind, memory.changed) == (note["id"], "memory", [])
    printed = api.cli("replay", "--turn", turn.id).output
    assert all(words in printed for words in ("small-1", "Where should I eat?", "retracted"))
    assert ids(api.cli_json("replay", "--turn", turn.id)["evidence"]) == [diet["id"], note["id"]]


def test_evidence_obeys_the_scope_of_its_writer_and_of_its_reader(api, diet):
    other = api.believe("user:omar", "diet", "halal")
    maya, both = api.with_key(user_id="maya"), [diet["id"], other["id"]]
    added = add(maya, [{"role": "assistant", "content": "Hello", "evidence": both}])
    assert added["evidence_dropped"] == 1
    assert ids(replay(api, added["items"][0])["evidence"]) == [diet["id"]]
    turn = answer(api, both)
    assert ids(replay(api, turn)["evidence"]) == both
    assert ids(replay(maya, turn)["evidence"]) == [diet["id"]]
    replay(api.scoped("omar"), turn, 404)
    assert ids(api.get(f"/v1/assertions/{other['id']}/impact")["turns"]) == [turn["id"]]
    assert api.scoped("omar").get(f"/v1/assertions/{other['id']}/impact")["turns"] == []
    assert "halal" not in api.cli("export", "--turn", turn["id"]).output


def test_a_reply_is_stored_whatever_befell_its_evidence_on_the_way(api, diet):
    city = api.believe("user:maya", "city", "Ghent")
    early = answer(api, [diet["id"], city["id"]], "Hello")
    api.post("/v1/erasures", {"id": diet["id"]})
    head = api.position
    late = answer(api, [diet["id"], city["id"], "mem_fffff_00", "lost"], seen_position=10**9)
    assert late["seen_position"] == head
    gap = {"position": diet["position"], "changed": []}
    for turn in (early, late):
        erased, kept = replay(api, turn)["evidence"]
        assert erased == gap | dict.fromkeys(["id", "kind", "then", "now"])
        assert kept["id"] == city["id"]
    assert diet["id"] not in api.cli("export").output


def test_a_reply_to_a_missing_turn_is_not_taken_for_a_reply_to_an_earlier_one(api, tmp_path):
    first, second, turn = add(
        api, [*chat("U1"), {**ASKED, "user_id": "omar"}, *chat("A1")], thread="group"
    )["items"]
    assert ids(replay(api, turn)["answers"]) == [second["id"]]
    assert replay(api.scoped("maya"), turn)["answers"] == []
    api.cli("export", "--user", "maya", "--output", tmp_path / "maya.jsonl")
    assert first["id"] in (tmp_path / "maya.jsonl").read_text()
    shown = run("replay", "--file", tmp_path / "maya.jsonl", "--turn", turn["id"], "--json")
    assert json.loads(shown)["answers"] == []


def test_impact_lists_the_replies_that_saw_a_belief_or_what_follows_from_it(api, diet):
    derived = api.believe("user:maya", "avoids", "honey", derived_from=[diet["id"]])
    unrelated = api.believe("user:maya", "city", "Ghent")
    for text, belief in [("direct", diet), ("remote", derived), ("neither", unrelated)]:
        answer(api, [belief["id"]], text)
    assert said(api.get(f"/v1/assertions/{diet['id']}/impact")["turns"]) == ["remote", "direct"]


def test_a_stranger_checks_one_reply_against_an_older_checkpoint(api, diet, tmp_path):
    add(api, chat("U1 A1"))
    signed, note, file = api.get("/v1/checkpoint"), tmp_path / "old.note", tmp_path / "one.jsonl"
    note.write_text(signed["checkpoint"], encoding="utf-8")
    turn = answer(api, [diet["id"]])
    add(api, chat("U2 A2"))
    verify = ["verify", file, "--key", signed["verifier_key"], "--checkpoint", note]

    api.cli("export", "--turn", turn["id"], "--output", file)
    assert "ledger export --checkpoint" in run(*verify, exits=1)

    api.cli("export", "--turn", turn["id"], "--checkpoint", note, "--output", file)
    assert "The log extends the given checkpoint of 3." in run(*verify)
    assert "bees" not in file.read_text()
    shown = json.loads(run("replay", "--file", file, "--turn", turn["id"], "--json"))
    assert said(shown["answers"]) == [ASKED["content"]]
    assert [seen["then"]["value"] for seen in shown["evidence"]] == ["vegan"]

    head, *rest = exports.parsed(file.read_bytes())
    head["extends"]["proof"].reverse()
    file.write_bytes(exports.written([head, *rest]))
    assert "does not extend the older checkpoint" in run(*verify, exits=1)
    api.get("/v1/exports", 422, turn_id=turn["id"], checkpoint_size=api.position + 1)
    api.get("/v1/exports", 422, turn_id=turn["id"], user_id="maya")
