"""What lists find, count and leave out, in real Chromium."""

import csv
import re
from pathlib import Path

from playwright.sync_api import expect

from tests.console.test_console_browser import link
from tests.support.desk import on_sqlite, press


def test_subjects_and_users_are_found_as_people_type_their_names(desk):
    api = desk.api
    names = {"u1": "Bjørn Dæhlie", "u2": "Lech Wałęsa", "u3": "Siobhán Mary O\u2019Brien"}
    for user, name in names.items():
        api.believe(f"user:{user}", "name", name)
    api.believe("pub:O'Brien", "opens", "noon")
    api.post("/v1/memories", {"user_id": "Søren", "content": "hello"})
    tab = desk.open("")
    for path, sought, found in (
        ("subjects", "bjorn daehlie", ["user:u1"]),
        ("subjects", "walesa", ["user:u2"]),
        ("subjects", "o'brien", ["pub:O'Brien", "user:u3"]),
        ("subjects", "siobhan obrien", ["user:u3"]),
        ("subjects", "lech obrien", []),
        ("subjects", "'", []),
        ("users", "soren", ["Søren"]),
        ("users", "Walesa, Lech", ["u2"]),
    ):
        tab.goto(path)
        tab.get_by_role("searchbox").fill(sought)
        press(tab, "Search")
        expect(tab.locator("tbody a")).to_have_text(found)
    stranger = desk.open("users?q=walesa", "reader", user_id="u1")
    expect(stranger.get_by_text("No user has that")).to_be_visible()


@on_sqlite
def test_predicates_are_in_order_across_pages_and_a_filtered_log_counts_its_matches(desk):
    predicates = [f"p{n:02}" for n in range(60)]
    claims = [{"subject": "hive", "predicate": name, "value": 1} for name in reversed(predicates)]
    desk.api.post("/v1/assertions/batch", {"items": claims})
    tab = desk.open("subject?name=hive")
    expect(tab.locator("bdi.predicate")).to_have_text(predicates[:50])
    link(tab, "More predicates →").click()
    expect(tab.locator("bdi.predicate")).to_have_text(predicates[50:])
    for query, heading in (
        ("", "60 events"),
        ("type=belief.asserted", "50 matching events on this page"),
        ("text=p07", "1 matching event"),
    ):
        tab.goto(f"log?{query}")
        expect(tab.get_by_role("heading", level=2)).to_have_text(re.compile(f"^{heading} live"))


@on_sqlite
def test_decisions_are_filtered_by_day_and_a_long_belief_shows_its_correction(desk):
    api, start = desk.api, "Leave it with the porter, then ring twice. " * 6
    cited = api.believe("user:ines", "delivery", f"{start}Flat 12")["id"]
    times = {"early": "03-01T23:59", "first": "03-02T00:00", "last": "03-03T23:59"}
    times["late"] = "03-04T00:00"
    made = {"question": "q", "confidence": 0.9, "evidence": [cited]}
    decisions = [
        {**made, "id": name, "choice": name, "decided_at": f"2026-{time}:00Z"}
        for name, time in times.items()
    ]
    decisions[2]["seen_position"] = api.position
    api.post("/v1/decisions", {"decisions": decisions})
    api.post("/v1/correct", {"id": cited, "value": f"{start}Flat 47"})
    tab = desk.open("decisions", "reader")
    tab.get_by_label("Decided from").fill("2026-03-02")
    tab.get_by_label("Up to and including").fill("2026-03-03")
    press(tab, "Filter")
    expect(tab.locator("tbody a")).to_have_text(["last", "first"])
    with tab.expect_download() as download:
        link(tab, "Download as CSV").click()
    rows = csv.DictReader(Path(download.value.path()).read_text("utf-8-sig").splitlines())
    assert {row["choice"] for row in rows} == {"first", "last"}

    link(tab, "last").click()
    expect(tab.locator(".then-now mark")).to_have_text(["12", "47"])
    tab.goto(f"beliefs/{cited}")
    expect(tab.locator("#sequel mark")).to_have_text("47")
    expect(tab.locator(".history li.bad mark")).to_have_text(["12", "47"])
