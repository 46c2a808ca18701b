"""Nothing that erases or consolidates gets past a standing hold."""

import shutil

import pytest

from ledger.service.search import consolidation
from tests.cases import MARKER, SUBJECT, USER, World
from tests.guarantees.test_erasure import dump, erase
from tests.support.chats import add, chat, thread
from tests.support.memories import again, remember, remember_all

COFFEE = [f"User drinks coffee {way}" for way in ("black", "hot", "daily", "iced", "at noon")]


def hold(api, status=201, **what):
    return api.post("/v1/holds", {"reference": "case-1", **what}, status)


def release(api, held):
    return api.call("DELETE", f"/v1/holds/{held['id']}", status=200)


def decide(api, name, evidence, **fields):
    decision = {"id": name, "question": "q", "choice": 1, "confidence": 0.5, "evidence": evidence}
    outcome = {"id": f"{name}-result", "decision_id": name, "correct": True}
    api.post("/v1/decisions", {"decisions": [decision | fields], "outcomes": [outcome]})


def restored(site, api, export):
    """A new tenant with the log of an older export, and the notes of all erasures since."""
    copy, notes = site.tenant(), site.ledger.settings.erasures
    copy.cli("import", export)
    shutil.copytree(notes / api.name, notes / copy.name)
    return copy


def test_a_hold_on_a_user_keeps_all_of_theirs_until_it_is_released(api):
    World(api)
    held = hold(api, user_id=USER)
    later = api.believe(SUBJECT, "made", "after the hold")

    preview, done = (erase(api, user_id=USER, dry_run=one) for one in (True, False))

    [kept] = done["held"]
    assert (done["records"], kept["hold_id"], kept["reference"]) == (0, held["id"], "case-1")
    assert later["id"] in kept["ids"] and preview["held"] == done["held"]
    assert erase(api, id=held["id"])["records"] == 0
    [standing] = api.items("/v1/holds")
    assert standing["awaiting_erasure"] == len(kept["ids"]) + 1  # The hold names her too.
    assert api.items("/v1/holds", as_of_position=later["position"]) == [held]

    path, once = f"/v1/holds/{held['id']}", {"Idempotency-Key": "release"}
    replies = [api.call("DELETE", path, headers=once) for _ in range(2)]

    assert [reply["erased"] for reply in replies] == [standing["awaiting_erasure"]] * 2
    assert api.items("/v1/holds") == []
    assert MARKER not in dump(api) and f'"{USER}' not in dump(api)


def test_releasing_a_hold_that_held_up_no_erasure_erases_nothing(api):
    api.believe(SUBJECT, "p", 1)
    held = hold(api, user_id=USER)
    assert release(api, held) == release(api, held) == api.items("/v1/holds", released=True)[0]
    assert api.values(SUBJECT) == [1]


def test_a_release_erases_nothing_that_was_kept_or_written_since(api):
    source, kept = (api.believe(SUBJECT, "p", value)["id"] for value in ("source", "kept"))
    api.believe("firm", "p", "shielded", derived_from=[source])
    held = hold(api, ids=[source])
    erase(api, user_id=USER, keep=[kept], reference="request-7")
    returned = api.with_key(user_id=USER)
    returned.believe(SUBJECT, "p", "since", derived_from=[source])

    assert release(api, held)["erased"] == 2

    assert (returned.values(SUBJECT), api.values("firm")) == (["kept", "since"], [])
    assert "request-7" in api.get("/v1/events")["items"][-1]["body"]


@pytest.mark.parametrize(
    "what", [{"user_id": "odo"}, {"subject": "firm"}, {"ids": ["loan"]}, {"ids": ["loan-result"]}]
)
def test_a_held_decision_keeps_its_outcome_and_its_evidence_whoever_owns_that(api, what):
    deep, cited, other = (api.believe(SUBJECT, "p", value)["id"] for value in "abc")
    decide(api, "score", [deep], subject=SUBJECT)
    decide(api, "loan", [cited, "score"], subject="firm")
    if "user_id" in what:
        decide(api, "odos", ["loan"], subject="user:odo")
    hold(api, **what)

    done = erase(api, user_id=USER)

    assert (done["records"], done["held"][0]["ids"]) == (1, [deep, cited, "score", "score-result"])
    api.get(f"/v1/assertions/{other}", 404)
    assert [erase(api, id=one)["records"] for one in ("loan", "loan-result", "score-result")] == [
        0
    ] * 3


def test_a_cascade_stops_at_a_held_record(api):
    source = remember(api, "The source")
    held = hold(api, subject="firm")
    child, sibling = (
        api.believe(one, "p", 1, derived_from=[source["id"]]) for one in ("firm", "b")
    )

    done = erase(api, id=source["id"])

    assert done["records"] == 2 and done["held"] == [
        {"hold_id": held["id"], "reference": "case-1", "ids": [child["id"]]}
    ]
    assert api.items("/v1/assertions") == [child]
    api.get(f"/v1/assertions/{sibling['id']}", 404)


def test_a_record_stays_until_its_last_hold_is_released(api):
    belief = api.believe(SUBJECT, "p", 1)
    first, second = hold(api, ids=[belief["id"]]), hold(api, user_id=USER)
    assert len(erase(api, id=belief["id"])["held"]) == 2
    assert release(api, second)["erased"] == 0
    third = hold(api, subject=SUBJECT)
    assert release(api, first)["erased"] == 0
    assert [standing["awaiting_erasure"] for standing in api.items("/v1/holds")] == [1]
    assert release(api, third)["erased"] == 1 and api.values(SUBJECT) == []


def test_erasing_again_after_a_restore_obeys_the_holds_of_then_and_of_now(site, api, tmp_path):
    source = api.believe("a", "p", "source")
    first, second = (api.believe(one, "p", one, derived_from=[source["id"]]) for one in "bc")
    api.cli("export", "--output", export := tmp_path / "export.jsonl")
    hold(api, ids=[first["id"]])
    assert erase(api, id=source["id"])["records"] == 2
    copy = restored(site, api, export)
    hold(copy, subject="c")

    preview, done = (copy.cli_json("erase", "--again", one) for one in ("--dry-run", "--yes"))

    assert (done["records"], done["held"][0]["ids"]) == (1, [second["id"]])
    assert (preview["ids"], preview["held"]) == ([source["id"]], done["held"][:1])
    assert [kept["ids"] for kept in done["held"][1:]] == [[first["id"]]]  # That hold came back.
    assert copy.items("/v1/assertions") == [second, first]


def test_consolidation_by_a_user_leaves_what_is_held(api, clock):
    ines = api.with_key(user_id=USER)
    originals = remember_all(ines, COFFEE)
    faded = remember(ines, "A passing remark", memory_type="episodic", importance=0.1)
    held = hold(api, ids=[one["id"] for one in (*originals, faded)])
    clock.advance(days=400)

    def consolidate():
        done = ines.post("/v1/consolidate", {}, 200)
        return len(done["compressed"]), done["deleted"]

    assert consolidate() == (0, 0)
    release(api, held)
    assert consolidate() == (1, 1)


def test_a_hold_that_comes_during_a_consolidation_stops_it(api, clock, monkeypatch):
    originals, groups = remember_all(api, COFFEE, user_id=USER), consolidation._groups
    clock.advance(days=100)
    monkeypatch.setattr(
        consolidation, "_groups", lambda *given: hold(api, user_id=USER) and groups(*given)
    )
    assert api.post("/v1/consolidate", {}, 200)["compressed"] == []
    assert {again(api, one)["status"] for one in originals} == {"active"}


def test_a_hold_needs_an_admin_and_one_selector_that_exists(api):
    before = api.position
    for what in ({}, {"ids": []}, {"user_id": USER, "subject": "s"}):
        assert "exactly one" in hold(api, 422, **what)["detail"]
    assert "mistyped" in hold(api, 422, ids=["mistyped"])["detail"]
    for role in ("writer", "auditor"):
        hold(api.with_key(role), 403, user_id=USER)
        api.with_key(role).get("/v1/holds", 403)
    assert api.position == before


def test_a_hold_does_not_make_a_new_user_a_known_one(api):
    hold(api, user_id=USER)
    assert api.post("/v1/users/identify", {"user_id": USER})["is_new"]


def test_the_commands_place_list_and_release_a_hold(api):
    api.believe(SUBJECT, "p", 1)
    held = api.cli("holds", "place", "--user", USER, "--reference", "case-1").stdout.strip()
    assert held in api.cli("holds", "list").stdout
    assert f"{held} (case-1) keeps 1 records" in api.cli("erase", "--user", USER, "--yes").stdout
    assert "erases 2 records" in api.cli("holds", "release", held, "--dry-run").stdout
    assert api.values(SUBJECT) == [1]
    released = api.cli("holds", "release", held)
    assert "erases 2 records" in released.stderr and "Erased 2 records" in released.stdout
    assert api.cli_json("holds", "list") == {"items": []}
    api.cli("holds", "place", "--reference", "case-1", exits=2)


def test_erasing_a_thread_takes_one_users_conversation_and_what_came_from_it(api):
    maya = api.with_key(user_id="maya")
    turn = add(api, chat("U1 A1"))["items"][0]
    add(api, chat("U2 A2"), thread="other")
    add(api, chat("U3 A3"), user_id="odo")
    maya.believe("user:maya", "keeps", "bees", derived_from=[turn["id"]])
    maya.believe("user:maya", "likes", "tea")
    assert "user_id" in erase(api, 422, subject="s", thread="t")["detail"]
    assert erase(api, 422, thread="t")["detail"].startswith("thread: needs the `user_id`")

    assert api.cli_json("erase", "--user", "maya", "--thread", "t", "--yes")["records"] == 3

    assert add(api, chat("U1 A1"))["items"] == thread(maya) == []
    assert len(thread(maya, "other")) == len(thread(api, user_id="odo")) == 2
    assert maya.values("user:maya") == ["tea"]
