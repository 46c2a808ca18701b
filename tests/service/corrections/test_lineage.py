"""Forgetting and erasure follow a corrected memory or relationship back to what it corrected."""

import pytest

from tests.guarantees.test_erasure import dump, erase
from tests.importers.test_merge import Laptop
from tests.service.audit.test_erasure_links import turns
from tests.support.chats import add


def correct(api, record_id, *texts):
    for text in texts:
        record_id = api.post("/v1/correct", {"id": record_id, "value": text})["id"]
    return record_id


def note(api, text, user_id="maya", **fields):
    return api.post("/v1/memories", {"content": text, "user_id": user_id, **fields})["id"]


@pytest.mark.parametrize("which", [0, 1])
def test_a_corrected_turn_is_erased_with_its_thread(api, which):
    said = add(api, turns("I take warfarin at nine", "Good to know"))["items"]
    correct(api, said[which]["id"], "Take heparin at ten", "Take heparin at noon")
    erase(api, user_id="maya", thread="t")
    assert "heparin" not in dump(api) and "warfarin" not in dump(api)


def test_a_corrected_note_is_erased_with_its_earlier_texts(api):
    old = note(api, "Has narcolepsy since 2019")
    erase(api, id=correct(api, old, "Has narcolepsy since 2018", "Has narcolepsy since 2017"))
    assert "narcolepsy" not in dump(api)


def test_a_fact_takes_the_turn_as_it_was_first_said_and_the_reply_to_that(api):
    turn = add(api, turns("I have lupus since May", "Sorry about the lupus"))["items"][0]["id"]
    fact = api.believe("user:maya", "diagnosis", "lupus", derived_from=[turn])["id"]
    correct(api, turn, "I have lupus since June")
    api.post("/v1/forget", {"id": fact})
    assert api.items("/v1/memories") == []
    erase(api, id=fact)
    assert "lupus" not in dump(api)


def test_a_writers_own_metadata_takes_no_standing_memory_and_no_other_users(api):
    standing, others = note(api, "Keeps bees"), note(api, "Keeps goats", "odo")
    api.post(f"/v1/memories/{others}/retract")
    for name in (standing, others):
        assert erase(api, id=note(api, "Hums", metadata={"corrects": name}))["records"] == 1


def test_the_link_outlasts_a_merge(site, api, tmp_path):
    laptop = Laptop(site, api, tmp_path)
    correct(laptop.me, note(laptop.me, "Has gout since 2019", "login"), "Has gout since 2018")
    note(api, "Keeps bees")
    laptop.merge()
    [merged] = api.items("/v1/memories", user_id="ada")
    assert erase(api, id=merged["id"])["records"] == 2


def marry(api):
    edge = {"from_subject": "user:maya", "to_subject": "person:quentin", "user_id": "maya"}
    return api.post("/v1/relationships", edge | {"relationship_type": "spouse"})["id"]


@pytest.mark.parametrize("changed", [False, True])
@pytest.mark.parametrize("reason", ["It is Xerxes", "A slip"])
def test_no_reason_names_an_erased_person(api, changed, reason):
    correction = {"value": "person:xerxes", "reason": reason, "changed": changed}
    api.post("/v1/correct", {"id": marry(api), **correction})
    erase(api, user_id="maya", subject="person:xerxes")
    assert "xerxes" not in dump(api).lower()
    assert ("quentin" in dump(api)) == (reason == "A slip")


def test_a_corrected_relationship_gains_no_start_that_nobody_gave(api):
    correct(api, marry(api), "person:xerxes")
    text = api.get("/v1/context", user_id="maya", query="spouse")["text"]
    assert "xerxes" in text and "since=" not in text
