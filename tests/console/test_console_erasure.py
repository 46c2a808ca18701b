"""Erasure, holds and retention rules, in real Chromium."""

import re

from playwright.sync_api import expect

from tests.console.test_console_pages import believe_many
from tests.support.desk import on_postgres, on_sqlite, press, send_twice


def preview(tab, name):
    tab.get_by_label("Name or id").fill(name)
    press(tab, "Preview")


def confirm(tab, name):
    tab.get_by_label("To confirm").fill(name)
    press(tab, "Erase for good")


@on_postgres
def test_a_confirmation_ignores_nothing_that_was_edited_after_the_preview(desk):
    api = desk.api
    debt = api.believe("user:dora", "debt", 40)["id"]
    for subject in ("user:dora", "user:odo"):
        api.believe(subject, "hobby", "bees")
    tab = desk.open("erasure")
    preview(tab, "odo")
    tab.get_by_label("Name or id").fill("dora")
    confirm(tab, "odo")
    expect(tab.get_by_role("alert")).to_contain_text("not the same name")
    tab.get_by_label("Ids to keep").fill(debt)
    confirm(tab, "dora")
    expect(tab.get_by_role("alert")).to_contain_text("changed since the preview")
    assert (api.values("user:dora"), api.values("user:odo")) == ([40, "bees"], ["bees"])

    tab.get_by_label("Case number").fill("case-7")
    tab.get_by_label("To confirm").fill("dora")
    send_twice(tab, tab.get_by_role("button", name="Erase for good"))
    expect(tab.get_by_role("status")).to_contain_text("Erased 1 record (1 event)")
    tab.reload()
    expect(tab.get_by_role("status")).to_contain_text("Erased 1 record (1 event)")
    assert api.values("user:dora") == [40]
    [event] = [one for one in api.get("/v1/events")["items"] if one["type"] == "log.erased"]
    assert "case-7" in event["body"]


@on_sqlite
def test_a_name_is_read_exactly_and_nothing_to_erase_is_no_success(desk):
    api = desk.api
    api.believe("user:dora", "hobby", "bees")
    keyed = api.with_key(user_id="kim")
    tab = desk.open("erasure")
    for typed in ("dora ", "user:dora"):
        preview(tab, typed)
        name = tab.get_by_label("Name or id")
        expect(name).to_have_value(typed)
        expect(name).to_have_accessible_description(re.compile('did you mean "dora"'))
        expect(tab.get_by_role("button", name="Erase for good")).to_have_count(0)
    preview(tab, "nobody")
    expect(tab.get_by_text("No record matches")).to_be_visible()
    expect(tab.get_by_role("button", name="Erase for good")).to_have_count(0)

    tab.get_by_label("Ids to keep").fill("two!")
    preview(tab, "kim")
    expect(tab.get_by_label("Ids to keep")).to_have_accessible_description(re.compile("an id"))
    tab.get_by_label("Ids to keep").clear()
    press(tab, "Preview")
    confirm(tab, "kim")
    expect(tab.get_by_role("status")).to_contain_text("No record was erased. The user's keys")
    keyed.get("/v1/status", status=401)


@on_sqlite
def test_a_preview_counts_and_pages_and_keeps_what_is_ticked_and_back_works(desk):
    api = desk.api
    first = believe_many(api, [("user:dora", f"n{n}!") for n in range(60)])[0]["id"]
    api.post("/v1/memories", {"user_id": "dora", "content": "hello"})
    api.believe("user:odo", "heard", "gossip", derived_from=[first])
    tab = desk.open("erasure")
    preview(tab, "dora")
    assert "dora" not in tab.url
    expect(tab.locator("dd")).to_have_text(
        ["belief: 61 · memory: 1", "user dora: 61 · user odo: 1"]
    )
    tab.get_by_label("n7!").check()
    press(tab, "Newer")
    expect(tab.get_by_text("50 to 61 of 61")).to_be_visible()
    expect(tab.get_by_label("n50!")).to_be_visible()
    tab.get_by_role("link", name="n55!").click()
    tab.wait_for_url("**/beliefs/*")
    tab.go_back()
    tab.get_by_label("n55!").check()
    press(tab, "Keep what is ticked")
    tab.get_by_label("To confirm").fill("dora")
    tab.keyboard.press("Enter")
    tab.wait_for_url("**/erasure?done=*")
    expect(tab.get_by_role("status")).to_contain_text("Erased 60 records")
    assert api.values("user:dora") == ["n7!", "n55!"]
    tab.go_back()
    expect(tab.get_by_role("heading", level=2)).to_have_text("No record would be erased")
    expect(desk.open(tab.url).get_by_label("Name or id")).to_be_empty()


@on_postgres
def test_one_thread_is_erased_less_what_a_hold_keeps_until_it_is_released(desk):
    api, chat = desk.api, desk.chat
    held = chat.add("first", "second", extract=False)["items"][0]["id"]
    chat.add("elsewhere", thread="t2", extract=False)
    tab = desk.open("holds")
    tab.get_by_role("combobox").select_option("Records")
    tab.get_by_label("Name or ids").fill("mem_0")
    tab.get_by_label("Case number").fill("case-9")
    press(tab, "Place the hold")
    expect(tab.get_by_role("alert")).to_contain_text("no record has the id mem_0")
    tab.get_by_label("Name or ids").fill(held)
    send_twice(tab, tab.get_by_role("button", name="Place the hold"))
    expect(tab.get_by_role("status")).to_contain_text("covers 1 record today")
    assert len(api.items("/v1/holds")) == 1

    tab.goto("erasure")
    tab.get_by_label("Only this thread").fill("t1")
    preview(tab, "maya")
    expect(tab.get_by_text("The hold case-9 keeps 1 record")).to_be_visible()
    confirm(tab, "maya")
    expect(tab.get_by_role("status")).to_have_text(
        re.compile(r"Erased 1 .*\.\s+The hold case-9 kept 1")
    )
    assert [one["content"] for one in api.items("/v1/memories")] == ["elsewhere", "first"]

    tab.goto("holds")
    tab.get_by_text("Release…").click()
    press(tab, "Release case-9")
    expect(tab.get_by_role("status")).to_contain_text("was released")
    assert api.items("/v1/holds") == []


@on_sqlite
def test_a_retention_rule_is_set_from_its_preview_and_never_over_one_unseen(desk):
    api = desk.api
    api.site.clock.set("2020-01-01T00:00:00Z")
    api.post("/v1/memories", {"content": "old"})
    api.site.clock.micros = None
    api.post("/v1/memories", {"content": "new"})
    tab = desk.open("retention")
    tab.get_by_role("combobox").select_option("memory")
    days = tab.get_by_label("After so many days")
    days.fill("0")
    press(tab, "Preview")
    expect(days).to_have_accessible_description(re.compile("at least 1"))
    days.fill(" 30")
    press(tab, "Preview")
    expect(tab.locator("dd")).to_have_text("1 record · memory: 1")

    api.call("PUT", "/v1/retention/rules/memory", {"days": 900})
    for rules_after in ([900], [30]):
        tab.get_by_role("checkbox").check()
        press(tab, "Set the rule")
        assert [one["days"] for one in api.items("/v1/retention/rules")] == rules_after
    expect(tab.get_by_role("status")).to_contain_text("each memory after 30 days is set")
    tab.get_by_text("Remove…").click()
    press(tab, "Remove the rule")
    expect(tab.get_by_role("status")).to_contain_text("was removed")
    assert api.items("/v1/retention/rules") == []
