import json

import pytest

from ledger.domain.memories import fading
from ledger.domain.memories.memories import categorise
from tests.support.data import public_data
from tests.support.memories import again, found, link, links_of, recall, remember, remember_all
from tests.support.site import Site


def test_retention_is_that_of_the_model_it_comes_from():
    cases = json.loads(public_data("retention.json").read_bytes())["retention"]
    assert cases
    for case in cases:
        inputs = (case["days"], case["stability"], case["importance"], case["accessCount"])
        left = fading.retention(*inputs, fading.DECAY_DAYS[case["memoryType"]])
        assert left == pytest.approx(case["retention"], abs=1e-12), case


def test_stability_grows_as_in_the_model_it_comes_from():
    cases = json.loads(public_data("retention.json").read_bytes())["stability"]
    assert cases
    for case in cases:
        gain = fading.stability_gain(case["stability"], case["days"])
        assert case["stability"] + gain == pytest.approx(case["next"], abs=1e-6), case


@pytest.mark.parametrize(
    ("content", "kind"),
    [
        ("I went to the store yesterday", "episodic"),
        ("User went hiking at Mount Rainier on March 12", "episodic"),
        ("User runs every morning at 6am", "procedural"),
        ("First drain the tank, then open the valve", "procedural"),
        ("How to rotate the signing key", "procedural"),
        ("User prefers dark roast coffee", "semantic"),
        ("Authentication uses passkeys", "semantic"),
        ("Her stepfather lives in Chicago and collects helmets", "semantic"),
    ],
)
def test_categories_go_by_whole_words(content, kind):
    assert categorise(content) == kind


def test_each_type_fades_at_its_own_rate_and_a_pinned_one_never(api, clock):
    kinds = ("episodic", "semantic", "procedural")
    made = [remember(api, "a note", memory_type=kind) for kind in kinds]
    made += [remember(api, "a note", pinned=True), remember(api, "met Odo", memory_type="auto")]
    clock.advance(days=30)
    left = [again(api, one)["retention"] for one in made]
    assert left == pytest.approx([0.188876, 0.573753, 1, 1, 0.188876], abs=1e-5)


def test_fading_starts_when_it_occurred_and_never_before(api):
    assert remember(api, "long ago", occurred_at="2001-01-01")["retention"] < 1e-9
    assert remember(api, "far ahead", occurred_at="9999-01-01")["retention"] == 1
    assert found(api, "far ahead in May 9999") == ["far ahead"]


def test_a_memory_keeps_the_decay_that_it_was_recorded_with(new_database):
    with new_database() as place:
        with Site(*place, memory_decay_days={"semantic": 9}, memory_importance=0) as site:
            memory = remember(site.tenant("one"), "a note")
        with Site(*place) as site:
            site.clock.advance(days=2.7)
            assert again(site.tenant("one"), memory)["retention"] == pytest.approx(0.368, abs=1e-3)


def test_a_recall_strengthens_by_its_spacing_with_one_event_that_holds_no_text(api, clock):
    hive, swarm = remember_all(api, ["the hive is heavy", "the hive swarmed"])
    clock.advance(days=7)
    before = api.position
    assert [round(hit["retention"], 3) for hit in recall(api, "zygomatic hive")] == [0.878] * 2
    [event] = api.get("/v1/events", after=before)["items"]
    assert "zygomatic" not in event["body"] and "hive" not in event["body"]
    now = again(api, hive)
    assert (now["stability"], now["access_count"], now["retention"]) == (0.4, 1, 1)
    assert links_of(api, hive) == {swarm["id"]: 0.1}
    for expected in (0.6, 0.8, 1, 1):
        clock.advance(days=100)
        recall(api, "hive")
        assert again(api, hive)["stability"] == expected


def test_reading_and_readers_strengthen_nothing(api):
    memory, reader = remember(api, "the hive is heavy"), api.with_key("reader")
    before = api.position
    assert recall(reader, "hive") and found(api, "hive") and api.items("/v1/memories")
    assert (api.position, again(api, memory)["access_count"]) == (before, 0)


def test_a_retried_recall_strengthens_once_even_if_it_now_finds_more(api):
    memory, key = remember(api, "the hive is heavy"), {"Idempotency-Key": "once"}
    api.post("/v1/recall", {"query": "hive"}, headers=key)
    remember(api, "the hive swarmed")
    api.post("/v1/recall", {"query": "hive"}, 200, headers=key)
    api.post("/v1/recall", {"query": "heavy"}, 409, headers=key)
    assert again(api, memory)["access_count"] == 1


def test_being_recalled_together_links_only_within_one_owner(api):
    ines, odo = (remember(api, "keeps bees", user_id=user) for user in ("ines", "odo"))
    assert len(recall(api, "bees", all_users=True)) == 2
    assert links_of(api, ines) == links_of(api, odo) == {}


def test_a_user_reads_tenant_knowledge_but_cannot_change_or_strengthen_it(api):
    rule, ines = remember(api, "the gate closes at six", visibility="public"), api.scoped("ines")
    remember(api, "the gate code is secret")
    assert [hit["id"] for hit in recall(ines, "gate")] == [rule["id"]]
    assert again(ines, rule)["access_count"] == 0
    ines.post(f"/v1/memories/{rule['id']}/retract", status=403)
    link(ines, rule, remember(ines, "mine"), 403)


def test_links_have_no_direction_add_up_and_stop_at_one(api):
    one, other = remember_all(api, ["one", "other"])
    made = link(api, one, other)
    assert (made["from"], made["to"], made["strength"]) == (one["id"], other["id"], 0.5)
    assert link(api, other, one, strength=0.2)["strength"] == 0.7
    assert link(api, one, other, strength=0.9)["strength"] == 1
    assert links_of(api, other) == {one["id"]: 1}
    link(api, one, one, 422)
    link(api, one, {"id": api.believe("a", "b", "c")["id"]}, 422)
    api.post(f"/v1/memories/{other['id']}/retract")
    link(api, one, other, 409)
    assert links_of(api, one) == {}


def test_recall_follows_one_hop_over_strong_links_to_what_the_caller_sees(api):
    ines = api.scoped("ines")
    coffee, mug, weak, shelf = remember_all(ines, ["likes coffee", "blue mug", "tea", "shelf"])
    link(api, coffee, mug, strength=0.3)
    link(api, coffee, weak, strength=0.29)
    link(api, mug, shelf, strength=1)
    link(api, coffee, remember(api, "hidden", user_id="odo"), strength=1)
    hits = recall(ines, "coffee")
    assert [(hit["id"], hit["via"]) for hit in hits] == [
        (coffee["id"], None),
        (mug["id"], coffee["id"]),
    ]
    assert again(api, mug)["access_count"] == 0
    assert found(ines, "coffee", include_associations=False) == ["likes coffee"]


def test_a_retracted_memory_leaves_lists_and_recalls_but_can_still_be_read(api):
    memory = remember(api, "keeps bees", thread="t", project="farm")
    remember(api, "another", thread="u")
    assert [one["id"] for one in api.items("/v1/memories", thread="t")] == [memory["id"]]
    assert found(api, "bees")
    for _ in range(2):
        assert api.post(f"/v1/memories/{memory['id']}/retract")["status"] == "retracted"
    assert api.position == 3
    assert found(api, "bees") == api.items("/v1/memories", project="farm") == []


@pytest.mark.parametrize(
    "bad", [{"content": " \n"}, {"importance": 1.1}, {"memory_type": "dream"}, {"thred": "t"}]
)
def test_a_batch_with_a_bad_memory_writes_nothing(api, bad):
    items = [{"content": "fine"}, {"content": "also", **bad}]
    assert "items[1]" in api.post("/v1/memories/batch", {"items": items}, 422)["detail"]
    assert api.position == 0


def test_a_rebuild_gives_the_same_strengths(api, clock):
    hive, swarm, gone = remember_all(api, ["hive one", "hive two", "hive three"])
    link(api, hive, swarm)
    for _ in range(3):
        clock.advance(days=3)
        recall(api, "hive")
    api.post("/v1/erasures", {"id": gone["id"]})
    before = (again(api, hive), links_of(api, hive))
    assert (before[0]["access_count"], before[1]) == (3, {swarm["id"]: 0.8})
    api.cli("rebuild", "memories")
    assert (again(api, hive), links_of(api, hive)) == before


def test_erasing_a_recall_or_a_link_takes_back_what_it_gave(api, clock):
    ines = api.scoped("ines")
    hive, swarm = remember_all(ines, ["hive one", "hive two"])
    clock.advance(days=7)
    recall(api, "hive")
    before = again(api, hive)
    clock.advance(days=7)
    recall(ines, "hive")
    link(ines, hive, swarm)
    api.post("/v1/erasures", {"user_id": "ines", "keep": [hive["id"], swarm["id"]]})
    assert again(api, hive) | {"retention": 1} == before
    assert links_of(api, hive) == {swarm["id"]: 0.1}
