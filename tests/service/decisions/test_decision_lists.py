"""A decision's reasons, the list's filters, and its export."""

import csv
import io

import pytest

from tests.support.decisions import decision, judge, outcome, record


def sheet(api, **query):
    reply = api.send("GET", "/v1/decisions.csv", params=query)
    assert reply.headers["content-type"].startswith("text/csv"), reply.text
    return list(csv.DictReader(io.StringIO(reply.content.decode("utf-8-sig"), newline="")))


def test_a_decision_keeps_its_reasons_and_they_cannot_be_changed(api):
    reasons = {"rationale": "Paid twice.", "alternatives": ["no", {"choice": "ask", "p": 0.1}]}
    for _ in range(2):
        record(api, decision(**reasons))
    assert api.get("/v1/decisions/d1").items() >= reasons.items()
    record(api, decision(rationale="Another."), status=409)


def test_each_filter_applies_to_the_list_and_to_the_export(api):
    belief = api.believe("user:ines", "plan", "gold")["id"]
    record(
        api,
        decision("a", confidence=0.5, automated=True, evidence=[belief], user_id="odo"),
        decision("b", confidence=0.7),
        decision("c", confidence=0.9, automated=True),
        outcome("a", correct=True),
        outcome("b", correct=False),
    )
    for query, expected in [
        ({"verdict": "correct"}, "a"),
        ({"verdict": "wrong"}, "b"),
        ({"verdict": "unresolved"}, "c"),
        ({"min_confidence": 0.7}, "cb"),
        ({"min_confidence": 0.5, "max_confidence": 0.7}, "ba"),
        ({"automated": "true"}, "ca"),
        ({"automated": "false"}, "b"),
        ({"evidence": belief}, "a"),
        ({"evidence": "b"}, ""),
        ({"automated": "true", "verdict": "unresolved"}, "c"),
    ]:
        for found in (api.items("/v1/decisions", limit=1, **query), sheet(api, **query)):
            assert "".join(one["id"] for one in found) == expected, query
    assert api.with_key(user_id="odo").items("/v1/decisions", evidence=belief) == []


def test_the_command_writes_the_routes_sheet(api, tmp_path):
    made = [
        decision("a", automated=True),
        decision("b", confidence=0.7),
        decision("c", confidence=0.1),
    ]
    record(api, *made)
    assert api.cli("decisions").stdout_bytes == api.send("GET", "/v1/decisions.csv").content
    file = tmp_path / "sheet.csv"
    filters = "--not-automated", "--min-confidence", 0.5, "--from", "2001-01-01T00:00:00Z"
    api.cli("decisions", *filters, "--output", file)
    assert [line[:3] for line in file.read_text(encoding="utf-8").splitlines()[1:]] == ['"b"']
    assert "max_confidence" in api.cli("decisions", "--max-confidence", 70, exits=2).stderr


def test_text_stays_text_in_a_spreadsheet(api):
    texts = ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\t=1", "＝1", 'é, "x"\r\ny;=1']
    record(api, *(decision(f"d{n}", choice=one, rationale=one) for n, one in enumerate(texts)))
    record(api, decision("number", choice=-1))
    number, *rows = sheet(api)
    expected = [*(f"'{one}" for one in texts[:-1]), texts[-1]][::-1]
    assert [one["choice"] for one in rows] == [one["rationale"] for one in rows] == expected
    assert (number["choice"], number["correct"], number["automated"]) == ("-1", "", "false")


def test_the_sheet_has_the_answer_and_time_of_the_outcome_that_counts(api):
    record(api, decision("a"), decision("b"), decision("c"), decision("d", user_id="ines"))
    record(api, outcome("a", actual="=no", observed_at="2020-03-02T00:00:00Z"))
    record(api, outcome("a", actual="yes", observed_at="2020-03-01T00:00:00Z"))
    record(api, outcome("b", correct=True, observed_at="2020-03-03T00:00:00Z"))
    ines = api.with_key(user_id="ines")
    record(ines, outcome("d", actual="never"))
    assert [(row["correct"], row["actual"], row["observed_at"][:10]) for row in sheet(api)] == [
        ("", "", ""),
        ("", "", ""),
        ("true", "", "2020-03-03"),
        ("false", "'=no", "2020-03-02"),
    ]
    assert [row["actual"] for row in sheet(ines)] == ["never"]


def test_an_export_has_every_page(api):
    for _ in range(2):
        judge(api, 0.9, unresolved=501)
    assert len({one["id"] for one in sheet(api)}) == 1002


@pytest.mark.parametrize("path", ["/v1/decisions", "/v1/decisions.csv"])
def test_a_bad_filter_is_refused_by_name(api, path):
    assert api.get(path, 422, verdict="maybe")["detail"].startswith("verdict: ")
