"""`ledger import --merge`. A second tenant stands for the laptop."""

import json
import re
from pathlib import Path

import pytest
from click.testing import CliRunner

from ledger.cli.main import ledger
from ledger.service.merging import exports

RELEASES = Path(__file__).parents[1] / "compat" / "releases"
LISTS = ("assertions", "relationships", "memories", "reminders", "decisions", "outcomes", "intake")
_OF_ONE_LOG = ("position", "recorded_at", "written_by", "retention", "_position", "resolved_at")


class Laptop:
    def __init__(self, site, server, folder):
        self.admin, self.server, self.folder = site.tenant(), server, folder
        self.me = self.admin.with_key(user_id="login")
        self.exports = 0

    def export(self):
        self.exports += 1
        path = self.folder / f"{self.exports}.jsonl"
        self.admin.cli("export", "-o", path)
        return path

    def merge(self, path=None, key=None):
        """With a key, by `LEDGER_URL`."""
        words = ["import", str(path or self.export()), "--merge", "--user", "ada"]
        if key is None:
            return self.server.cli_json(*words)
        env = {"LEDGER_URL": key.url, "LEDGER_API_KEY": key.key, "LEDGER_HOME": str(self.folder)}
        result = CliRunner().invoke(ledger, [*words, "--json"], env=env, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout)


@pytest.fixture
def laptop(site, api, tmp_path):
    return Laptop(site, api, tmp_path)


@pytest.fixture
def ada(api):
    return api.with_key(user_id="ada")


@pytest.fixture(params=[500, 1], ids=["at once", "in stretches"])
def _stretches(request, monkeypatch):
    monkeypatch.setattr(exports, "_STRETCH_EVENTS", request.param)


def say(client, *texts, thread="t", **fields):
    roles = ("user", "assistant")
    messages = [{"role": roles[n % 2], "content": text, **fields} for n, text in enumerate(texts)]
    return client.post("/v1/messages", {"messages": messages, "thread": thread})["items"]


def thread_of(client, thread="t"):
    return [turn["content"] for turn in client.items("/v1/messages", thread=thread)]


def note(client, content, **fields):
    return client.post("/v1/memories", {"content": content, **fields})["id"]


def notes(client):
    return {memory["content"]: memory["id"] for memory in client.items("/v1/memories")}


def comparable(client, user):
    """Every list, with ids numbered as they appear, and without what only one log can say."""
    records = [
        {name: value for name, value in record.items() if not name.endswith(_OF_ONE_LOG)}
        for kind in LISTS
        for record in client.items(f"/v1/{kind}", user_id=user)
    ]
    text, ids = re.sub(rf'(?<=[":]){user}"', 'USER"', json.dumps(records)), {}
    numbered = re.sub(
        r"[a-z]{3}_[0-9a-f]+_[0-9a-f]{8}", lambda id: str(ids.setdefault(id[0], len(ids))), text
    )
    return json.loads(numbered)


def in_clear(api):
    return json.dumps(api.get("/v1/events", limit=1000))


@pytest.mark.usefixtures("_stretches")
def test_records_keep_their_dates_history_links_and_threads(api, laptop, ada):
    note(ada, "Ada was here first.")
    api.post("/v1/erasures", {"id": notes(ada)["Ada was here first."]})
    me = laptop.me
    asked, _reply = say(me, "I live in Ghent.", "Noted.", occurred_at="2020-03-01T10:00:00+01:00")
    me.believe(
        "user:login", "location", "Ghent", valid_from="2020-03-01", derived_from=[asked["id"]]
    )
    me.believe("user:login", "location", "Oslo", valid_from="2023-01-01")
    first, second = note(me, "Bees swarm in May."), note(me, "Wax melts.")
    me.post(f"/v1/memories/{first}/links", {"to": second, "strength": 0.7})
    me.post("/v1/recall", {"query": "bees"})
    edge = {"from_subject": "user:login", "relationship_type": "knows", "to_subject": "person:sam"}
    me.post("/v1/relationships", edge)
    me.post("/v1/reminders", {"content": "Feed the bees."})
    me.call("PUT", "/v1/documents/hives", {"text": "# Hives\nKeep them dry."})
    decision = {"id": "d1", "question": "q", "choice": "a", "confidence": 0.9, "evidence": [first]}
    outcome = {"id": "o1", "decision_id": "d1", "correct": True}
    me.post("/v1/decisions", {"decisions": [decision], "outcomes": [outcome]})

    merged = laptop.merge(key=ada)

    assert merged["left_out"] == {} and merged["added"]["memory"] == 5
    assert comparable(ada, "ada") == comparable(me, "login")
    assert ada.values("user:ada", valid_at="2021-01-01") == ["Ghent"]
    [oslo] = ada.items("/v1/assertions")
    assert len(ada.items(f"/v1/assertions/{oslo['id']}/history")) == 3
    [original], origin = me.items("/v1/assertions"), oslo["written_by"]["merged_from"]
    assert origin["log"] == merged["log"] and origin["log"].endswith(laptop.admin.name)
    assert (origin["position"], origin["recorded_at"]) == (
        original["position"],
        original["recorded_at"],
    )
    here = notes(ada)
    [link] = ada.items(f"/v1/memories/{here['Wax melts.']}/links")
    assert link["id"] == here["Bees swarm in May."]
    assert say(ada, "I live in Ghent.", "Noted.", occurred_at="2020-03-01T10:00:00+01:00") == []
    api.cli("verify")


@pytest.mark.usefixtures("_stretches")
def test_a_second_run_adds_only_what_is_new(api, laptop, ada):
    say(laptop.me, "I keep wasps.", id="m1")
    laptop.me.believe("user:login", "location", "Ghent")
    older = laptop.export()
    laptop.merge(older)
    position = api.position
    assert laptop.merge()["skipped"] == 2 and api.position == position

    say(ada, "Said on the server.", id="m2")
    say(laptop.me, "I keep bees.", id="m1")
    say(laptop.me, "Said on the laptop.", id="m3")
    laptop.me.believe("user:login", "location", "Oslo")
    merged = laptop.merge()
    assert (merged["added"], merged["conflicts"]) == ({"memory": 2, "belief": 1}, 0)
    laptop.merge(older)
    assert thread_of(ada) == ["I keep bees.", "Said on the server.", "Said on the laptop."]
    assert ada.values("user:ada") == ["Oslo"]


def test_a_thread_that_both_were_sent_is_there_once(laptop, ada):
    say(ada, "Hello there.", "Hello.")
    say(laptop.me, "Hello there.", "Hello.", "I keep bees.")
    assert laptop.merge()["left_out"] == {"already sent to this ledger": 2}
    assert thread_of(ada) == ["Hello there.", "Hello.", "I keep bees."]


@pytest.mark.usefixtures("_stretches")
def test_what_was_forgotten_or_erased_here_stays_gone(api, laptop, ada):
    ada.post("/v1/forget", {"id": ada.believe("user:ada", "hobby", "chess")["id"]})
    forgotten, erased = note(laptop.me, "I have asthma."), note(laptop.me, "I owe Sam money.")
    laptop.me.believe("user:login", "pet", "ferret")
    laptop.me.believe("user:login", "hobby", "chess")
    ada.post("/v1/forget", {"id": ada.believe("user:ada", "pet", "ferret")["id"]})
    laptop.merge()
    ada.post("/v1/forget", {"id": notes(ada)["I have asthma."]})
    api.post("/v1/erasures", {"id": notes(ada)["I owe Sam money."]})
    laptop.me.believe("user:login", "condition", "asthma", derived_from=[forgotten])
    debt = laptop.me.believe("user:login", "debt", "money", derived_from=[erased])
    laptop.me.believe("user:login", "worry", "money", derived_from=[debt["id"]])

    assert laptop.merge()["left_out"] == {
        "erased here": 1,
        "drawn from what was forgotten or erased here": 3,
    }
    assert laptop.merge()["added"] == {}
    assert notes(ada) == {} and "money" not in in_clear(api)
    assert ada.values("user:ada") == ["chess"]  # It was said anew after it had been forgotten.


def test_what_was_said_before_its_user_was_erased_here_goes_with_them(api, laptop, ada):
    note(ada, "Ada was here.")
    note(laptop.me, "Before.")
    api.post("/v1/erasures", {"user_id": "ada"})
    note(laptop.me, "After.")
    assert laptop.merge()["left_out"] == {"erased here": 1}
    assert list(notes(api)) == ["After."]


@pytest.mark.usefixtures("_stretches")
def test_what_the_laptop_forgets_or_erases_goes_here_too(api, laptop, ada):
    forgotten, erased = note(laptop.me, "I have asthma."), note(laptop.me, "I owe Sam money.")
    note(laptop.me, "Wax melts.")
    older = laptop.export()
    laptop.merge(older)
    ada.believe("user:ada", "condition", "asthma", derived_from=[notes(ada)["I have asthma."]])
    laptop.me.post("/v1/forget", {"id": forgotten})
    laptop.admin.post("/v1/erasures", {"id": erased})

    assert laptop.merge(key=ada)["forgotten"] == 1
    assert list(notes(ada)) == ["Wax melts."] and ada.values("user:ada") == []
    assert laptop.merge(key=api)["erased"] == 1
    laptop.merge(older)
    assert list(notes(ada)) == ["Wax melts."] and "money" not in in_clear(api)
    api.cli("verify")


def test_a_value_whose_successor_was_erased_does_not_hold_again(laptop, ada):
    [turn] = say(laptop.me, "I moved to Oslo.")
    laptop.me.believe("user:login", "location", "Ghent")
    laptop.me.believe("user:login", "location", "Oslo", derived_from=[turn["id"]])
    laptop.admin.post("/v1/erasures", {"id": turn["id"]})
    assert laptop.merge()["added"] == {"belief": 1} and ada.values("user:ada") == []


def test_a_log_that_was_moved_here_or_comes_back_adds_nothing_twice(site, tmp_path):
    server = site.tenant()
    laptop = Laptop(site, server, tmp_path)
    note(laptop.admin, "First.", user_id="ada")
    server.cli("import", laptop.export())
    note(laptop.admin, "Second.", user_id="ada")
    assert laptop.merge()["added"] == {"memory": 1} and len(server.items("/v1/memories")) == 2

    other = Laptop(site, site.tenant(), tmp_path)
    note(other.me, "Third.")
    other.merge()
    other.server.cli("export", "-o", tmp_path / "back.jsonl")
    back = other.admin.cli_json("import", tmp_path / "back.jsonl", "--merge", "--user", "login")
    assert back["added"] == {}


def test_a_forgotten_record_stands_at_no_moment_of_a_merge(api, laptop, ada, monkeypatch):
    monkeypatch.setattr(exports, "_STRETCH_EVENTS", 1)
    forgotten = note(laptop.me, "I have asthma.")
    note(laptop.me, "Wax melts.")
    laptop.me.post("/v1/forget", {"id": forgotten})
    laptop.merge()
    for position in range(1, api.position + 1):
        asked = {"query": "asthma", "as_of_position": position}
        assert ada.post("/v1/recall", asked)["items"] == []


@pytest.mark.usefixtures("_stretches")
def test_no_text_that_was_forgotten_or_deleted_leaves_the_laptop(api, laptop, ada):
    me = laptop.me
    say(me, "I have asthma.", id="m1")
    [turn] = say(me, "I have bad asthma, and a dog.", id="m1", name="Asthmatic")
    source = {"derived_from": [turn["id"]]}
    fact = {"subject": "user:login", "predicate": "diagnosis", "value": "asthma", "confidence": 0.9}
    proposal = {"correlation_id": "c", "default_agent": True, "candidates": [fact | source]}
    me.post("/v1/intake", proposal)
    [illness] = me.items("/v1/assertions")
    me.believe("user:login", "pet", "dog", **source)
    older = laptop.export()
    me.post("/v1/forget", {"id": illness["id"], "reason": "my asthma is private"})
    edge = {"from_subject": "user:login", "relationship_type": "sees", "to_subject": "asthma nurse"}
    me.post("/v1/forget", {"id": me.post("/v1/relationships", edge)["id"]})
    tagged = note(me, "Inhaler at 8.", tags=["asthma"], metadata={"why": "asthma"})
    me.post("/v1/forget", {"id": tagged})
    key = {"subject": "asthma", "predicate": "is", "object_value": "mild asthma"}
    me.call("DELETE", f"/v1/knowledge/{me.post('/v1/knowledge', key)['id']}")
    me.call("PUT", "/v1/documents/diary", {"text": "# Monday\nMy asthma was bad."})
    me.call("DELETE", "/v1/documents/diary")

    merged = laptop.merge(key=ada)
    laptop.merge(older, key=ada)

    assert merged["added"]["memory"] == 4 and len(ada.items("/v1/intake")) == 1
    assert not re.search("asthma|diagnosis|inhaler", in_clear(api), re.IGNORECASE)
    [dog] = ada.items("/v1/assertions")
    assert (dog["value"], dog["doubted"], notes(ada)) == ("dog", False, {})
    # As `ledger bootstrap` would send it, from the transcript.
    assert say(ada, "I have bad asthma, and a dog.", id="m1", name="Asthmatic") == []
    api.cli("verify")


@pytest.mark.parametrize("since", ["2019-01-01", "2024-01-01"])
def test_a_relationship_that_both_have_holds_once(laptop, ada, since):
    def knows(client, user, other, **fields):
        ends = {"from_subject": f"user:{user}", "to_subject": other}
        return client.post("/v1/relationships", {"relationship_type": "knows", **ends, **fields})

    for other in ("person:sam", "person:kim"):
        knows(laptop.me, "login", other, valid_from="2020-01-01")
    sam = knows(ada, "ada", "person:sam", valid_from=since)
    ada.post("/v1/forget", {"id": knows(ada, "ada", "person:kim")["id"]})
    laptop.merge()
    assert [edge["id"] for edge in ada.items("/v1/relationships")] == [sam["id"]]
    assert len(ada.items("/v1/relationships", valid_at="2021-01-01")) == 1


@pytest.mark.parametrize(
    "spoil",
    [lambda text: text[:-40], lambda text: text.replace("Second", "Other")],
    ids=["cut short", "changed"],
)
def test_a_file_that_is_bad_at_its_end_writes_nothing(api, laptop, monkeypatch, spoil):
    monkeypatch.setattr(exports, "_STRETCH_EVENTS", 1)
    note(laptop.me, "First.")
    note(laptop.me, "Second.")
    path = laptop.export()
    path.write_text(spoil(path.read_text()))
    api.cli("import", path, "--merge", "--user", "ada", exits=1)
    assert api.items("/v1/events") == []


@pytest.mark.usefixtures("_stretches")
@pytest.mark.parametrize("since", ["2019-01-01", "2024-01-01"])
def test_a_clash_of_values_becomes_a_conflict(laptop, ada, since):
    ada.believe("user:ada", "location", "Oslo", valid_from=since)
    laptop.me.believe("user:login", "location", "Ghent", valid_from="2020-01-01")
    laptop.me.believe("user:login", "location", "Rome", valid_from="2022-01-01")

    assert [laptop.merge()["conflicts"] for _ in range(2)] == [1, 0]
    [held] = ada.items("/v1/assertions")
    [item] = ada.items("/v1/intake/pending")
    assert (held["value"], held["contested"], item["value"]) == ("Oslo", True, "Rome")
    past = "Oslo" if since < "2020" else "Ghent"
    assert ada.values("user:ada", valid_at="2021-01-01") == [past]
    ada.post(f"/v1/intake/{item['id']}/resolve", {"action": "replace"})
    assert ada.values("user:ada") == ["Rome"]


def test_a_value_that_both_have_changed_is_a_conflict_until_the_laptop_forgets_it(laptop, ada):
    laptop.me.believe("user:login", "location", "Ghent")
    laptop.merge()
    ada.believe("user:ada", "location", "Oslo")
    rome = laptop.me.believe("user:login", "location", "Rome")
    assert laptop.merge()["conflicts"] == 1 and ada.values("user:ada") == ["Oslo"]
    laptop.me.post("/v1/forget", {"id": rome["id"]})
    laptop.merge()
    assert ada.items("/v1/intake/pending") == [] and ada.values("user:ada") == ["Oslo"]


def test_two_values_of_a_knowledge_object_are_a_conflict(laptop, ada):
    key = {"subject": "job queue", "predicate": "decided as"}
    laptop.me.post("/v1/knowledge", {**key, "object_value": "Redis"})
    ada.post("/v1/knowledge", {**key, "object_value": "PostgreSQL"})
    laptop.merge()
    assert [own["object_value"] for own in ada.items("/v1/knowledge")] == ["PostgreSQL"]
    [item] = ada.items("/v1/intake/pending")
    ada.post(f"/v1/intake/{item['id']}/resolve", {"action": "replace"})
    assert [own["object_value"] for own in ada.items("/v1/knowledge")] == ["Redis"]


@pytest.mark.parametrize("predicate", ["location", "likes"])
def test_a_value_that_both_have_is_believed_once(laptop, ada, predicate):
    [turn] = say(laptop.me, "Ghent is the place for me.")
    laptop.me.believe("user:login", predicate, "Ghent", derived_from=[turn["id"]])
    ada.believe("user:ada", predicate, "Ghent")
    assert laptop.merge()["conflicts"] == 0 and ada.values("user:ada") == ["Ghent"]
    hits = ada.post("/v1/recall", {"query": "Ghent"})["items"]
    assert [hit["outdated"] for hit in hits] == [False, False]


def test_private_stays_private(api, laptop, ada):
    note(laptop.me, "Mine.")
    note(laptop.admin, "For everyone on this laptop.", visibility="public")
    note(laptop.admin, "A customer's.", user_id="odo")
    laptop.admin.post("/v1/agents", {"id": "scout", "name": "Scout"})
    words = ("import", laptop.export(), "--merge", "--user", "ada")
    assert "--from-user" in api.cli(*words, exits=1).output

    assert api.cli_json(*words, "--from-user", "login")["left_out"] == {
        "another user's": 1,
        "agent, a kind that stays with its ledger": 1,
    }
    assert {memory["visibility"] for memory in ada.items("/v1/memories")} == {"private"}
    assert len(notes(ada)) == 2 and "customer" not in in_clear(api)
    assert notes(api.with_key(user_id="ben")) == {} == notes(api.with_key(user_id="login"))
    ada.post("/v1/merges", {"log": "x", "user_id": "ben"}, status=403)


def test_a_decision_whose_id_a_teammate_has_gets_another(api, laptop, ada):
    decision = {"id": "d1", "question": "q", "choice": "a", "confidence": 0.9}
    api.with_key(user_id="ben").post("/v1/decisions", {"decisions": [decision]})
    outcomes = [{"id": "o1", "decision_id": "d1", "correct": False}]
    laptop.admin.post("/v1/decisions", {"decisions": [decision], "outcomes": outcomes})
    laptop.merge(key=ada)
    [own], [outcome] = ada.items("/v1/decisions"), ada.items("/v1/outcomes")
    assert own["id"].startswith("d1.") and outcome["decision_id"] == own["id"]
    assert outcome["user_bound"] and api.get("/v1/decisions/d1")["verdict"] is None


def test_a_request_reaches_no_other_users_record_and_passes_no_limit(api, ada):
    theirs = api.believe("user:ben", "location", "Oslo")

    def send(kind, record, **body):
        body = {"id": "bel_9_ab", "owner": {"user_id": "ben"}, **body}
        event = {"position": 9, "record": record, "type": kind, "version": 1, "body_hash": "1" * 64}
        event |= {"recorded_at": "2026-01-01T00:00:00Z", "body": json.dumps(body)}
        earlier = [{"position": 1, "id": theirs["id"], "body_hash": "2" * 64}]
        return ada.send("POST", "/v1/merges", {"log": "x", "events": [event], "earlier": earlier})

    fact = {"subject": "s", "predicate": "p", "value": 1, "valid_from": None, "source": "agent"}
    assert send("belief.retracted", 1, id=theirs["id"]).json()["changes"] == 0
    assert send("hold.placed", 9, reference="mine").status_code == 422
    [reason] = send("belief.asserted", 9, **fact, confidence=7).json()["left_out"]
    assert "confidence" in reason and api.position == theirs["position"]
    send("belief.asserted", 9, **fact, confidence=1, derived_from=[theirs["id"]])
    [own] = api.items("/v1/assertions", subject="s")
    assert (own["user_id"], own["derived_from"]) == ("ada", [])


@pytest.mark.parametrize("release", ["1.0.0", "1.1.0"])
def test_an_export_of_an_earlier_release_merges_as_it_imports(site, api, clock, release):
    path, whole = RELEASES / release / "export.jsonl", site.tenant()
    whole.cli("import", path, "--without-tombstones")
    words = ("import", path, "--merge", "--user", "ada", "--from-user", "ines")
    assert api.cli_json(*words)["added"]["belief"] > 1
    assert api.cli_json(*words)["added"] == {}
    clock.set("2100-01-02")  # After the exports' last events.
    for kind, field in (("assertions", "value"), ("memories", "content")):
        records = whole.items(f"/v1/{kind}")
        expected = [own[field] for own in records if own["user_id"] in (None, "ines")]
        assert [own[field] for own in api.items(f"/v1/{kind}", user_id="ada")] == expected
