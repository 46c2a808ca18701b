"""The shapes in which models give their facts."""

import json

import pytest

from ledger.domain.extraction.replies import UnreadableError, facts_in

FACT = {"quote": "I'm in Tromsø", "act": "add", "value": "Tromsø"}
LIST = json.dumps([FACT])
ANSWER = json.dumps({"facts": [FACT]})


@pytest.mark.parametrize(
    "reply",
    [
        LIST,
        f"```json\n{json.dumps([FACT], indent=2)}\n```",
        json.dumps(FACT),
        f"[{ANSWER}]",
        f'<thought>Format is {{"facts": [...]}}. A city is named.</thought>{ANSWER}',
        f'The format is {{"facts": [...]}}, so:\n{ANSWER}',
        f'{ANSWER}\n\nWith nothing lasting, I would have answered {{"facts": []}}.',
        f'Here: {ANSWER}\nOtherwise:\n{{"facts": []}}',
        f'{ANSWER}\nThat follows {{"facts": [{{"quote": "words"}}]}} [1].',
        f'{ANSWER}\nThat follows {{"facts": [...]}}, doesn\'t it?',
        ANSWER.replace("'", "\\'"),
        "```json\n" + ANSWER.replace("}]", "},]") + "\n```\nThat's all.",
        LIST.replace("}]", ",}]"),
        repr({"facts": [FACT]}),
        ANSWER.replace('"facts"', "facts"),
        ANSWER.replace('"facts"', '"Facts"').replace('"act": "add"', '"Act": "ADD"'),
    ],
)
def test_the_facts_are_found_in_each_shape(reply):
    assert facts_in(reply, 10) == [FACT]


def test_a_bad_escape_costs_no_fact():
    reply = ANSWER.replace("}]", r'}, {"quote": "in D:\work", "value": "D:\work"}]')
    assert facts_in(reply, 10) == [FACT, {"quote": r"in D:\work", "value": r"D:\work"}]


@pytest.mark.parametrize("reply", ["[]", "```json\n[]\n```", 'Nothing: {"facts": []}'])
def test_an_empty_list_is_no_facts(reply):
    assert facts_in(reply, 10) == []


@pytest.mark.parametrize("whole", [json.dumps({"facts": [FACT] * 2}), json.dumps([FACT] * 2)])
@pytest.mark.parametrize("before", ["", 'Not {"facts": []}, but '])
def test_a_reply_that_is_cut_off_is_never_repaired_into_a_part_of_itself(whole, before):
    for length in range(whole.index("quote"), len(whole)):
        with pytest.raises(UnreadableError):
            pytest.fail(f"{whole[:length]} gave {facts_in(before + whole[:length], 10)}")


@pytest.mark.parametrize(
    ("name", "given", "read"),
    [
        ("confidence", "0.9", 0.9),
        ("confidence", "90%", 0.9),
        ("confidence", "High", "high"),
        ("valid_from", "March 2026", "2026-03-01"),
        ("valid_from", "Mar 3rd, 2026", "2026-03-03"),
        ("valid_from", "3 August 2026", "2026-08-03"),
        ("valid_from", "2026/3/4", "2026-03-04"),
        ("valid_from", "2026-03", "2026-03-01"),
        ("valid_from", 2019, "2019-01-01"),
        ("valid_from", "2026-03-04 10:30", "2026-03-04 10:30:00Z"),
        ("valid_from", "2026-03-04T10:30:05-08:00", "2026-03-04T10:30:05-08:00"),
        ("valid_from", "03/04/2026", None),
        ("valid_from", "unknown", None),
        ("valid_from", "next spring", "next spring"),
        ("valid_to", "February 2028", "2028-02-29"),
        ("valid_to", "2026", "2026-12-31"),
    ],
)
def test_a_loosely_written_field_is_read(name, given, read):
    assert facts_in(json.dumps([FACT | {name: given}]), 10) == [FACT | {name: read}]
