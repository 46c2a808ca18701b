"""A predicate of one value loses none within a batch, and has one rule in every spelling."""

from importlib import import_module
from zlib import crc32

import pytest
from alembic.migration import MigrationContext
from alembic.operations import Operations

from ledger.domain.beliefs import predicates
from ledger.projections.beliefs import beliefs as belief_model


def declare(api, name, cardinality):
    return api.call("PUT", f"/v1/predicates/{name}", {"cardinality": cardinality})


def languages(*values, **fields):
    return [{"subject": "s", "predicate": "language", "value": v, **fields} for v in values]


@pytest.mark.parametrize("start", [{}, {"valid_from": None}, {"valid_from": "2020-01-01"}])
def test_a_batch_that_would_correct_its_own_values_is_refused(api, start):
    api.believe("s", "language", "Dutch", valid_from=None)
    items = languages("Dutch", "Dutch", "French", **start)
    items[2]["predicate"] = "Language"
    problem = api.post("/v1/assertions/batch", {"items": items}, 422)
    assert problem["detail"].startswith("items[2].value") and api.position == 1


def test_a_batch_may_give_other_starts_other_owners_or_many_values(api):
    items = languages("Dutch", valid_from="2020-01-01") + languages("French")
    api.post("/v1/assertions/batch", {"items": items + languages("Basque", agent_id="scout")})
    declare(api, "language", "many")
    api.post("/v1/assertions/batch", {"items": languages("English", "German")})
    assert api.values("s") == ["French", "Basque", "English", "German"]


def test_an_import_refuses_a_row_that_would_correct_an_earlier_row(api, tmp_path):
    rows = "s,language,Dutch,2020,\ns,language,French,2020,\ns,language,Basque,2020,2021"
    (path := tmp_path / "rows.csv").write_text(
        "subject,predicate,value,valid_from,valid_to\n" + rows
    )
    summary = api.cli_json("import", path, "--skip-invalid")
    assert [bad["line"] for bad in summary["invalid"]] == [3, 4]
    assert api.values("s", valid_at="2020-06-01") == ["Dutch"]


@pytest.mark.parametrize("name", ["location", "Home town"])
def test_case_and_spaces_do_not_escape_the_rule(api, name):
    declare(api, "Home town", "one")
    for value, spelling in enumerate([name, name.upper(), f"{name.lower()} ", f"\u00a0{name}"]):
        assert api.believe("s", spelling, value)["predicate"] == name
        assert api.values("s") == api.values("s", predicate=spelling) == [value]
    candidate = {"subject": "s", "predicate": name.upper(), "value": "other"}
    body = {"correlation_id": "c", "agent_id": "scout", "candidates": [candidate]}
    assert api.post("/v1/intake", body)["conflicts"] == 1


def test_predicates_of_many_values_keep_their_spellings(api):
    assert [api.believe("s", name, 7, 201)["predicate"] for name in ("pH", "PH")] == ["pH", "PH"]
    assert api.values("s", predicate="pH") == [7]


@pytest.mark.parametrize("earlier_values", [1, 20])
def test_the_next_value_ends_what_an_earlier_release_stored_under_another_spelling(
    site, api, monkeypatch, earlier_values
):
    with monkeypatch.context() as earlier_release:
        earlier_release.setattr(predicates, "folded_text", str)
        earlier_release.setattr(
            belief_model, "slot_key", lambda *parts: crc32("\0".join(map(str, parts)).encode())
        )
        for value in range(earlier_values):
            api.believe("s", "Location", value, valid_to="2999-01-01", visibility="public")
        api.believe("s", "location ", "Ghent", visibility="public")
    with site.ledger.database.migration() as connection:
        migration = import_module("ledger.migrations.versions.0017_predicate_spellings")
        with Operations.context(MigrationContext.configure(connection)):
            migration.upgrade()
    assert api.differences() == []
    assert api.values("s", predicate="Location") == [*range(earlier_values)]
    before = api.position

    api.believe("s", "location", "Ghent")
    assert api.values("s") == api.values("s", predicate="location") == ["Ghent"]
    assert len(api.values("s", as_of_position=before)) == earlier_values + 1
