"""The pages of a user and of a thread, in real Chromium."""

import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from ledger.console.wording import marked
from ledger.projections.browsing import browsing, directory
from tests.console.test_console_browser import MARKUP, link, sign_in
from tests.console.test_console_pages import found_in
from tests.support.api import HTTP
from tests.support.console import Console
from tests.support.desk import on_postgres
from tests.support.extractor import fact


@on_postgres
def test_a_user_sees_their_facts_and_each_ones_quote_in_its_turn(desk):
    api, chat = desk.api, desk.chat
    chat.say("I live in Boston.", fact("I live in Boston", "Boston"), at="2026-01-01")
    chat.add(*(f"small talk {n}" for n in range(60)), extract=False)
    chat.say(
        f"Big news!  We MOVED to\nDenver. My sister Ana paints. {MARKUP}",
        fact("we moved to Denver", "Denver", act="change", replaces="Boston"),
        fact("Ana paints", "paints", "hobby", subject="person:ana"),
    )
    chat.say("I live in Oslo", fact("I live in Oslo", "Oslo"), user_id="odo")
    api.post("/v1/memories", {"content": "Prefers mornings", "user_id": "maya"})
    api.post("/v1/signals", {"user_id": "maya", "type": "concern", "content": "Boxes everywhere"})
    made = {"id": "d", "question": "q", "choice": "Send a van", "confidence": 0.9}
    api.post("/v1/decisions", {"decisions": [{**made, "subject": "user:maya"}]})

    tab = desk.open("users", "reader", user_id="maya")
    expect(tab.locator("tbody a")).to_have_text(["maya"])
    link(tab, "maya").click()
    sections = ["Denver", "t1", "Prefers mornings", "Boxes everywhere", "Send a van"]
    expect(tab.locator("#page section")).to_contain_text(sections)
    expect(tab.locator("#facts li")).to_contain_text(["Denver", "person:ana · hobby"])
    expect(tab.locator("#page")).not_to_contain_text(re.compile("Boston|Oslo|access document"))

    link(tab, "we moved to Denver").click()
    turn = tab.locator(".turn:target")
    expect(turn.locator("mark")).to_have_text(["We MOVED to Denver", "Ana paints"])
    expect(turn.locator("li")).to_have_text(["location Denver holds", re.compile("paints holds")])
    assert MARKUP in turn.text_content() and tab.locator("main img, body script").count() == 0
    link(tab, "Back to the start").click()
    expect(tab.locator(".turn").first).to_contain_text("location Boston superseded")
    expect(tab.locator(".turn").first.locator(".pill").first).to_have_text("outdated")
    link(tab, "Boston").click()
    expect(tab.locator("dd mark")).to_have_text("I live in Boston")
    tab.goto("thread?name=t1")
    link(tab, "Later →").click()
    expect(tab.locator(".turn")).to_have_count(12)
    expect(tab.locator("#page")).not_to_contain_text("Oslo")


def test_an_auditor_downloads_the_access_document_and_no_one_else_can(tab, lite):
    api = lite.tenant()
    api.believe("user:a/b c", "hobby", "bees")
    api.believe("user:odo", "hobby", "chess")
    sign_in(tab, api.with_key("auditor"), "/console/users")
    link(tab, "a/b c").click()
    with tab.expect_download() as download:
        link(tab, "Download the access document").click()
    document = Path(download.value.path()).read_text()
    assert "bees" in document and "chess" not in document

    for key in (api.with_key("writer"), api.with_key("reader", user_id="odo")):
        assert Console(key).get("/disclosure.html", user_id="odo").status_code == 403
    for path in ("disclosure.html?user_id=odo", "decisions.csv"):
        reply = HTTP.get(f"{lite.url}/console/{path}")
        assert reply.status_code == 303 and "/console/sign-in" in reply.headers["location"]


def test_a_users_lists_go_on_a_stretch_at_a_time_and_miss_nothing(lite, monkeypatch):
    monkeypatch.setattr(browsing, "STRETCH_RECORDS", 16)
    api = lite.tenant()
    threads = [None if n % 9 == 0 else f"talk{n % 13}" if n < 40 else "talk1" for n in range(80)]
    notes = [
        {"content": f"note{n}!", "thread": one, "user_id": "ines"} for n, one in enumerate(threads)
    ]
    api.post("/v1/memories/batch", {"items": notes})
    console = Console(api)

    def listed(name, pattern):
        found, query = [], {}
        while True:
            page = console.get("/user", id="ines", **query).text
            section = page.partition(f'id="{name}"')[2].partition("</section>")[0]
            found += re.findall(pattern, section)
            if not (onward := re.search(rf'{name}=(\d+_\d+)">Older', section)):
                return found
            query = {name: onward[1]}

    assert listed("threads", r">(talk\d+)<") == [*dict.fromkeys(filter(None, threads[::-1]))]
    assert listed("memories", r"note(\d+)!") == [str(n) for n in range(72, -1, -9)]


def test_users_and_a_subjects_slots_are_paged_and_none_is_missed(lite, monkeypatch):
    monkeypatch.setattr(directory, "_STEP_ROWS", 5)
    api = lite.tenant()
    claims = [(f"user:u{n:02}", "likes", value) for n in range(60) for value in range(n % 7 + 1)]
    claims += [("user:u00", f"p{n}!", value) for n in range(60) for value in range(n % 11 + 1)]
    items = [dict(zip(("subject", "predicate", "value"), one, strict=True)) for one in claims]
    api.post("/v1/assertions/batch", {"items": items})
    api.post("/v1/memories", {"content": "hello", "user_id": "u60"})
    console = Console(api)
    users = found_in(console.pages("/users", onward="More"), r"u(\d+)")
    assert users == [f"{n:02}" for n in range(61)]
    pages = list(console.pages("/user", onward="More predicates", id="u00"))
    for n in range(60):
        assert len(found_in(pages, rf"(?<!of )p{n}! \d")) == min(n % 11 + 1, 8)
        assert len(found_in(pages, f"All values of p{n}!")) == (n % 11 + 1 > 8)


@pytest.mark.parametrize(
    ("said", "quotes", "shown"),
    [
        ("I\u2019m in  STRASSE 5.", ["i'm in Straße"], "[I\u2019m in  STRASSE] 5."),
        ("Straße, cafe\u0301 au lait", ["café"], "Straße, [cafe\u0301] au lait"),
        ("one two three", ["one two", "two three", None], "[one two three]"),
        ("one two", ["three", " "], "one two"),
    ],
)
def test_a_quote_is_marked_wherever_the_ledger_would_accept_it(said, quotes, shown):
    pieces = (f"[{text}]" if is_quoted else text for text, is_quoted in marked(said, quotes))
    assert "".join(pieces).replace("][", "") == shown


def test_the_demos_story_starts_from_a_conversation_and_its_pages_fit_a_phone(tab, story):
    tab.set_viewport_size({"width": 360, "height": 740})
    sign_in(tab, story, "/console/user?id=badger")
    expect(tab.locator(".fact", has_text="doubted")).to_contain_text(["Three acorns"])
    for name, text in (("first-visit", "Seed cake superseded"), ("Hazelnuts", "out in a rash")):
        assert tab.evaluate("document.documentElement.scrollWidth") == 360
        link(tab, name).click()
        expect(tab.locator("#page")).to_contain_text(text)
    assert story.items("/v1/extractors")[0]["accepted"] == 4
