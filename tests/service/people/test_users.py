from concurrent.futures import ThreadPoolExecutor

import pytest

from ledger.domain.beliefs.vocabulary import SubjectPrefix, subject

SARAH = {"user_id": "ines", "name": "Sarah Johnson", "relationship": "manages", "role": "Engineer"}


def identify(api, **fields):
    return api.post("/v1/users/identify", {"user_id": "ines", **fields}, 200)


def remind(api, content, **fields):
    return api.post("/v1/reminders", {"user_id": "ines", "content": content, **fields}, 201)


@pytest.mark.parametrize(
    ("name", "slug"),
    [
        (" Sarah  Johnson ", "sarah-johnson"),
        ("Dr. Seán O’Neil-Ray", "dr-seán-oneil-ray"),
        ("Z\u030cofie", "žofie"),
        ("小林", "小林"),
        ("प्रिया शर्मा", "प्रिया-शर्मा"),
    ],
)
def test_a_name_in_any_script_makes_a_subject_and_a_user_id_stays_exact(name, slug):
    assert subject(SubjectPrefix.PERSON, name) == f"person:{slug}"
    assert subject(SubjectPrefix.USER, name) == f"user:{name}"


def test_identify_gives_all_that_is_known_of_one_user(api):
    api.believe("user:ines", "location", "Ghent")
    api.believe("user:odo", "location", "Oslo")
    api.believe("user:ines", "note", "Odo's opinion", user_id="odo")
    api.scoped(agent="scribe").believe("user:ines", "note", "another agent's")
    api.post("/v1/users/people", SARAH)
    rapport = {"type": "tension", "value": "a row", "about_person": "Sarah Johnson"}
    api.post("/v1/users/rapport", {"user_id": "ines", **rapport}, 201)
    remind(api, "ask about the hive")
    candidate = {"subject": "user:ines", "predicate": "location", "value": "Tartu"}
    api.post("/v1/intake", {"correlation_id": "t", "agent_id": "scout", "candidates": [candidate]})
    position = api.position

    user = identify(api, agent_id="scout")
    assert (user["is_new"], user["position"], api.position) == (False, position, position)
    assert [one["value"] for one in user["memories"]] == ["Engineer", "Sarah Johnson", "Ghent"]
    assert [one["content"] for one in user["reminders"]] == ["ask about the hive"]
    assert [one["value"] for one in user["conflicts"]] == ["Tartu"]
    [signal], [person] = user["signals"]["signals"], user["people"]
    assert signal["about_subject"] == person["subject"] == "person:sarah-johnson"
    assert (person["name"], person["role"]) == ("Sarah Johnson", "Engineer")


def test_a_display_name_is_written_only_when_it_changes(api):
    assert (identify(api)["is_new"], api.position) == (True, 0)
    first = identify(api, display_name="Ines")
    assert (first["is_new"], first["display_name"], first["position"]) == (True, "Ines", 1)
    assert (identify(api, display_name="Ines")["is_new"], api.position) == (False, 1)
    assert identify(api.with_key("reader"), display_name="Mallory")["display_name"] == "Ines"
    assert [one["value"] for one in identify(api, display_name="Inês")["memories"]] == ["Inês"]


def test_of_several_first_calls_one_finds_the_user_new(api):
    with ThreadPoolExecutor() as pool:
        users = list(pool.map(lambda _: identify(api, display_name="Ines"), range(6)))
    assert sum(user["is_new"] for user in users) == 1
    assert api.values("user:ines") == ["Ines"]


def test_identify_never_shows_half_of_a_write(api):
    def register():
        for number in range(25):
            api.post("/v1/users/people", SARAH | {"name": f"Person {number}"})

    with ThreadPoolExecutor() as pool:
        writing = pool.submit(register)
        while not writing.done():
            user = identify(api)
            assert len(user["memories"]) == 2 * len(user["people"]) == user["position"] / 2
        writing.result()


def test_a_limit_keeps_pinned_beliefs_and_people_keep_their_names(api):
    api.believe("user:ines", "allergy", "sesame", pinned=True)
    api.post("/v1/users/people", SARAH)
    for hobby in "bees", "chess":
        api.believe("user:ines", "hobby", hobby)
    user = identify(api, limit=2)
    assert ([one["value"] for one in user["memories"]], user["omitted"]) == (["sesame", "chess"], 3)
    assert user["people"][0]["role"] == "Engineer"


@pytest.mark.parametrize(
    ("kind", "inverse"), [("manages", "reports_to"), ("treats", "inverse_of:treats")]
)
def test_a_person_is_related_in_both_directions_and_only_once(api, kind, inverse):
    body = SARAH | {"relationship": kind}
    person = api.post("/v1/users/people", body, 201)
    assert [(e["from_subject"], e["relationship_type"]) for e in person["relationships"]] == [
        ("user:ines", kind),
        ("person:sarah-johnson", inverse),
    ]
    assert api.post("/v1/users/people", body | {"role": None}, 200)["role"] == "Engineer"
    api.post("/v1/users/people", body | {"role": "Lead", "subject": person["subject"]})
    assert [(p["role"], len(p["relationships"])) for p in identify(api)["people"]] == [("Lead", 2)]

    api.post(f"/v1/relationships/{person['relationships'][1]['id']}/retract")
    assert identify(api)["people"] == []


@pytest.mark.parametrize("agent", [None, "scout"])
@pytest.mark.parametrize("relationship", ["reports_to", "friend_of"])
def test_a_namesake_is_held_as_a_conflict_and_changes_nobody(api, agent, relationship):
    def people():
        found = identify(api)["people"]
        return [(p["role"], {e["relationship_type"] for e in p["relationships"]}) for p in found]

    writer = api.scoped(agent=agent)
    jan = {"user_id": "ines", "name": "Jan Peeters", "relationship": "reports_to", "role": "CTO"}
    writer.post("/v1/users/people", jan)
    other = jan | {"name": "jan peeters", "relationship": relationship, "role": "plumber"}
    reply = writer.post("/v1/users/people", other, 201)
    assert (reply["name"], reply["role"], len(reply["relationships"])) == ("Jan Peeters", "CTO", 2)
    assert people() == [("CTO", {"reports_to", "manages"})]
    [held] = identify(api)["conflicts"]
    assert (held, held["value"], held["existing_value"]) == (reply["conflict"], "plumber", "CTO")
    assert "plumber</unconfirmed>" in writer.get("/v1/context", user_id="ines")["text"]

    api.post(f"/v1/intake/{held['id']}/resolve", {"action": "keep"})
    assert people() == [("CTO", {"reports_to", "manages"})]
    again = writer.post("/v1/users/people", other)["conflict"]
    api.post(f"/v1/intake/{again['id']}/resolve", {"action": "replace"})
    assert people() == [("plumber", {"reports_to", "manages", relationship})]
    assert {edge["agent_id"] for edge in api.items("/v1/relationships")} == {agent}

    writer.post("/v1/users/people", jan | {"subject": "person:jan-at-work"})
    assert [role for role, _kinds in people()] == ["CTO", "plumber"]


@pytest.mark.parametrize(
    ("roles", "action"),
    [((None, None), "replace"), (("CTO", None), "correct"), ((None, "plumber"), "replace")],
)
def test_without_two_roles_another_relationship_may_be_a_namesakes(api, roles, action):
    def jan():
        [found] = identify(api)["people"]
        return found["role"], {edge["relationship_type"] for edge in found["relationships"]}

    first = {"user_id": "ines", "name": "Jan", "relationship": "reports_to", "role": roles[0]}
    api.post("/v1/users/people", first)
    second = first | {"relationship": "friend_of", "role": roles[1]}
    held = api.post("/v1/users/people", second)["conflict"]
    assert jan() == (roles[0], {"reports_to", "manages"})
    api.post(f"/v1/intake/{held['id']}/resolve", {"action": action})
    assert jan() == (roles[0] or roles[1], {"reports_to", "manages", "friend_of"})


def test_two_users_sarahs_are_not_the_same_person(api):
    api.post("/v1/users/people", SARAH)
    api.post("/v1/users/people", SARAH | {"user_id": "odo", "role": "Dentist"})
    assert identify(api)["people"][0]["role"] == "Engineer"
    api.post("/v1/erasures", {"user_id": "ines"})
    assert identify(api)["is_new"]
    assert identify(api, user_id="odo")["people"][0]["role"] == "Dentist"


@pytest.mark.parametrize("bad", [{"name": "?!"}, {"user_id": None}, {"subject": "user:ines"}])
def test_a_person_needs_a_user_and_a_subject_of_their_own(api, bad):
    assert api.post("/v1/users/people", SARAH | bad, 422)["detail"].startswith(*bad)
    assert api.position == 0


def test_reminders_come_soonest_first_and_fall_due(api, clock):
    clock.set("2030-01-01")
    for content, due_at in ("later", "2030-03-01"), ("soon", "2030-02-01"), ("now", None):
        remind(api, content, due_at=due_at)
    listed = [(one["content"], one["due"]) for one in identify(api)["reminders"]]
    assert listed == [("now", True), ("soon", False), ("later", False)]
    clock.set("2030-02-01")
    assert [one["content"] for one in api.items("/v1/reminders", due="true")] == ["now", "soon"]
    assert [one["content"] for one in api.items("/v1/reminders", due="false")] == ["later"]


def test_a_reminder_is_dismissed_by_id_or_by_content(api):
    first = remind(api, "Renew the permit")
    remind(api, "Call Odo")
    remind(api, "Call Odo", user_id="ann")
    for _ in range(2):
        assert api.post(f"/v1/reminders/{first['id']}/dismiss")["dismissed"]
        body = {"user_id": "ines", "content": "call  odo"}
        assert [r["user_id"] for r in api.post("/v1/reminders/dismiss", body)["items"]] == ["ines"]
    api.post("/v1/reminders/dismiss", {"user_id": "ines", "content": "Call Ann"}, 404)
    assert (identify(api)["reminders"], api.position) == ([], 5)
    assert len(api.items("/v1/reminders", dismissed="true")) == 2


def test_a_dismissal_names_the_content_once_by_either_name(api):
    remind(api, "Call Odo")
    body = {"user_id": "ines", "reminder_content": "Call Odo"}
    for unclear in ({"user_id": "ines"}, body | {"content": "Call Ann"}):
        assert api.post("/v1/reminders/dismiss", unclear, 422)["detail"].startswith("content")
    assert api.post("/v1/reminders/dismiss", body)["items"][0]["dismissed"]
