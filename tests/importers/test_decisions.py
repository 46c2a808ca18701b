"""Importing decisions with their outcomes."""

import csv
from pathlib import Path

import pytest

import ledger
from tests.support.decisions import decision, outcome

CLEAN = (Path(__file__).with_name("samples") / "decisions.csv").read_text("utf-8")
HEADER = "id,question,choice,confidence,actual\n"
sqlite_only = pytest.mark.parametrize("new_database", ["sqlite"], indirect=True)


def verdicts(api):
    return {d["id"]: d["verdict"] and d["verdict"]["correct"] for d in api.items("/v1/decisions")}


def test_decisions_keep_their_dates_owners_and_outcomes(api, file):
    assert api.cli_json("import", file(CLEAN))["kinds"] == {"decisions": 5}
    assert verdicts(api) == {"d1": True, "d2": False, "d3": True, "d4": None, "d5": False}
    [decision], [outcome] = (
        api.scoped("tomas").items(f"/v1/{x}") for x in ("decisions", "outcomes")
    )
    assert (decision["confidence"], decision["policy"]) == (0.6, "triage/v2")
    assert decision["decided_at"] == "2025-03-05T14:00:00.000000Z"
    assert outcome["observed_at"] == "2025-03-21T00:00:00.000000Z"


@sqlite_only
def test_a_sheet_as_a_spreadsheet_saves_it_is_the_same_file(api, file):
    api.cli("import", file(CLEAN))
    header, *rows = csv.reader(CLEAN.replace("café", "cafe\u0301", 1).splitlines())
    lines = [";".join(name.replace("_", " ").title() for name in header), ";;;"]
    lines += [";".join(row).replace(";0.", ";0,").replace("true", "TRUE") for row in rows]
    summary = api.cli_json("import", file("\ufeffOur decisions;;\r\n\r\n" + "\r\n".join(lines)))
    assert (summary["imported"], summary["skipped"]) == (0, 5)


def test_an_outcome_that_is_filled_in_or_mended_later_is_added(api, file):
    for actual, verdict in [("", None), ("no", False), ("yes", True)]:
        assert api.cli_json("import", file(f"{HEADER}d1,q,yes,0.5,{actual}"))["imported"] == 1
        assert verdicts(api) == {"d1": verdict}


def test_a_changed_decision_is_refused_with_its_outcome_and_an_erased_one_is_skipped(api, file):
    api.cli("import", file(f"{HEADER}d1,q,yes,0.5,"))
    changed = file(f"{HEADER}d1,q,no,0.5,no")
    [bad] = api.cli_json("import", changed, "--skip-invalid")["invalid"]
    assert bad["cause"].startswith("choice: d1 is already") and verdicts(api) == {"d1": None}
    api.post("/v1/erasures", {"id": "d1"})
    assert api.cli_json("import", changed)["skipped"] == 1 and verdicts(api) == {}


@sqlite_only
@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("Yes,0.5,yes", "may mean the choice"),
        ("1,0.5,1.0", "may mean the choice"),
        ("it's late,0.5,it’s late.", "may mean the choice"),
        ("yes,0.5,#N/A", "may mean no outcome"),
        ("approve,0.5,TRUE", "may mean right or wrong"),
        ("yes,80,no", "confidence: '80' is not from 0 to 1"),
    ],
)
def test_a_cell_that_could_skew_calibration_is_refused(api, file, row, cause):
    report = api.cli("import", file(f"{HEADER}d1,q,{row}"), exits=1).stderr
    assert "line 2: " in report and cause in report and api.position == 0


@sqlite_only
def test_decisions_in_json_lines_keep_their_types(api, file):
    row = '{"id": "d1", "question": "q", "choice": {"n": 1}, "confidence": 1, "actual": {"n": 1.0}}'
    api.cli("import", file(row))
    assert verdicts(api) == {"d1": True}


@sqlite_only
def test_an_exported_sheet_is_imported_with_its_lists_and_outcomes(api, file):
    more = {"alternatives": ["no"], "metadata": {"tier": 2}}
    with ledger.open(":memory:", embedder=None) as source:
        source.decisions.record(
            [decision(name, seen_position=0, **more) for name in "abcd"],
            [outcome("a", actual="yes"), outcome("b", actual="no"), outcome("c", correct=True)],
        )
        sheet = source.decisions.export_csv().decode()
    contradicting = sheet.replace('"0.8","false"', '"0.8","true"')
    assert "exactly one" in api.cli("import", file(contradicting), exits=1).output
    api.cli("import", file(sheet))
    assert verdicts(api) == {"a": True, "b": False, "c": True, "d": None}
    assert api.get("/v1/decisions/a").items() >= more.items()
