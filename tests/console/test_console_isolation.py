"""Every screen is aimed at Ines's records by those who may not see them."""

import re
from typing import NamedTuple

import pytest

from ledger.console.pages import SCREENS
from ledger.server import create_site
from tests.cases import MARKER, SUBJECT, USER, World
from tests.support.api import HTTP
from tests.support.console import Console, words_of


class Case(NamedTuple):
    """`shows`: the rightful caller is shown MARKER. `differs`: why a stranger's page may vary."""

    id: str = ""
    given: dict = {}  # noqa: RUF012
    shows: bool = True
    admin: bool = False
    differs: str | None = None


_THE_HEAD = "the head's position is the tenant's"
_THE_NAME = "each log is signed under its own name"
CASES = {
    "GET /": Case(),
    "GET /subjects": Case(),
    "GET /hits": Case(given={"q": "bees"}),
    "GET /subject": Case(given={"name": SUBJECT}),
    "GET /users": Case(shows=False),
    "GET /user": Case(given={"id": USER, "q": "bees"}),
    "GET /thread": Case(given={"name": "talk"}),
    "GET /turns/{id:str}": Case("turn"),
    "GET /beliefs/{id:str}": Case("belief"),
    "GET /records/{id:str}": Case("signal"),
    "GET /documents": Case(),
    "GET /document": Case(given={"key": "notes", "user": USER, "agent": "scout"}),
    "GET /signals": Case(given={"user": USER}),
    "GET /decisions": Case(),
    "GET /decisions/{id:str}": Case("decision"),
    "GET /decisions.csv": Case(),
    "GET /disclosure.html": Case(given={"user_id": USER}, admin=True, differs=_THE_HEAD),
    "GET /calibration": Case(),
    "GET /conflicts": Case(),
    "GET /log": Case(given={"user": USER}, admin=True),
    "GET /status": Case(shows=False, differs=_THE_HEAD),
    "GET /erasure": Case(shows=False, admin=True),
    "GET /extractors": Case(shows=False),
    "GET /corrections/{id:str}": Case("belief", {"remedy": "retract"}),
    "GET /holds": Case(shows=False, admin=True),
    "GET /retention": Case(given={"kind": "memory", "days": 1}, shows=False, admin=True),
    "POST /corrections/{id:str}": Case("belief", {"remedy": "pin", "reason": "sure"}),
    "POST /holds": Case(given={"name": "odo", "reference": "c-1"}, shows=False, admin=True),
    "POST /holds/{id:str}/release": Case("hold", shows=False, admin=True),
    "POST /retention": Case(given={"kind": "reminder", "days": 999}, shows=False, admin=True),
    "POST /conflicts/{id:str}": Case("clash", {"action": "replace"}, shows=False),
    "POST /checkpoint": Case(shows=False, admin=True, differs=_THE_NAME),
    "POST /projections/{name:str}/rebuild": Case(
        "beliefs", shows=False, admin=True, differs=_THE_NAME
    ),
    "POST /erasure": Case(given={"by": "user_id", "name": USER}, admin=True),
}
WITHOUT_RECORDS = {
    *("GET /sign-in", "POST /sign-in", "POST /sign-out", "GET /{unknown:path}"),
    *("GET /static/{file_path:path}", "HEAD /static/{file_path:path}"),
}


def test_every_route_of_the_console_has_a_case(lite):
    served = {
        f"{method} {route.path.removeprefix('/console') or '/'}"
        for route in create_site(lite.ledger).routes
        if route.path.startswith("/console")
        for method in route.methods - {"OPTIONS"}
    }
    assert served - WITHOUT_RECORDS == set(CASES)


def attempt(console, name, ids):
    (method, path), case = name.split(), CASES[name]
    path = re.sub(r"\{.*\}", ids.get(case.id, case.id), path)
    seen = {"seen": ids["position"]} if "POST /corrections" in name else {}
    reply = (console.get if method == "GET" else console.post)(path, **case.given, **seen)
    # Times of day and ids of requests and keys differ from one reply to the next.
    words = re.sub(r"Request \w+|key_\w+|\d\d:\d\d", "", words_of(reply))
    return reply.status_code, words, reply.text.replace(ids["decision"], "")


def visitors(admin):
    keys = [admin.with_key(user_id="odo"), admin.with_key(user_id=USER, agent_id="rival")]
    return [Console(key) for key in keys]


def test_a_stranger_is_shown_what_an_empty_ledger_would_show(site, api):
    world = World(api)
    world.ines.believe(SUBJECT, "timezone", "UTC")
    api.call("PUT", "/v1/documents/notes", {"text": MARKER, "user_id": USER, "agent_id": "scout"})
    said = {"thread": "talk", "messages": [{"role": "user", "content": MARKER}]}
    world.ids["turn"] = world.ines.post("/v1/messages", said)["items"][0]["id"]
    candidate = {"subject": SUBJECT, "predicate": "timezone", "value": MARKER}
    heard = world.ines.post("/v1/intake", {"correlation_id": "c", "candidates": [candidate]})
    ids, before = {**world.ids, "clash": heard["items"][0]["id"]}, api.position
    ids["position"] = before
    pairs = [(Console(site.tenant()), Console(site.tenant()))]
    pairs += zip(visitors(api), visitors(site.tenant()), strict=True)
    for name, case in CASES.items():
        for stranger, control in pairs:
            status, words, page = attempt(stranger, name, ids)
            expected_status, expected_words, _ = attempt(control, name, ids)
            assert status == expected_status < 500, name
            assert MARKER not in page, name
            assert case.differs or words == expected_words, name
    assert api.position == before

    # A case is a real one only if it works for the rightful caller.
    ines, admin = Console(world.ines), Console(api)
    for name, case in CASES.items():
        status, words, _ = attempt(admin if case.admin else ines, name, ids)
        assert status == 200, name
        assert MARKER in words or not case.shows, name
        assert not case.admin or attempt(ines, name, ids)[0] == 403, name


@pytest.mark.parametrize("screen", SCREENS, ids=lambda one: f"{one.method} {one.path}")
def test_no_screen_answers_without_a_session(lite, story, screen):
    address = f"{lite.url}/console{re.sub(r'[{].*[}]', 'x', screen.path)}"
    reply = HTTP.request(screen.method, address, headers={"Authorization": f"Bearer {story.key}"})
    assert (reply.status_code, reply.text) == (303, "")
    assert reply.url.join(reply.headers["location"]).path == "/console/sign-in"


def test_a_records_history_leaves_out_the_ids_that_the_reader_cannot_see(lite):
    api, felt = lite.tenant(), {"user_id": USER, "content": "hm"}
    shared = api.post("/v1/signals", {**felt, "type": "concern"})["id"]
    own = api.post("/v1/signals", {**felt, "type": "gratitude", "agent_id": "scout"})["id"]
    api.post(f"/v1/signals/{shared}/resolve", {"resolved_by": own})
    assert own in Console(api.with_key(agent_id="scout")).read(f"/records/{shared}")
    assert own not in Console(api.with_key(agent_id="rival")).read(f"/records/{shared}")
