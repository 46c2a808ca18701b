"""A value with an end interrupts the one before it, which then holds again."""

import pytest

from ledger.service.extraction.undo import undo
from tests.service.extraction.test_everyday_talk import APR, FEB, MAR, context
from tests.support.extractor import fact

MID_FEB, MID_MAR = "2090-02-15", "2090-03-15"
AWAY = {"value": "Berlin", "act": "change", "valid_to": MAR}
TRIP = AWAY | {"valid_from": FEB}


def places(chat):
    """Now, in the middle of February and of March, and in April."""
    later = [chat.values(valid_at=day) for day in (MID_FEB, MID_MAR, APR)]
    return " ".join("+".join(values) or "-" for values in [chat.values(), *later])


def to(value, act="change", **more):
    return {"value": value, "act": act, **more}


@pytest.mark.parametrize(
    ("proposals", "expected"),
    [
        ([AWAY], "Berlin Berlin Boston Boston"),
        ([AWAY, to("Berlin", "add")], "Berlin Berlin Boston Boston"),
        ([AWAY, to("Berlin", valid_to=MID_MAR)], "Berlin Berlin Berlin Boston"),
        ([AWAY, to("Berlin", valid_to=FEB)], "Berlin Boston Boston Boston"),
        ([AWAY, to("Paris", valid_to=FEB)], "Paris Boston Boston Boston"),
        ([AWAY, to("Paris", "correct", replaces="Berlin")], "Paris Paris Boston Boston"),
        ([AWAY, to("Austin", "correct", replaces="Boston")], "Berlin Berlin Austin Austin"),
        ([AWAY, to("Berlin", "end")], "Boston Boston Boston Boston"),
        ([AWAY, to("Boston")], "Boston Boston Boston Boston"),
        ([AWAY, to("Boston", "end")], "Berlin Berlin - -"),
        ([AWAY, to("Denver")], "Denver Denver Denver Denver"),
        ([TRIP], "Boston Berlin Boston Boston"),
        ([TRIP, to("Berlin", "end")], "Boston Boston Boston Boston"),
        ([TRIP, to("Berlin", "end"), to("Denver")], "Denver Denver Denver Denver"),
        ([TRIP, TRIP | {"valid_from": MAR, "valid_to": MID_MAR}], "Boston Boston Berlin Boston"),
        ([TRIP, to("Denver", replaces="Boston")], "Denver Berlin Denver Denver"),
        ([TRIP, to("Boston", "end")], "- Berlin - -"),
        ([to("Berlin", "correct", valid_to=MAR)], "Berlin Berlin - -"),
        ([to("Boston", valid_to=MAR)], "Boston Boston - -"),
    ],
)
def test_what_holds_after_a_change_for_a_time_and_after_its_undo(chat, proposals, expected):
    chat.api.believe("user:maya", "location", "Boston")
    for proposal in proposals:
        item = chat.tell(**proposal)
        assert item["status"] in ("accepted", "reinforced"), item
    assert places(chat) == expected
    undo(chat.api.ledger, chat.api.caller, item["extractor"])
    assert places(chat) == "Boston Boston Boston Boston"


def test_the_turn_that_said_the_lasting_value_is_current_again(chat):
    chat.api.site.clock.set("2090-01-01")
    chat.say("I live in Boston", fact("I live in Boston", "Boston"))
    for last_day in (FEB, MAR):
        chat.api.site.clock.advance(days=1)
        chat.tell(**AWAY | {"valid_to": last_day})
    chat.api.site.clock.set(MID_MAR)
    text = context(chat, query="Where do I live? Boston?")
    assert "user: I live in Boston\n" in text, text
    assert 'recorded="2090-01-01">Boston' in text and "since=" not in text
