import pytest

from ledger.service.engine.use_cases import writes
from ledger.service.people.users import resolve_user

PATH = "/v1/users/profiles"
ORCID = "0000-0002-1825-0097"


@writes("test_profiles.resolved")
def resolved(write, reference):
    return resolve_user(write, reference)


def test_an_address_has_one_spelling_and_one_user(api):
    given = {"email": " Ines@Example.org", "orcid": f"https://orcid.org/{ORCID}"}
    profile = api.post(PATH, {"user_id": "ines", **given}, 201)
    assert (profile["email"], profile["orcid"]) == ("ines@example.org", ORCID)
    for taken in {"email": "INES@example.org"}, {"orcid": ORCID.replace("-", "")}:
        api.post(PATH, {"user_id": "odo", **taken}, 409)

    cleared = api.post(PATH, {"user_id": "ines", "email": None}, 200)
    assert (cleared["id"], cleared["email"], cleared["orcid"]) == (profile["id"], None, ORCID)
    api.post(PATH, {"user_id": "odo", "email": "ines@example.org"}, 201)
    assert [one["user_id"] for one in api.items(PATH, email="Ines@example.org")] == ["odo"]


@pytest.mark.parametrize(
    "given", [{"email": "ines"}, {"email": "a@b, c@d"}, {"orcid": "0000-0002-1825-0098"}]
)
def test_a_malformed_address_is_refused(api, given):
    assert api.post(PATH, {"user_id": "ines", **given}, 422)["detail"].startswith(*given)


def test_only_an_admin_sets_a_profile_and_a_user_reads_only_their_own(api):
    for user in "ines", "odo":
        api.post(PATH, {"user_id": user, "email": f"{user}@example.org"})
    ines = api.with_key(user_id="ines")
    ines.post(PATH, {"email": "boss@example.org"}, 403)
    assert [one["email"] for one in ines.items(PATH)] == ["ines@example.org"]
    assert ines.items(PATH, email="odo@example.org") == []


def test_a_user_is_found_by_id_email_or_orcid(api):
    api.post(PATH, {"user_id": "ines", "email": "i@example.org", "orcid": "0000-0002-1694-233x"})
    api.believe("user:odo@example.org", "hobby", "bees")
    expected = {
        "ines": "ines",
        "I@example.org": "ines",
        "orcid.org/0000-0002-1694-233X": "ines",
        "odo@example.org": "odo@example.org",
        "nobody@example.org": None,
        ORCID: None,
    }
    assert {name: api.run(resolved, name) for name in expected} == expected


def test_erasing_a_user_frees_their_address(api):
    api.post(PATH, {"user_id": "ines", "email": "i@example.org"})
    api.post("/v1/erasures", {"user_id": "ines"})
    api.post(PATH, {"user_id": "odo", "email": "i@example.org"}, 201)
    assert [one["user_id"] for one in api.items(PATH)] == ["odo"]
