"""What a model would be given, what it was given, and how to take something out of both."""

import re

from playwright.sync_api import expect

from ledger.service.browsing import contexts
from ledger.wire.context import ContextQuery
from tests.console.test_console_browser import MARKUP, link, sign_in
from tests.support.desk import on_postgres, on_sqlite, press
from tests.support.extractor import fact


def say(api, thread, *texts, **of_reply):
    """The user and the assistant speak by turns. The last message gets `of_reply`."""
    said = [{"role": ("user", "assistant")[n % 2], "content": text} for n, text in enumerate(texts)]
    said[-1] |= of_reply
    body = {"user_id": "maya", "thread": thread, "messages": said, "extract": False}
    return [turn["id"] for turn in api.post("/v1/messages", body)["items"]]


def relate(api, start, kind, end):
    edge = {"from_subject": start, "relationship_type": kind, "to_subject": end, "user_id": "maya"}
    return api.post("/v1/relationships", edge | {"valid_from": "2020-01-01"})["id"]


def send(tab, remedy):
    tab.get_by_label("Reason").fill("she asked")
    press(tab, remedy)


@on_sqlite
def test_a_question_shows_the_very_context_with_each_lines_record_and_reason(desk):
    api, question = desk.api, "Which instrument do I play?"
    allergy = api.believe("user:maya", "allergy", MARKUP, pinned=True)["id"]
    desk.chat.say("I live in Boston", fact("I live in Boston", "Boston"))
    [cello] = say(api, "music", "The instrument that I play is the cello")
    tab = desk.open("user?id=maya", "reader")
    tab.get_by_label("Question").fill(question)
    press(tab, "Show the context")

    lines = tab.get_by_role("list", name="The context").get_by_role("listitem")
    served = api.get("/v1/context", user_id="maya", query=question)
    assert "\n".join(lines.locator("code").all_text_contents()) == served["text"]
    addresses = lines.get_by_role("link").evaluate_all("all => all.map(one => one.href)")
    assert [address.rpartition("/")[2] for address in addresses] == served["ids"]
    assert {allergy, cello} < set(served["ids"])
    expect(lines.filter(has_text="allergy")).to_contain_text("Pinned")
    expect(lines.filter(has_text="location")).to_contain_text("A fact that is always given")
    expect(lines.filter(has_text="cello")).to_contain_text("Matches the question · rank 1")

    tab.get_by_label("Most tokens").fill("16")
    press(tab, "Show the context")
    expect(tab.locator("#context")).to_contain_text("0 records · 4 left out")
    tab.go_back()
    lines.get_by_role("link", name="cello").click()
    expect(tab).to_have_url(re.compile(cello))


@on_sqlite
def test_each_line_has_the_reason_of_the_step_that_took_it(desk):
    api = desk.api
    desk.chat.say("I live in Boston", fact("I live in Boston", "Boston"))
    say(api, "pets", "Hello", "Do you have a parrot?", "Yes")
    for number in range(40):
        say(api, f"day-{number}", f"On day {number} I walked along the river until it was dark")
    api.post("/v1/signals", {"user_id": "maya", "type": "concern", "content": "The rent is due"})

    def reason_of(words, **query):
        lines = api.run(contexts.explained, ContextQuery(user_id="maya", **query)).lines
        [reason] = [line.reason for line in lines if words in line.text]
        return reason

    assert reason_of("The rent is due") == "urgent"
    assert reason_of("On day 3 ") == "history"
    assert reason_of("On day 39 ", max_tokens=300) == "latest"
    asked = {"query": "parrot", "max_tokens": 200}
    assert reason_of("Do you have a parrot?", **asked) == "needed"
    assert reason_of("user: Yes", **asked) == "match"
    assert reason_of("I live in Boston", **asked) == "source"


def test_the_demo_leads_from_a_wrong_belief_to_the_reply_that_saw_it(tab, story):
    sign_in(tab, story, "/console/decisions/birthday-cake")
    link(tab, "Mill Pond").click()
    tab.locator("#replies").get_by_role("link", name="by boat to Mill Pond").click()
    expect(tab.locator("#page")).to_contain_text("Three tiers for my birthday")
    expect(tab.locator("#given")).to_contain_text("0 of 4 records changed")
    link(tab, "Now").click()
    expect(tab.locator("#given")).to_contain_text("2 of 4 records changed")
    rows = tab.locator("#given").get_by_role("row")
    location = rows.filter(has_text="location").get_by_role("cell")
    expect(location).to_contain_text(["Mill Pond", "corrected", "Mill Path"])
    expect(rows.filter(has_text="Hazelnuts")).to_contain_text("unchanged")

    link(tab, "See it in its thread").click()
    link(tab, "What the model was given").click()
    link(tab, "Mill Path").click()
    expect(tab.get_by_role("heading", level=1)).to_contain_text("Mill Path")
    expect(tab.locator("#replies")).to_have_count(0)

    tab.goto("/console/user?id=badger")
    tab.get_by_label("Question").fill("Where should my cake go?")
    press(tab, "Show the context")
    location = tab.locator(".prompt li", has_text='predicate="location"')
    expect(location).to_contain_text("Mill Path")
    tab.locator("#as-of").fill("2026-03-24T12:00")
    expect(location).to_contain_text("Mill Pond")


@on_postgres
def test_a_belief_lists_its_replies_and_is_forgotten_with_what_the_preview_showed(desk):
    api = desk.api
    turn, _noted = say(api, "health", "I have epilepsy, and a dog", "Noted.")
    illness = api.believe("user:maya", "diagnosis", "epilepsy", derived_from=[turn])["id"]
    api.believe("user:maya", "pet", "dog", derived_from=[turn])
    gone = api.believe("user:maya", "shoe_size", 39)["id"]
    _, advice = say(api, "trip", "Any tips?", "Mind your epilepsy.", evidence=[illness, gone])
    for number in range(10):
        say(api, f"t{number}", "Hello", f"Good day {number}", evidence=[illness])
    api.post("/v1/erasures", {"id": gone, "reference": "e-1"})

    tab = desk.open(f"beliefs/{illness}", "writer")
    replies = tab.locator("#replies").get_by_role("link")
    expect(replies).to_have_text([f"Good day {number}" for number in reversed(range(10))])
    tab.get_by_role("link", name="Older").click()
    expect(replies).to_have_text(["Mind your epilepsy."])
    link(tab, "Forget").click()
    going = tab.get_by_role("list", name="These go with it").get_by_role("listitem")
    said = ["Turn: I have epilepsy, and a dog", "Reply: Noted.", "Reply: Mind your epilepsy."]
    expect(going).to_have_text(said)
    expect(tab.get_by_role("list", name="These stay")).to_have_text("Fact: pet dog")
    send(tab, "Forget")
    text = api.get("/v1/context", user_id="maya", query="Do I have epilepsy?")["text"]
    assert "epilepsy" not in text and "dog" in text

    tab.goto(f"records/{advice}")
    rows = tab.locator("#given tbody").get_by_role("row")
    expect(rows).to_contain_text(["Changed since", "retracted", "erased"])


@on_sqlite
def test_a_relationship_is_reached_corrected_replaced_and_forgotten(desk):
    api = desk.api
    relate(api, "user:maya", "works_with", "person:odo")

    def ends(**query):
        edges = api.items("/v1/relationships", from_subject="user:maya", **query)
        return [edge["to_subject"] for edge in edges]

    tab = desk.open("subject?name=person:odo", "writer")
    link(tab, "Open the relationship").click()
    tab.get_by_role("link", name="Correct").click()
    tab.get_by_label("New subject").fill("person:otto")
    send(tab, "Correct")
    assert ends(valid_at="2021-01-01") == ["person:otto"]

    link(tab, "user:maya works_with person:otto").click()
    tab.get_by_role("link", name="Replace").click()
    tab.get_by_label("New subject").fill("person:ada")
    send(tab, "Replace")
    expect(tab.get_by_role("status")).to_contain_text("person:otto ends on")
    assert (ends(valid_at="2021-01-01"), ends()) == (["person:otto"], ["person:ada"])

    relate(api, "user:maya", "parent_of", "person:kit")
    relate(api, "person:kit", "child_of", "user:maya")
    tab.goto("user?id=maya")
    link(tab, "user:maya parent_of person:kit").click()
    link(tab, "Forget").click()
    going = tab.get_by_role("list", name="These go with it")
    expect(going).to_have_text("Relationship: person:kit child_of user:maya")
    send(tab, "Forget")
    assert api.items("/v1/relationships", subject="person:kit") == []

    tab.goto("user?id=maya")
    link(tab, "user:maya works_with person:ada").click()
    link(tab, "Retract").click()
    send(tab, "Retract")
    assert ends() == []
