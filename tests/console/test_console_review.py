"""Conflicts and corrections, in real Chromium."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect

from tests.console.test_console_browser import MARKUP, clash
from tests.support.console import Console, field_in
from tests.support.desk import on_postgres, on_sqlite, press, send_twice
from tests.support.extractor import fact


def answer(card, action):
    card.get_by_role("button", name=re.compile(f"^{action}")).click()


def begin(tab, remedy, reason="she said so"):
    tab.get_by_role("group", name="Put it right").get_by_role("link", name=remedy).click()
    tab.get_by_label("Reason").fill(reason)


@on_postgres
@pytest.mark.parametrize(
    ("action", "told", "holds"),
    [
        ("Keep", "Tartu was turned down.*Oslo still holds", "Oslo"),
        ("Replace", "Oslo ends on .* gives way to Tartu", "Tartu"),
        ("Correct", "Ghent is marked as never true.*Tartu is believed from .* to ", "Oslo"),
    ],
)
def test_an_answer_is_about_what_holds_now_and_reports_what_it_did(desk, action, told, holds):
    api = desk.api
    item = clash(api)
    tab = desk.open("conflicts", "writer")
    api.post(f"/v1/assertions/{item['belief_id']}/supersede", {"value": "Oslo"})
    tab.get_by_label("Reason").fill("by phone")
    answer(tab, action)
    expect(tab.get_by_role("alert")).to_contain_text("has changed since you looked")
    expect(tab.locator(".sides > div")).to_contain_text(["Oslo", "Ghent", "Tartu"])
    assert api.values("user:ines") == ["Oslo"]

    tab.get_by_label("I have looked again").check()
    answer(tab, action)
    expect(tab.get_by_role("status")).to_contain_text(re.compile(told, re.S))
    expect(tab.locator(".sides > div", has_text="Holds now")).to_contain_text(holds)
    assert api.values("user:ines") == [holds]
    assert api.get(f"/v1/intake/{item['id']}")["resolution_reason"] == "by phone"


@on_sqlite
def test_a_second_click_resolves_no_other_card_and_a_second_reviewer_is_told(desk):
    api = desk.api
    waiting, top = (clash(api, f"user:{name}") for name in ("odo", "ines"))
    first, second = desk.open("conflicts"), desk.open("conflicts")
    first.get_by_label("Reason").first.fill("mine")
    button = first.get_by_role("button", name="Replace").first
    place = button.bounding_box()
    send_twice(first, button)
    expect(first.get_by_role("status")).to_contain_text("Resolved with Replace")
    first.mouse.click(place["x"] + 9, place["y"] + 9)

    second.get_by_label("Reason").first.fill("theirs")
    answer(second.get_by_role("article").first, "Replace")
    expect(second.get_by_role("alert")).to_contain_text(re.compile("already been resolved.*theirs"))
    expect(second.get_by_role("status")).to_have_count(0)
    assert api.get(f"/v1/intake/{top['id']}")["resolution_reason"] == "mine"
    assert [one["id"] for one in api.items("/v1/intake/pending")] == [waiting["id"]]


@on_sqlite
def test_a_card_shows_a_candidates_dates_project_owner_and_whole_value(desk):
    api, start = desk.api, "Flat 2, " * 30 + MARKUP
    slot = {"subject": "user:ines", "predicate": "location", "project": "move"}
    api.post("/v1/assertions", {**slot, "value": f"{start} Ghent", "valid_from": "2020-01-01"})
    dates = {"valid_from": "2021-03-04", "valid_to": "2022-05-06"}
    heard = [{**slot, **dates, "value": f"{start} Tartu"}]
    api.post("/v1/intake", {"agent_id": "scout", "correlation_id": "c", "candidates": heard})
    tab = desk.open("conflicts", "reader")
    expect(tab.locator(".heard")).to_contain_text(
        "from 4 Mar 2021, 00:00 to 6 May 2022 · user ines, agent scout · project move"
    )
    expect(tab.locator("mark")).to_have_text(["Ghent", "Tartu"])
    expect(tab.locator(".value").last).to_contain_text(MARKUP)
    expect(tab.locator("#page button")).to_have_count(0)


@on_sqlite
def test_held_proposals_are_reviewed_and_each_extractors_record_is_shown(desk):
    chat = desk.chat
    chat.api.believe("user:maya", "pet", "cat", pinned=True, valid_from="2020-01-01")
    said = chat.say(
        "I live in Boston, the cat is gone, and I like it spicy",
        fact("I live in Boston", "Boston"),
        fact("the cat is gone", "cat", "pet", "end"),
        fact("I like it spicy", "curry", "food"),
    )
    tab = desk.open(f"corrections/{said[0]['derived_from'][0]}?remedy=forget", "writer")
    expect(tab.get_by_role("listitem")).to_contain_text(["Boston", "pet cat", "food curry"])
    tab.goto("conflicts")
    food, pet = (tab.get_by_role("article", name=name) for name in ("food", "pet"))
    expect(food).to_contain_text(re.compile("extractor tiny.*I like it spicy.*not in the", re.S))
    expect(food.get_by_role("button", name="Correct")).to_have_count(0)
    expect(pet).to_contain_text(re.compile("Holds now.*pinned.*no longer true", re.S))
    answer(food, "Accept")
    expect(food.get_by_role("status")).to_contain_text("curry is believed")
    answer(pet, "Accept")
    expect(pet.get_by_role("status")).to_contain_text("cat ends on")
    assert chat.values() == ["Boston", "curry"]

    tab.get_by_role("link", name="Extractors").click()
    expect(tab.locator("dd").first).to_have_text(
        "3: 3 accepted, 0 repeated a belief, 0 held, 0 rejected"
    )
    expect(tab.locator("dd").nth(1)).to_have_text("2 approved, 0 declined")


@on_postgres
def test_a_belief_is_corrected_replaced_pinned_and_retracted_from_its_page(desk):
    api = desk.api
    wrong = api.believe("user:ines", "location", "Bath", valid_from="2020-01-01")["id"]
    tab = desk.open(f"beliefs/{wrong}", "writer", user_id="ines")
    begin(tab, "Correct", "misheard")
    tab.get_by_label("New value").fill("Dover ")
    send_twice(tab, tab.get_by_role("button", name="Correct"))
    expect(tab.get_by_role("status")).to_contain_text("Bath is marked as never true")
    assert api.values("user:ines", valid_at="2021-01-01") == ["Dover"]

    tab.get_by_role("link", name="Dover").first.click()
    begin(tab, "Replace")
    tab.get_by_label("New value").fill("Oslo")
    for since in ("2019-01-01", "2024-06-01"):
        tab.get_by_label("True since").fill(since)
        press(tab, "Replace")
    expect(tab.get_by_role("status")).to_contain_text("Dover ends on 31 May 2024")

    tab.get_by_role("link", name="Oslo").first.click()
    begin(tab, "Pin", "checked her lease")
    press(tab, "Pin")
    [oslo] = api.items("/v1/assertions")
    assert (oslo["value"], oslo["pinned"], oslo["source"]) == ("Oslo", True, "human")
    tab.get_by_role("link", name="Back to the belief").click()
    expect(tab.get_by_text("checked her lease").first).to_be_visible()
    begin(tab, "Retract")
    tab.get_by_label("Believe Dover again").check()
    press(tab, "Retract")
    assert api.values("user:ines") == ["Dover"]


@on_sqlite
def test_a_stale_or_wrong_correction_is_refused_with_the_cause(desk):
    api = desk.api
    belief = api.believe("hive", "frames", 9)["id"]
    tab = desk.open(f"beliefs/{belief}")
    begin(tab, "Correct")
    value = tab.get_by_label("New value")
    for text, cause in (("ten", "not valid JSON"), ("9", "has already")):
        value.fill(text)
        press(tab, "Correct")
        expect(value).to_have_accessible_description(re.compile(cause))
    api.post(f"/v1/assertions/{belief}/supersede", {"value": 12, "reason": "counted"})
    before = api.position
    value.fill("10")
    press(tab, "Correct")
    expect(tab.get_by_role("alert")).to_contain_text(re.compile(r"gives way to 12.*counted", re.S))
    assert api.position == before
    tab.get_by_label("I have looked again").check()
    press(tab, "Correct")
    assert api.get(f"/v1/assertions/{belief}")["corrected"]
    assert api.values("hive", valid_at=api.get(f"/v1/assertions/{belief}")["valid_from"]) == [10]


@on_postgres
def test_a_memory_is_forgotten_with_the_facts_that_were_shown_and_not_by_a_reader(desk):
    api = desk.api
    memory = api.post("/v1/memories", {"user_id": "ines", "content": "I keep bees"})["id"]
    belief = api.believe("user:ines", "hobby", "bees", derived_from=[memory])["id"]
    tab = desk.open(f"records/{memory}", "writer")
    begin(tab, "Forget")
    going = tab.get_by_role("list", name="These go with it").get_by_role("listitem")
    expect(going).to_have_text(["Fact: hobby bees"])
    api.believe("user:ines", "owns", "hives", derived_from=[memory])
    press(tab, "Forget")
    expect(tab.get_by_role("alert")).to_contain_text("hives is believed")

    reader = desk.open(f"records/{memory}", "reader")
    for path in (f"records/{memory}", f"beliefs/{belief}"):
        reader.goto(path)
        expect(reader.get_by_role("heading", level=1)).to_contain_text("bees")
        expect(reader.get_by_role("link", name=re.compile("Retract|Forget"))).to_have_count(0)

    expect(going).to_have_text(["Fact: hobby bees", "Fact: owns hives"])
    tab.get_by_label("I have looked again").check()
    press(tab, "Forget")
    expect(tab.get_by_role("status").get_by_role("listitem")).to_have_count(3)
    assert api.values("user:ines") == api.items("/v1/memories") == []


def test_of_reviewers_who_answer_at_once_in_one_slot_only_one_is_heard(api):
    items = [clash(api, new=city) for city in ("Tartu", "Oslo", "Bath")] * 2
    console = Console(api)
    pages = [console.get("/conflicts", settled=item["id"]).text for item in items]

    def replace(item, page):
        return console.post(
            f"/conflicts/{item['id']}", action="replace", seen=field_in(page, "seen")
        )

    with ThreadPoolExecutor(len(items)) as pool:
        replies = list(pool.map(replace, items, pages))
    assert sum("was not recorded" not in reply.text for reply in replies) == 1
    assert len(api.items("/v1/intake/pending")) == 2
