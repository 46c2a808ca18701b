"""Record this version for later ones to be held to: `python -m tests.compat.record`.

Run it once, when releasing. What it wrote for a release is never changed again.
"""

import json
import re
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path
from urllib.parse import urlencode

import ledger
from ledger.service.engine import rebuilds
from ops import postgres
from ops.wiring import CATALOG, ROUTES
from tests.cases import AGENT, SUBJECT, USER, World, calls
from tests.cases.extraction import extract
from tests.cases.knowledge import FRIEND
from tests.compat.surface import shown_names, snapshot
from tests.support.chats import chat
from tests.support.site import Site

RELEASES = Path(__file__).with_name("releases")
SHOWN = Path(__file__).with_name("shown")
TENANT = "recorded"
# In the future, so that whatever a later import appends does not move the ledger's now.
THEN, LATER = "2100-01-01T00:00:00Z", "2100-01-01T06:00:00Z"

_NOT_OF_THE_DATA = ("status", "keys", "events", "checkpoint", "proofs", "exports", "me")
# It names the log's head, which an import moves.
_NOT_OF_THE_DATA += ("disclosure",)
_PROSE = ("/v1/disclosure.html", "/v1/decisions.csv", "/v1/context", "/v1/knowledge/briefing")


def tell_story(admin, scratch):
    """Write every type of event. Gives the ids that `tests.cases` asks about."""
    world = World(admin)
    ines, ids = world.ines, world.ids
    for cardinality in ("many", "one"):
        admin.call("PUT", "/v1/predicates/desk", {"cardinality": cardinality})
    ines.believe(SUBJECT, "desk", "A", valid_from="2020-01-01")
    for value in ("B", "B", "C"):
        desk = ines.believe(SUBJECT, "desk", value, valid_from="2021-01-01")
    ines.call("PATCH", f"/v1/assertions/{desk['id']}", {"tags": ["é"]})
    ines.post(f"/v1/assertions/{desk['id']}/retract", {"restore_previous": True})
    ines.post(f"/v1/signals/{ids['signal']}/resolve")
    edge = {"from_subject": SUBJECT, "to_subject": "team:bees", "relationship_type": "member_of"}
    for action in ("end", "retract"):
        edge_id, _reinforced = (ines.post("/v1/relationships", edge)["id"] for _ in range(2))
        ines.post(f"/v1/relationships/{edge_id}/{action}")
    admin.call("PATCH", f"/v1/agents/{AGENT}", {"instructions": "Count the frames."})
    admin.call("DELETE", "/v1/agents/" + admin.post("/v1/agents", {"name": "Scribe"})["id"])
    for email in ("odo@example.org", "odo@example.net"):
        admin.post("/v1/users/profiles", {"user_id": "odo", "email": email})
    ines.post(f"/v1/reminders/{ids['reminder']}/dismiss")
    ines.post(f"/v1/intake/{ids['conflict']}/acknowledge")
    ines.post(f"/v1/intake/{ids['conflict']}/resolve", {"action": "replace"})
    ines.post("/v1/shares/revoke", {"recipient": FRIEND})
    ines.post(f"/v1/memories/{ids['other_memory']}/retract")
    [summary] = [one for one in ines.items("/v1/memories") if one["summarises"]]
    admin.post("/v1/erasures", {"id": summary["id"], "reference": "case 1"})
    spared = admin.believe("user:odo", "debt", "a jar")["id"]
    hold = admin.post("/v1/holds", {"ids": [spared], "reference": "case 2"})["id"]
    admin.post("/v1/erasures", {"id": spared, "reference": "case 3"})
    admin.call("DELETE", f"/v1/holds/{hold}")
    admin.call("PUT", "/v1/retention/rules/intake_item", {"days": 36000, "with_derived": True})
    tell_of_extractors(world)
    for words in ("U1 A1 U2 A2", "U1 A1 U2 A3", "U1 A1 U2 A2 U3"):
        ines.post("/v1/messages", {"messages": chat(words), "thread": "branches", "extract": False})
    row = {"id": "a", "memory": "Owes a jar", "user_id": USER, "expiration_date": "2200-01-01"}
    (scratch / "mem0.json").write_text(json.dumps([row]))
    admin.cli("import", scratch / "mem0.json", "--format", "mem0")
    admin.get("/v1/checkpoint")
    admin.cli("signing-key", "rotate")
    types = {
        (line["type"], line["version"]) for line in admin.get("/v1/events", limit=1000)["items"]
    }
    missing = {kind for kind, _version in CATALOG.events} - {kind for kind, _version in types}
    assert not missing, f"the story lacks {missing}"
    return ids


def tell_of_extractors(world):
    ski = {"predicate": "sport", "value": "skiing"}
    extract(world, "I love skiing", [ski | {"act": "add"}])
    ended = extract(world, "I gave up skiing", [ski | {"act": "end"}], name="trial")
    world.admin.cli("extract", "--undo", ended.extractor)
    extract(world, "I row now", None)


def questions(ids, position):
    yield f"/v1/events?limit={position}"
    yield f"/v1/proofs/inclusion?position=3&size={position}"
    for earlier in range(0, position, 7):
        yield f"/v1/assertions?as_of_position={earlier}"
    for route in ROUTES:
        is_asked = route.path.split("/")[2] not in _NOT_OF_THE_DATA and route.path not in _PROSE
        if route.method == "GET" and is_asked:
            call = calls()[f"GET {route.path}"]
            path = re.sub(r"\{\w+\}", ids.get(call.id, call.id or ""), route.path)
            if "/replay" not in path:
                yield f"{path}?{urlencode(call.given(ids))}"


def catch_up(api):
    for projection in CATALOG.projections.values():
        if not projection.inline:
            rebuilds.catch_up(api.ledger, api.tenant_id, projection)


def record(folder, home):
    with Site(home, None) as site:
        site.clock.set(THEN)
        api = site.tenant(TENANT)
        ids = tell_story(api, home)
        site.clock.set(LATER)
        answers = {path: api.get(path) for path in questions(ids, api.position)}
        folder.mkdir(parents=True)
        api.cli("export", "--output", folder / "export.jsonl")
        catch_up(api)
    with closing(sqlite3.connect(home / "ledger.db")) as file:
        (folder / "sqlite.sql").write_text("\n".join(file.iterdump()) + "\n")
    with postgres.running(postgres.find_programs()) as server:
        with Site(home, server.url) as site:
            # An export has no subscriptions.
            [subscription] = answers["/v1/subscriptions?"]["items"]
            site.clock.set(subscription["updated_at"])
            copy = site.tenant(TENANT)
            copy.call("PUT", f"/v1/subscriptions/{subscription['name']}", {"user_id": USER})
            site.clock.set(LATER)
            copy.cli("import", folder / "export.jsonl")
            catch_up(copy)
        dump = server.run("pg_dump", "--inserts", "--no-owner", "--no-acl", server.url)
    # So that it loads into any schema, and without psql.
    dump = re.sub(r"(?m)^(--|SET |\\|SELECT pg_catalog).*\n|^\n|\bpublic\.", "", dump)
    (folder / "postgres.sql").write_text(dump)
    keys = {"key": api.key, "signing_key": (home / "signing.key").read_text()}
    for name, value in (("answers", keys | {"answers": answers}), ("surface", snapshot())):
        (folder / f"{name}.json").write_text(one_entry_a_line(value, 3) + "\n")


def record_shown(release, checkout):
    names = json.loads((RELEASES / release / "surface.json").read_text())["python"]
    (SHOWN / f"{release}.txt").write_text("\n".join(shown_names(names, checkout)) + "\n")


def one_entry_a_line(value, depth):
    if depth == 0 or not isinstance(value, dict):
        return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    entries = (f"{json.dumps(k)}:{one_entry_a_line(v, depth - 1)}" for k, v in value.items())
    return "{\n" + ",\n".join(entries) + "}"


if __name__ == "__main__":
    if (RELEASES / ledger.__version__).exists():
        sys.exit(f"{ledger.__version__} is already recorded; raise the version first.")
    with tempfile.TemporaryDirectory() as scratch:
        record(RELEASES / ledger.__version__, Path(scratch) / "home")
    record_shown(ledger.__version__, Path(__file__).parents[2])
