"""What a button says that it will do, and what it says afterwards, in real Chromium."""

import re

from playwright.sync_api import expect

from tests.console.test_console_browser import clash
from tests.console.test_console_erasure import confirm, preview
from tests.console.test_console_review import answer, begin
from tests.support.desk import on_postgres, on_sqlite, press
from tests.support.extractor import fact


@on_sqlite
def test_a_proposal_is_accepted_or_turned_down_and_its_thread_shows_it(desk):
    api, chat = desk.api, desk.chat
    api.believe("user:maya", "allergy", "sesame", pinned=True, valid_from="2020-01-01")
    cat = api.believe("user:maya", "pet", "cat", pinned=True, valid_from="2020-01-01")
    api.believe("user:maya", "hobby", "chess", valid_from="2020-01-01")
    api.believe("user:maya", "diet", "vegan", pinned=True, valid_from="2020-01-01")
    chat.say(
        "My sesame allergy is gone. The cat is gone. I quit chess.",
        fact("My sesame allergy is gone", "sesame", "allergy", "end"),
        fact("The cat is gone", "cat", "pet", "end"),
        fact("I quit chess", "chess", "hobby", "end"),
    )
    chat.say("Forget that I am vegan", fact("Forget that I am vegan", "vegan", "diet", "forget"))
    api.post(f"/v1/assertions/{cat['id']}/retract", {})
    tab = desk.open("thread?name=t1&user=maya", "writer")
    drawn = tab.locator(".drawn li")
    held = "held for review"
    expect(drawn.locator(".pill")).to_have_text([held, held, "ended", held])
    expect(drawn).to_contain_text(["end: allergy sesame", "cat", "chess", "forget: diet vegan"])

    tab.goto("conflicts")
    expect(tab.get_by_role("heading", level=1)).to_have_text("Conflicts 3 waiting")
    allergy, pet, diet = (
        tab.get_by_role("article", name=one) for one in ("allergy", "pet", "diet")
    )
    expect(pet.get_by_role("button")).to_have_text(["Turn down"])
    expect(allergy.get_by_role("button")).to_have_text(["Accept", "Turn down"])
    expect(allergy.locator("dd")).to_contain_text(["sesame ends", "No belief changes"])
    expect(diet.locator("dd").first).to_contain_text("vegan is forgotten")
    answer(allergy, "Turn down")
    expect(allergy.get_by_role("status")).to_have_text(
        re.compile(r"^\s*Turned down on [^.]*\.\s+sesame still holds\.\s*$")
    )
    answer(diet, "Accept")
    expect(diet.get_by_role("status")).to_contain_text("vegan was retracted")
    assert chat.values() == ["sesame"]
    tab.get_by_role("link", name="Resolved", exact=True).click()
    expect(tab.get_by_role("heading", level=1)).to_have_text("Conflicts 2 resolved")


@on_postgres
def test_a_card_says_before_the_click_from_when_its_value_would_hold(desk):
    api, chat = desk.api, desk.chat
    later = "I have lived in Oslo since 1 May 2023"
    chat.say(later, fact(later, "Oslo", valid_from="2023-05-01"), at="2024-06-01T10:00:00Z")
    said = "I have lived in Tartu since 1 January 2019"
    chat.say(said, fact(said, "Tartu", valid_from="2019-01-01"), at="2024-01-01T10:00:00Z")
    clash(api, "user:ines", new="Bath")
    before = api.position
    tab = desk.open("conflicts", "writer")
    maya, ines = (tab.get_by_role("article", name=name) for name in ("maya", "ines"))
    expect(maya.locator(".heard")).to_contain_text("from 1 Jan 2019")
    expect(maya.locator("dd").first).to_contain_text(
        re.compile("not hold from 1 Jan 2019.*Oslo ends now.*Tartu is believed from now on", re.S)
    )
    expect(ines.get_by_role("button")).to_have_text(["Replace", "Correct", "Keep"])
    expect(ines.locator("dd")).to_contain_text(["Ghent ends now", "Ghent is marked as never true"])
    expect(ines.locator(".warn")).to_have_count(0)
    assert api.position == before
    answer(maya, "Accept")
    expect(maya.get_by_role("status")).to_contain_text(re.compile("Accepted.*Oslo ends on", re.S))
    assert (chat.values(), chat.values(valid_at="2024-07-01")) == (["Tartu"], ["Oslo"])


@on_sqlite
def test_a_change_cannot_date_from_the_old_values_start_but_can_from_today(desk):
    api = desk.api
    old = api.believe("user:ines", "location", "Bath", valid_from="2020-01-01")
    tab = desk.open(f"beliefs/{old['id']}", "writer")
    begin(tab, "Replace")
    tab.get_by_label("New value").fill("Dover")
    since = tab.get_by_label("True since")
    since.fill("2020-01-01")
    press(tab, "Replace")
    expect(since).to_have_accessible_description(re.compile("after the old value began, on 2020"))
    assert api.values("user:ines") == ["Bath"]

    fresh = api.believe("user:odo", "location", "Ghent")
    tab.goto(f"corrections/{fresh['id']}?remedy=replace")
    tab.get_by_label("New value").fill("Oslo")
    tab.get_by_label("Reason").fill("he moved")
    since.fill(fresh["valid_from"][:10])
    press(tab, "Replace")
    expect(tab.get_by_role("status")).to_contain_text("Ghent ends on")
    assert api.values("user:odo", valid_at=fresh["valid_from"]) == ["Ghent"]
    assert api.values("user:odo") == ["Oslo"]


@on_sqlite
def test_holds_show_what_they_cover_and_a_release_stops_a_rule_that_was_previewed(desk):
    api = desk.api
    api.site.clock.set("2020-01-01T00:00:00Z")
    notes = [{"content": f"note {n}", "user_id": user} for n, user in enumerate("aabb")]
    first = api.post("/v1/memories/batch", {"items": notes})["items"][0]
    api.site.clock.micros = None
    lease = api.believe("flat", "lease", "signed")
    hold = api.post("/v1/holds", {"reference": "c-1", "user_id": first["user_id"]})
    api.post("/v1/holds", {"reference": "c-2", "ids": [lease["id"]]})
    tab = desk.open("holds")
    rows = tab.get_by_role("listitem")
    expect(rows).to_contain_text(["belief flat · lease · signed", "user a"])
    expect(rows).to_contain_text(["Covers 1 record today", "Covers 2 records today"])

    tab.goto("retention?kind=memory&days=30")
    expect(tab.locator("dd")).to_contain_text(["2 records", "2 records would stay"])
    api.call("DELETE", f"/v1/holds/{hold['id']}")
    tab.get_by_role("checkbox").check()
    press(tab, "Set the rule")
    expect(tab.get_by_role("alert")).to_contain_text("a hold was placed or released")
    expect(tab.locator("dd")).to_contain_text(["4 records"])
    assert api.items("/v1/retention/rules") == []
    tab.get_by_role("checkbox").check()
    press(tab, "Set the rule")
    expect(tab.get_by_role("status")).to_contain_text("is set")


@on_sqlite
def test_an_erasure_names_its_records_and_the_tick_and_back_tells_the_truth(desk):
    api, dora = desk.api, desk.api.scoped("dora")
    api.believe("user:dora", "debt", "forty")
    dora.post("/v1/users/profiles", {"email": "dora@example.org"})
    api.scoped("odo").post("/v1/users/profiles", {"email": "odo@example.org"})
    known = {"subject": "hive", "predicate": "wood", "object_value": "cedar"}
    shared = [dora.post("/v1/knowledge", known)["id"]]
    dora.post("/v1/shares", {"recipient": "odo", "ko_hashes": shared})
    tab = desk.open("erasure")
    preview(tab, "dora")
    rows = tab.get_by_role("listitem")
    expect(rows.filter(has_text="profile")).to_contain_text("dora@example.org")
    expect(rows.filter(has_text="share")).to_contain_text("hive · wood · cedar, shared with odo")
    tab.get_by_label("forty").check()
    confirm(tab, "dora")
    expect(tab.get_by_role("alert")).to_contain_text("what you ticked to keep has changed")
    expect(tab.get_by_label("forty")).to_be_checked()
    confirm(tab, "dora")
    expect(tab.get_by_role("status")).to_contain_text("Erased 3 records")
    tab.go_back()
    expect(tab.get_by_role("status")).to_contain_text("An erasure has been carried out")
    expect(tab.get_by_text("Nothing was erased")).to_have_count(0)
    assert api.values("user:dora") == ["forty"]


@on_sqlite
def test_a_form_sent_after_its_session_says_so_and_signing_in_returns_to_it(desk):
    api = desk.api
    item = clash(api)
    tab = desk.open("")
    for page, button in (
        (f"corrections/{item['belief_id']}?remedy=pin", "Pin"),
        ("conflicts?show=unresolved", "Replace"),
        ("holds?released=true", "Place the hold"),
    ):
        tab.goto(page)
        address, before = tab.url, api.position
        for reason in tab.get_by_label("Reason").all():
            reason.fill("she said so")
        tab.context.clear_cookies()
        tab.get_by_role("button", name=button).click()
        expect(tab.get_by_role("alert")).to_contain_text("nothing was saved")
        tab.get_by_label("API key").fill(desk.token())
        press(tab, "Sign in")
        assert (tab.url, api.position) == (address, before)

    tab.goto("holds")
    tab.context.request.post("sign-in", form={"key": desk.token()})
    press(tab, "Place the hold")
    expect(tab.get_by_role("alert")).to_have_text("Nothing was saved.")
    tab.get_by_role("link", name="Back to the form").click()
    expect(tab.get_by_role("heading", level=1)).to_have_text("Holds")
    assert "403" in desk.faults.pop()


@on_sqlite
def test_signing_in_on_another_port_leaves_this_session_alone(desk, story):
    tab = desk.open("status")
    tab.context.request.post(f"{story.url}/console/sign-in", form={"key": story.key})
    for url, tenant in ((desk.api.url, desk.api.name), (story.url, "story")):
        tab.goto(f"{url}/console/users")
        expect(tab.locator(".who b")).to_have_text(tenant)
