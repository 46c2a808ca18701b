"""Files that are ambiguous, past a limit, or in no known format."""

import os

import pytest

from ledger.importers import files

pytestmark = pytest.mark.parametrize("new_database", ["sqlite"], indirect=True)

DATED = "subject,predicate,value,valid_from\ns,p,v,"


@pytest.mark.parametrize(
    ("cell", "options", "expected"),
    [
        ("2024/2/1", [], "2024-02-01T00:00"),
        ("2024-02-01 9:30 +0100", [], "2024-02-01T08:30"),
        ("01/02/2024", ["--date-format", "%d/%m/%Y"], "2024-02-01T00:00"),
        ("01/02/2024", ["--date-format", "%m/%d/%Y"], "2024-01-02T00:00"),
        ("2024-07-01 09:30", ["--timezone", "Europe/Rome"], "2024-07-01T07:30"),
        (
            "1.2.24 09:30",
            ["--date-format", "%d.%m.%y %H:%M", "--timezone", "UTC"],
            "2024-02-01T09:30",
        ),
    ],
)
def test_a_time_is_read_if_it_or_an_option_says_how(api, file, cell, options, expected):
    api.cli("import", file(DATED + cell), *options)
    assert api.items("/v1/assertions")[0]["valid_from"][:16] == expected


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        (DATED + "01/02/2024", [], "line 2: valid_from: '01/02/2024' is not like"),
        (DATED + "45323", [], "--date-format"),
        (DATED + "2024-02-30", [], "is no time"),
        (DATED + "2024-07-01 09:30", [], "--timezone"),
        (DATED + "2024-10-27 02:30", ["--timezone", "Europe/Rome"], "change of the clocks"),
        (DATED + "13/13/2024", ["--date-format", "%d/%m/%Y"], "does not fit"),
        ("subject,predicate,value,user_id\ns,p,v,NULL", [], "user_id: 'NULL' may mean none"),
        ("question,choice,confidence\nq,a,1", [], "no header with the columns id, "),
        ("Dear diary,\ntoday I kept bees.\n", [], "is not JSON, and has no header"),
        ('{"name": "left-pad"}\n', [], "none of the formats"),
        ('{"results": []}', [], "has no rows"),
        ('{\n"results": [\n{"id": "a", "memory": "Tea"},\n', [], "line 4: not valid JSON"),
        ('{"results": [' + "[" * 100_000, [], "not valid JSON"),
        ("x" * files.MAX_LINE_CHARACTERS, [], "line 1 is past the limit"),
        (DATED + "\ns,p,v" * files.MAX_ROWS, [], "over 1,000,000 lines"),
        (DATED + "\ns,p" * 5000, [], "the rest was not read"),
    ],
    ids=lambda value: str(value)[-24:],
)
def test_a_file_that_cannot_be_trusted_is_refused_with_the_cause(api, file, text, options, cause):
    assert cause in api.cli("import", file(text), *options, exits=1).output
    assert api.position == 0


@pytest.mark.parametrize(
    ("start", "limit"),
    [(DATED + "\n", files.MAX_FILE_BYTES), ('{"results": [', files.MAX_DOCUMENT_BYTES)],
)
def test_a_file_past_the_size_limit_is_refused(api, file, start, limit):
    path = file(start)
    os.truncate(path, limit + 1)
    assert f"is over {limit >> 20:,} MiB" in api.cli("import", path, exits=1).stderr


@pytest.mark.parametrize(
    "option", [("--date-format", "%d/%m"), ("--timezone", "Mars/Olympus"), ("--user", " ")]
)
def test_an_option_that_makes_no_sense_is_wrong_usage(api, file, option):
    assert option[0] in api.cli("import", file(DATED), *option, exits=2).stderr


def test_a_workbook_gets_advice(api, file):
    assert "save the sheet as CSV" in api.cli("import", file("PK", "a.xlsx"), exits=1).stderr


def test_columns_of_ones_own_are_reported_and_passed_over(api, file):
    path = file("ID,subject,predicate,My Notes,value,created_at,my notes\n1,s,p,checked,v,2020,x")
    [warning] = api.cli_json("import", path)["warnings"]
    assert "passed over: 'id', 'my_notes', 'created_at'." in warning
    assert api.values("s") == ["v"]


@pytest.mark.parametrize(
    ("column", "meant"),
    [
        ("Confidance", "confidence"),
        ("tgas", "tags"),
        ("userid", "user_id"),
        ("user", "user_id"),
        ("valid until", "valid_"),
    ],
)
def test_a_column_that_looks_like_ours_is_left_out_only_when_asked(api, file, column, meant):
    path = file(f"subject,predicate,{column},value\ns,p,x,v")
    assert f"looks like '{meant}" in api.cli("import", path, exits=1).stderr
    assert api.cli_json("import", path, "--ignore-column", column)["warnings"] == []
    assert api.values("s") == ["v"]


def test_names_that_are_nearly_the_same_get_a_warning(api, file):
    path = file("subject,predicate,value,user_id\na,p,v,ines\nb,p,v,Ines\nc,p,v,Ines\nd,p,v,odo")
    assert api.cli_json("import", path, "--dry-run")["warnings"] == [
        "user_id: 'ines' and 'Ines' count as different names."
    ]
