from ledger.domain.beliefs.vocabulary import EntityRelationship, OrgRelationship, inverse_of

PATH = "/v1/relationships"


def relate(api, start, kind, end, status=None, **fields):
    body = {"from_subject": start, "relationship_type": kind, "to_subject": end, **fields}
    return api.post(PATH, body, status)


def kinds(api, **query):
    return [edge["relationship_type"] for edge in api.items(PATH, **query)]


def test_every_standard_type_is_the_inverse_of_its_inverse():
    for kind in *OrgRelationship, *EntityRelationship:
        assert inverse_of(inverse_of(kind)) == kind
    assert [inverse_of(kind) for kind in ("manages", "knows", "x")] == ["reports_to", "knows", None]


def test_a_relationship_is_found_from_either_end(api):
    edge = relate(api, "person:odo", "manages", "user:ines", 201)
    assert (edge["inverse_type"], edge["confidence"], edge["user_id"]) == (
        "reports_to",
        0.85,
        "ines",
    )
    relate(api, "user:ines", "owns", "hive")
    relate(api, "hive", "part_of", "apiary")
    assert kinds(api, subject="user:ines") == ["owns", "manages"]
    assert kinds(api, from_subject="user:ines") == ["owns"]
    assert kinds(api, to_subject="user:ines") == ["manages"]
    assert kinds(api, subject="hive", relationship_type="owns") == ["owns"]
    assert kinds(api) == ["part_of", "owns", "manages"]


def test_pages_over_both_ends_miss_and_repeat_nothing(api):
    ends = [("hub", "a"), ("hub", "b"), ("c", "hub"), ("hub", "hub"), ("d", "hub"), ("e", "hub")]
    made = [relate(api, start, "knows", end)["id"] for start, end in ends]
    for limit in 1, 2, 4, 6:
        assert [edge["id"] for edge in api.items(PATH, subject="hub", limit=limit)] == made[::-1]


def test_saying_it_again_reinforces_it(api):
    first = relate(api, "a", "knows", "b", 201, confidence="low")
    assert relate(api, "a", "knows", "b", 200)["confidence"] == 0.5
    again = relate(api, "a", "knows", "b", 200, confidence=0.9)
    assert (again["id"], again["confidence"], again["reinforcements"]) == (first["id"], 0.9, 2)
    relate(api, "a", "knows", "b", 201, valid_from="2001-01-01", valid_to="2002-01-01")


def test_an_ended_relationship_still_answers_for_earlier_times(api):
    edge = relate(api, "odo", "works_at", "quill", valid_from="2020-01-01")
    relate(api, "quill", "employs", "odo", valid_from="2020-01-01")
    before, end = api.position, f"{PATH}/{edge['id']}/end"
    assert api.post(end, {"valid_to": "2019-01-01"}, 422)["detail"].startswith("valid_to")
    ended = api.post(end, {"valid_to": "2023-12-31"})
    assert api.post(end) == ended
    assert kinds(api, valid_at="2024-01-01") == kinds(api, valid_at="2019-12-31") == []
    both = ["employs", "works_at"]
    assert kinds(api, valid_at="2023-12-31") == kinds(api, as_of_position=before) == both


def test_a_retraction_covers_all_time_and_the_inverse(api):
    edge = relate(api, "odo", "manages", "ann", valid_from=None)
    relate(api, "ann", "reports_to", "odo")
    relate(api, "ann", "mentors", "odo")
    before, path = api.position, f"{PATH}/{edge['id']}"
    assert api.post(f"{path}/retract")["status"] == "retracted"
    assert api.post(f"{path}/retract") == api.get(path)
    assert api.position == before + 2
    assert (kinds(api), kinds(api, valid_at="2001-01-01")) == (["mentors"], [])
    assert len(kinds(api, as_of_position=before)) == 3
    api.post(f"{path}/end", status=409)


def test_erasing_a_subject_takes_its_relationships_at_both_ends(api):
    for start, end in ("odo", "ann"), ("ann", "bo"), ("bo", "odo"):
        relate(api, start, "knows", end)
    assert api.post("/v1/erasures", {"subject": "ann"})["records"] == 2
    assert [edge["from_subject"] for edge in api.items(PATH)] == ["bo"]
