"""Exports, whole and selective, and importing and replaying them."""

import json

import pytest
from click.testing import CliRunner

from ledger.cli.main import ledger
from ledger.service.audit import exports as service
from tests.cases import MARKER, USER, World
from tests.support import exports
from tests.support.site import Site


@pytest.fixture(scope="module")
def elsewhere(tmp_path_factory):
    """Another installation, on SQLite."""
    with Site(tmp_path_factory.mktemp("elsewhere"), None) as site:
        yield site


@pytest.fixture
def export(tmp_path):
    def export(api, *options):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.jsonl"
        api.cli("export", "--output", path, *options)
        return path

    return export


def events_of(api):
    return api.get("/v1/events", limit=1000)["items"]


def bodies_in(path):
    return [json.loads(line["body"]) for line in exports.parsed(path.read_bytes())[1:-1]]


def records_at(api, *options):
    state = api.cli_json("replay", *options)
    return {name: part for name, part in state.items() if name != "tenant"}


def decide(api, name, evidence, **fields):
    decision = {"id": name, "question": "q", "choice": 1, "confidence": 0.9, **fields}
    outcome = {"id": f"{name}-outcome", "decision_id": name, "correct": False}
    cited = [one["id"] for one in evidence]
    api.post(
        "/v1/decisions", {"decisions": [{**decision, "evidence": cited}], "outcomes": [outcome]}
    )


def test_a_stranger_can_verify_an_export_from_its_description(api, export):
    World(api)
    api.post("/v1/erasures", {"subject": MARKER})
    path = export(api)

    head, *events, tail = exports.parsed(path.read_bytes())
    origin, size, root = exports.opened(tail["checkpoint"], head["verifier_key"])
    assert events == events_of(api)
    assert (size, root) == (len(events), exports.root([exports.leaf(one) for one in events]))
    assert all(exports.with_body(one, one["body"]) == one for one in events if one["body"])
    assert origin.endswith(f"/{head['tenant']}") and path.stat().st_mode & 0o077 == 0


def test_an_empty_log_is_exported_verified_replayed_and_imported(api, elsewhere, export):
    path = export(api)
    assert api.cli_json("verify", path)["events"] == 0
    assert api.cli_json("replay", "--file", path)["position"] == 0
    assert elsewhere.tenant().cli_json("import", path)["imported"] == 0


def test_an_export_is_one_snapshot_whatever_is_written_and_erased_meanwhile(api, tmp_path):
    api.believe("user:ines", "p", 1)
    pieces = service.whole(api.ledger, api.caller)
    head = next(pieces).data
    api.post("/v1/erasures", {"user_id": "ines"})
    api.get("/v1/checkpoint")
    (path := tmp_path / "log").write_bytes(head + b"".join(piece.data for piece in pieces))

    assert api.cli_json("verify", path)["events"] == 1


def test_a_failed_export_leaves_an_older_file_as_it_was(api, tmp_path):
    (path := tmp_path / "log").write_text("older")
    api.cli("export", "--output", path, "--decision", "unknown", exits=2)
    assert [one.read_text() for one in tmp_path.iterdir()] == ["older"]
    assert "cannot write" in api.cli("export", "--output", tmp_path / "no" / "log", exits=1).stderr


def test_a_move_keeps_every_event_and_every_answer(api, elsewhere, export):
    source = elsewhere.tenant()
    World(source)
    source.believe("user:odo", "p", "gone")
    source.post("/v1/erasures", {"user_id": "odo"})
    path, before = export(source), source.get("/v1/checkpoint")
    size = source.position

    move = ("import", path, "--without-tombstones")
    assert api.cli_json(*move, "--dry-run")["imported"] == size and api.position == 0
    assert api.cli_json(*move)["imported"] == size
    assert api.cli_json(*move)["skipped"] == size

    *events, change = events_of(api)
    assert events == events_of(source) and change["type"] == "log.key_changed"
    assert records_at(api, "--to", size) == records_at(source, "--to", size)
    for position in range(size + 1):
        answers = [one.get("/v1/assertions", as_of_position=position) for one in (api, source)]
        assert answers[0] == answers[1]
    assert api.believe("a", "p", 1)["position"] == size + 2
    (note := path.with_name("note")).write_bytes(before["checkpoint"].encode())
    report = api.cli_json("verify", export(api), "--checkpoint", note)
    assert before["checkpoint"].startswith(report["origin"] + "\n")
    assert "unsigned" in report["warnings"][0]


def test_with_its_signing_key_a_log_moves_in_steps_and_erasures_follow(
    new_database, elsewhere, export
):
    source = elsewhere.tenant()
    World(source)
    first = export(source)
    source.post("/v1/erasures", {"user_id": USER})
    source.believe("a", "p", 1)
    second, key_file = export(source), elsewhere.ledger.settings.home / "signing.key"
    with new_database() as place, Site(*place) as site:
        (place[0] / "signing.key").write_bytes(key_file.read_bytes())
        target = site.tenant(source.name)

        assert not target.cli_json("import", first)["key_changed"]
        assert target.cli_json("import", second)["erased"] > 0
        assert target.cli_json("import", first)["imported"] == 0

        assert export(target).read_bytes() == second.read_bytes()
        assert target.differences() == []
        assert all(MARKER.encode() not in one.read_bytes() for one in place[0].glob("ledger.db*"))


def test_an_import_that_is_refused_writes_nothing(api, elsewhere, export, tmp_path):
    source = elsewhere.tenant()
    source.believe("user:ines", "p", "true")
    path, other = export(source), tmp_path / "other"
    other.write_bytes(path.read_bytes().replace(b"true", b"lies"))
    assert "position 1" in api.cli("import", other, exits=1).stderr
    assert "selective" in api.cli("import", export(source, "--user", "ines"), exits=1).stderr
    future = exports.followed_by(events_of(source), "belief.future", {})
    other.write_bytes(exports.written(exports.Author("far/away").export(future)))
    assert "newer release" in api.cli("import", other, exits=1).stderr
    assert api.position == 0

    api.believe("a", "p", 1)
    assert "another event at position 1" in api.cli("import", path, exits=1).stderr
    assert api.position == 1


def test_a_file_is_replayed_with_no_database(api, export, tmp_path):
    world = World(api)
    path, home = export(api), tmp_path / "home"

    def replay(*options, exits=0):
        words = ["replay", "--file", str(path), *map(str, options), "--json"]
        result = CliRunner().invoke(ledger, words, env={"LEDGER_HOME": str(home)})
        assert result.exit_code == exits, result.output
        return result.output

    for options in ([], ["--from", 1], ["--decision", world.ids["decision"]]):
        options += ["--to", api.position]
        assert json.loads(replay(*options)) == api.cli_json("replay", *options)
    assert "past the head" in replay("--to", 9999, exits=2)
    path.write_bytes(path.read_bytes().replace(b"bees", b"wasp"))
    assert "position 1" in replay(exits=1)
    assert not home.exists()


def test_a_users_export_has_what_erasing_them_would_take_and_nobody_elses(api, export):
    key = api.get("/v1/checkpoint")["verifier_key"]
    world = World(api)
    api.believe("user:odo", "p", "his secret", derived_from=[world.ids["belief"]])
    api.believe("user:ines", "p", "his secret", user_id="odo")
    taken = api.post("/v1/erasures", {"user_id": USER, "dry_run": True})["ids"]
    path = export(api, "--user", USER)

    assert {body["id"] for body in bodies_in(path)} == set(taken[:-2]) - {world.ids["hold"]}
    assert "his secret" not in path.read_text()
    reply = api.with_key("auditor").send("GET", "/v1/exports", params={"user_id": USER})
    assert reply.content == path.read_bytes()
    assert "not that none was left out" in api.cli("verify", path, "--key", key).stdout
    api.get("/v1/exports", 422)
    api.get("/v1/exports", 404, decision_id="unknown")
    world.ines.get("/v1/exports", 403, user_id=USER)


def test_a_decisions_export_verifies_and_replays_alone(api, export):
    hers, his = api.believe("user:ines", "p", "hers"), api.believe("user:odo", "p", "his secret")
    api.believe("user:ines", "p", "uncited")
    decide(api, "d1", [hers, his], user_id="ines")
    decide(api, "d2", [hers])
    api.post(f"/v1/assertions/{hers['id']}/retract")
    path = export(api, "--decision", "d1")

    assert {body["id"] for body in bodies_in(path)} == {hers["id"], "d1", "d1-outcome"}
    own, other = api.cli_json("replay", "--file", path, "--decision", "d1")["evidence"]
    assert (own["then"], own["now"]["status"], other["now"]) == (hers, "retracted", None)

    head, *events, tail = exports.parsed(path.read_bytes())
    for forged in [
        exports.with_body(events[0], "{}"),
        exports.blanked(events[0]),
        {**events[0], "proof": events[1]["proof"]},
    ]:
        path.write_bytes(exports.written([head, forged, *events[1:], tail]))
        assert api.cli_json("verify", path, exits=1)["position"] == 1


def test_a_selective_export_carries_the_key_changes(elsewhere, export):
    api = elsewhere.tenant()
    api.believe("user:ines", "p", 1)
    key = api.get("/v1/checkpoint")["verifier_key"]
    api.cli("signing-key", "rotate")

    assert api.cli_json("verify", export(api, "--user", "ines"), "--key", key)["key_trusted"]


def test_one_connection_is_enough_for_everything(new_database, tmp_path):
    with new_database() as place, Site(*place, pool_size=1, lock_timeout_seconds=1) as site:
        site.env["LEDGER_POOL_SIZE"] = "1"
        api = site.tenant()
        api.believe("user:ines", "p", 1)
        api.cli("export", "--output", tmp_path / "log")
        assert api.send("GET", "/v1/exports", params={"user_id": "ines"}).text.count("\n") == 3
        site.tenant().cli("import", tmp_path / "log")
        api.cli("signing-key", "rotate")
        api.post("/v1/erasures", {"user_id": "ines"})
        assert api.cli_json("verify")["erased"] == 1
