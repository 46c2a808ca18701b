"""Importing beliefs from CSV and JSON Lines."""

import csv
import re

import pytest

from tests.support.data import public_data

CLEAN = 'subject,predicate,value,confidence\nodo,code,007,0.5\nŻaneta,likes,"tea, black",\n'


def claims(api):
    return [(b["subject"], b["value"], b["confidence"]) for b in api.items("/v1/assertions")]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "My facts\n\n" + CLEAN.replace("subject,predicate", " Subject , PREDICATE") + ",,,\n\n",
        "subject;predicate;value;confidence\nodo;code;007;0,5\nŻaneta;likes;tea, black;",
        "value\tsubject\tpredicate\tconfidence\n007\todo\tcode\t50%\ntea, black\tŻaneta\tlikes\n",
    ],
)
def test_a_file_as_people_save_it_gives_the_same_beliefs_once(api, file, text):
    api.cli("import", file(text))
    assert claims(api) == [("Żaneta", "tea, black", 0.85), ("odo", "007", 0.5)]
    assert api.cli_json("import", file(CLEAN))["skipped"] == 2 and api.position == 2


def test_bad_rows_are_named_by_line_and_nothing_is_written(api, file):
    path = file(
        'subject,predicate,value,confidence\na,p,"two\nlines",\nb,p,v,sure\nc,p,,\nd,p,v,1,x\n'
    )
    report = api.cli("import", path, exits=1).stderr
    assert re.findall(r"line (\d): ", report) == ["4", "5", "6"]
    assert "confidence" in report and "value" in report and api.position == 0
    assert api.cli_json("import", path, "--skip-invalid", "--dry-run")["imported"] == 1
    assert api.position == 0
    api.cli("import", path, "--skip-invalid")
    assert claims(api) == [("a", "two\nlines", 0.85)]


@pytest.mark.parametrize(
    ("text", "encoding", "cause"),
    [
        ("", "utf-8", "is empty"),
        ("a,b,c\n", "utf-8", "no header"),
        ("subject,predicate,value,sorce\n", "utf-8", "unknown column 'sorce' looks like 'source'"),
        ('subject,predicate,value\na,p,v\nb,p,"open\n', "utf-8", "line 3: not valid CSV"),
        ("subject,predicate,value\na,p,café\n", "cp1252", "--encoding"),
    ],
)
def test_a_file_that_cannot_be_read_gets_a_message(api, file, text, encoding, cause):
    path = file(text, encoding=encoding)
    assert cause in api.cli("import", path, "--skip-invalid", exits=1).stderr
    assert api.position == 0


@pytest.mark.parametrize(
    ("start", "end", "expected"),
    [
        ("1990", "1990", ["1990-01-01", "1991-01-01"]),
        ("1990-00-00", "1992-00-00", ["1990-01-01", "1993-01-01"]),
        ("1990-02-00", "1990-12-00", ["1990-02-01", "1991-01-01"]),
        ("", "1990-02-03", [None, "1990-02-04"]),
    ],
)
def test_a_period_stands_for_its_start_or_its_end(api, file, start, end, expected):
    api.cli("import", file(f"subject,predicate,value,valid_from,valid_to\ns,p,v,{start},{end}"))
    [belief] = api.items("/v1/assertions", valid_at="1990-02-02")
    assert [(belief[name] or "")[:10] or None for name in ("valid_from", "valid_to")] == expected


def test_json_lines_keep_their_types_and_a_value_may_return(api, file):
    rows = [f'{{"subject": "s", "predicate": "role", "value": {v}}}' for v in (1, "[true]", 1)]
    path = file("\n\n".join(rows), "beliefs.jsonl")
    assert [api.cli_json("import", path)["imported"] for _ in range(2)] == [3, 0]
    assert api.values("s") == [1] and api.values("s", as_of_position=2) == [[True]]
    assert "line 2" in api.cli("import", file(rows[0] + "\n{", "bad.jsonl"), exits=1).stderr


def test_dated_facts_from_wikidata_say_who_was_president(api):
    path = public_data("dyknow.csv")
    rows = list(csv.DictReader(path.read_text().splitlines()))
    assert api.cli_json("import", path)["imported"] == len(rows) == 1151
    position = api.position
    for command in (["import", path], ["rebuild"]):
        api.cli(*command)
        answer = api.values("Italy", predicate="President of Italy", valid_at="1990-01-01")
        assert answer == ["Francesco Cossiga"] and api.position == position
