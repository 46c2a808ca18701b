"""A user's id means the same at every door, and a near miss is refused."""

import pytest

from ledger.service.engine import write

NEAR = ["INÉS", "inés ", "\u00a0inés", "user:inés", "User: Inés"]


@pytest.mark.parametrize("name", NEAR)
def test_a_near_match_is_never_held_disclosed_or_erased(api, name):
    api.believe("user:inés", "hobby", "bees")
    before = api.position
    refusals = [
        api.post("/v1/holds", {"user_id": name, "reference": "case"}, status=422),
        api.post("/v1/erasures", {"user_id": name}, status=422),
        api.post("/v1/erasures", {"user_id": name, "dry_run": True}, status=422),
        api.post("/v1/erasures", {"user_id": name, "thread": "t"}, status=422),
        api.get("/v1/disclosure", user_id=name, status=422),
    ]
    assert all('did you mean "inés"' in reply["detail"] for reply in refusals)
    assert api.position == before and api.values("user:inés") == ["bees"]


def test_a_key_a_mention_a_subject_and_a_thread_have_near_matches_too(api):
    api.with_key(user_id="kim")
    api.believe("user:Odo", "hobby", "chess", user_id="ada")
    said = [{"role": "user", "content": "Hello"}]
    api.post("/v1/messages", {"messages": said, "user_id": "ada", "thread": "Trip"})
    for target in ({"user_id": "Kim"}, {"user_id": "odo"}, {"subject": "odo"}):
        api.post("/v1/erasures", target, status=422)
        api.post("/v1/holds", {**target, "reference": "case"}, status=422)
    api.post("/v1/erasures", {"user_id": "ada", "thread": "trip"}, status=422)
    assert '"kim"' in api.cli("erase", "--user", "user:kim", "--yes", exits=2).stderr
    for unlike in ({"user_id": "ki"}, {"user_id": "%"}, {"user_id": "kim", "thread": "trip"}):
        assert api.post("/v1/erasures", unlike)["records"] == 0


def test_a_hold_may_come_first_but_not_under_a_subjects_name(api):
    api.post("/v1/holds", {"user_id": "user:ines", "reference": "case"}, status=422)
    api.post("/v1/holds", {"user_id": "ines", "reference": "case"}, status=201)


def test_a_new_id_with_an_edge_space_is_refused_and_nothing_is_written(api):
    said = [{"role": "user", "content": "Hi"}, {"role": "user", "content": "Ho", "user_id": "b\n"}]
    refusals = [
        api.post("/v1/memories", {"content": "a note", "user_id": "ada "}, status=422),
        api.post("/v1/memories", {"content": "a note", "agent_id": " bot"}, status=422),
        api.scoped(user="ada ").post("/v1/memories", {"content": "a note"}, status=422),
        api.post("/v1/messages", {"messages": said, "user_id": "ada"}, status=422),
        api.believe("user: ada", "hobby", "bees", status=422),
        api.post("/v1/keys", {"role": "writer", "user_id": "ada\t"}, status=422),
        api.post("/v1/holds", {"user_id": "ada ", "reference": "case"}, status=422),
    ]
    assert all("starts or ends with a space" in str(reply) for reply in refusals)
    assert api.position == 0


def test_ids_that_are_stored_stay_usable_and_match_exactly(api, monkeypatch):
    names = ["ines", "Ines", "ines ", "user:ines"]
    with monkeypatch.context() as earlier_release:
        earlier_release.setattr(write, "has_edge_space", lambda _name: False)
        for name in names:
            api.post("/v1/memories", {"content": "a note", "user_id": name})
    api.post("/v1/memories", {"content": "another", "user_id": "ines "}, status=201)
    api.post("/v1/holds", {"user_id": "user:ines", "reference": "case"}, status=201)
    taken = [api.post("/v1/erasures", {"user_id": name})["records"] for name in names]
    assert taken == [1, 1, 2, 0]
