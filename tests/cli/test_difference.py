"""`ledger replay --from`."""

from tests.cases import World


def changes(api, *options):
    found = api.cli_json("replay", *options)["changes"]
    return [(one["change"], one["after"].get("value"), one["fields"]) for one in found]


def test_the_difference_has_what_was_added_changed_and_removed(api):
    api.believe("a", "hobby", "bees")
    api.believe("a", "location", "Ghent")
    tagged = api.believe("b", "p", 1, metadata={"checked": 1})
    api.believe("a", "location", "Tartu")
    api.call("PATCH", f"/v1/assertions/{tagged['id']}", {"metadata": {"checked": True}})

    moved = [("removed", "Ghent", ["valid_to", "status", "superseded_by"]), ("added", "Tartu", [])]
    assert changes(api, "--from", 3) == [moved[0], ("changed", 1, ["metadata"]), moved[1]]
    assert changes(api, "--from", 3, "--subject", "a") == moved
    assert changes(api, "--from", 3, "--to", 4) == moved
    assert changes(api, "--from", 0, "--to", 1) == [("added", "bees", [])]
    assert 'status: "active" -> "superseded"' in api.cli("replay", "--from", 3).stdout
    assert "Nothing changed" in api.cli("replay", "--from", api.position).stdout


def test_a_belief_that_runs_out_is_removed_and_a_signal_that_fades_is_unchanged(api, clock):
    clock.set("2020-01-01")
    api.believe("a", "desk", "A", valid_to="2020-01-31")
    api.post("/v1/signals", {"user_id": "ines", "type": "concern", "content": "late"})

    assert changes(api, "--from", "2020-01-15", "--to", "2020-02-01") == [("removed", "A", [])]


def test_a_start_after_the_end_is_wrong_usage(api):
    api.believe("a", "p", 1)
    api.believe("a", "p", 2)

    for start in (2, "2999-01-01"):
        assert "after the end" in api.cli("replay", "--from", start, "--to", 1, exits=2).stderr


def test_every_kind_of_record_is_replayed_and_printed(api):
    World(api)
    state, difference = api.cli_json("replay"), api.cli_json("replay", "--from", 0)
    as_table, as_changes = api.cli("replay").stdout, api.cli("replay", "--from", 0).stdout

    tables = [table for table in api.ledger.catalog.tables if state[table.table.name]]
    assert {one["kind"] for one in difference["changes"]} == {table.kind for table in tables}
    for table in tables:
        assert table.table.name.replace("_", " ").capitalize() in as_table
        assert all(record["id"] in as_changes for record in state[table.table.name])
