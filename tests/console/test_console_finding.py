"""Search, filters, and the figures of policies and signals, in real Chromium."""

import csv
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from ledger.console import wording
from ledger.console.pages import subjects
from ledger.projections.browsing import directory
from tests.console.test_console_browser import link, sign_in
from tests.console.test_console_pages import decide, found_in
from tests.support.console import Console


def test_a_subject_is_found_by_its_name_in_any_case_and_without_accents(desk):
    api = desk.api
    api.believe("user:c-88123", "name", "Margarethe Smith", valid_from="2020-01-01")
    api.believe("user:c-88123", "name", "Margarethe Oyelaran")
    api.believe("person:7", "name", "Jürgen Strauß", user_id="odo", project="crm")
    api.believe("user:Émile", "hobby", "bees")
    tab = desk.open("subjects?q=+Oyel+")
    expect(tab.locator("tbody tr")).to_contain_text(["user:c-88123Margarethe Oyelaran"])
    tab.get_by_label("Search").fill("émile")
    tab.keyboard.press("Enter")
    expect(tab.locator("tbody a")).to_have_text(["user:Émile"])
    console = Console(api)
    for sought, found in (("EMILE", "user:Émile"), ("jurgen strauss", "person:7 Jürgen Strauß")):
        assert found in console.read("/subjects", q=sought)
    assert "No subject" in console.read("/subjects", q="Smith")
    assert "No subject" in Console(api.with_key(user_id="odo")).read("/subjects", q="Oyel")


def test_names_and_subjects_are_paged_as_one_list(lite, monkeypatch):
    monkeypatch.setattr(directory, "_STEP_SUBJECTS", 7)
    api = lite.tenant()
    names = [f"s{n:03}{'-bee' * (n % 2)}" for n in range(130)]
    claims = [
        {"subject": name, "predicate": "name", "value": "Wasp" if n % 3 else "Beet"}
        for n, name in enumerate(names)
    ]
    claims += [{"subject": names[3], "predicate": "note", "value": n} for n in range(20)]
    api.post("/v1/assertions/batch", {"items": claims})
    console = Console(api)
    pages = list(console.pages("/subjects", onward="More"))
    assert found_in(pages, r"s\d{3}\S*") == names and "s003-bee Beet 21" in pages[0]
    pages = console.pages("/subjects", onward="More", q="bee")
    assert found_in(pages, r"s\d{3}\S*") == [s for n, s in enumerate(names) if n % 2 or not n % 3]


def test_hits_have_owners_go_on_past_twenty_and_keep_the_moment(tab, lite):
    api = lite.tenant()
    lite.clock.set("2026-03-01")
    notes = [{"content": f"bees in hive {n}", "user_id": f"keeper{n}"} for n in range(25)]
    api.post("/v1/memories/batch", {"items": notes})
    lite.clock.set("2026-05-01")
    api.post("/v1/memories", {"content": "bees swarmed later"})
    sign_in(tab, api, "/console/subjects?q=bees&as_of=2026-04-01")
    hits = tab.locator("#hits li")
    expect(hits).to_have_count(20)
    tab.get_by_role("button", name="Show more").click()
    expect(hits).to_have_count(25)
    expect(tab.locator("#hits")).not_to_contain_text(re.compile("later|More match"))
    expect(hits.filter(has_text="hive 7")).to_contain_text("user keeper7")
    for name in ("bees in hive 7", "keeper7"):
        link(tab, name).click()
        expect(tab.locator("#as-of")).to_have_value("2026-04-01T00:00")
    expect(tab.locator("#memories")).to_contain_text("hive 7")


def test_a_bad_user_in_a_search_by_words_is_named_beside_its_field(tab, story, monkeypatch):
    monkeypatch.setattr(subjects, "SEARCHED_UNASKED_EVENTS", 1000)
    sign_in(tab, story, "/console/subjects?q=name")
    field = tab.get_by_label("User, or empty for all")
    for typed, cause, found in (("a" * 600, "longer than the limit", 0), (" otter ", "^$", 1)):
        field.fill(typed)
        field.press("Enter")
        expect(field).to_have_accessible_description(re.compile(cause))
        expect(tab.locator("#hits li")).to_have_count(found)


def test_a_decision_is_shown_as_it_was_known_at_the_chosen_moment(tab, story):
    sign_in(tab, story, "/console/decisions?subject=user:badger&as_of=2026-03-25T12:00")
    link(tab, "By boat to Mill Pond").click()
    page = tab.locator("#page")
    expect(page).to_contain_text("What was known on 25 Mar 2026, 12:00")
    expect(page).to_contain_text("no outcome")
    expect(page).not_to_contain_text("Mill Path")
    tab.locator("#as-of").fill("2026-03-01T12:00")
    expect(page).to_contain_text("This was not known yet")


def test_decisions_are_filtered_and_downloaded_as_filtered(tab, lite):
    api = lite.tenant()
    cited = api.believe("hive", "queen", "marked")["id"]
    wanted = {"question": "q", "confidence": 0.975, "automated": True, "evidence": [cited]}
    unlike = {
        "=wanted": {},
        **{"right": {}, "open": {}, "asked": {"automated": False}, "uncited": {"evidence": []}},
        **{"low": {"confidence": 0.5}, "high": {"confidence": 0.99}},
    }
    made = [
        {**wanted, "id": name.strip("="), "choice": name, **more} for name, more in unlike.items()
    ]
    ends = [{"decision_id": one["id"], "correct": one["id"] == "right"} for one in made]
    ends = [one for one in ends if one["decision_id"] != "open"]
    api.post("/v1/decisions", {"decisions": made, "outcomes": ends})
    sign_in(tab, api.with_key("reader"), "/console/decisions?verdict=wrong")
    expect(tab.get_by_label("Outcome")).to_have_value("wrong")
    expect(tab.locator("tbody tr")).to_have_count(5)

    tab.get_by_label("Automated").select_option("Yes")
    tab.get_by_label("Id of cited evidence").fill(f" {cited} ")
    tab.get_by_label("Most confidence").fill("0.975")
    least = tab.get_by_label("Least confidence")
    least.fill("90")
    least.press("Enter")
    expect(least).to_have_accessible_description(re.compile("at most 1"))
    expect(link(tab, "Download as CSV")).to_have_count(0)
    least.fill("0.9")
    least.press("Enter")
    expect(tab.locator("tbody tr")).to_have_text([re.compile("=wanted.*97.5%", re.DOTALL)])
    with tab.expect_download() as download:
        link(tab, "Download as CSV").click()
    rows = csv.DictReader(Path(download.value.path()).read_text("utf-8-sig").splitlines())
    assert [row["choice"] for row in rows] == ["'=wanted"]
    assert download.value.suggested_filename == "decisions.csv"


def test_every_policy_can_be_reached_and_a_suspended_one_says_so(tab, lite):
    api = lite.tenant()
    for number in range(6):
        made = {"question": "q", "choice": 1, "confidence": 0.5, "policy": f"p{number}"}
        api.post("/v1/decisions", {"decisions": [{"id": f"p{number}", **made}]})
    decide(api, 440, policy="busy")
    outcomes = [{"decision_id": f"d{n}", "correct": n < 400} for n in range(440)]
    api.post("/v1/decisions", {"outcomes": outcomes[:400]})
    sign_in(tab, api, "/console/calibration?target=0.975")
    busy = tab.locator(".card", has_text="busy")
    expect(busy).to_contain_text("prove a mean accuracy of 97.5%")

    api.post("/v1/decisions", {"outcomes": outcomes[400:]})
    tab.reload()
    expect(busy.locator(".pill")).to_have_text("suspended")
    expect(busy).to_contain_text("A run of failures withdrew its threshold on")
    expect(tab.get_by_role("heading", level=2)).to_have_count(6)
    link(tab, "More policies →").click()
    expect(tab.get_by_role("heading", level=2)).to_have_text(["p5"])


@pytest.mark.parametrize(
    ("fraction", "share", "percent"),
    [
        (0.975, "97.5%", "97.5%"),
        (0.9, "90%", "90%"),
        (2 / 3, "67%", "66.6667%"),
        (0.999999, "99.9%", "99.9999%"),
        (0.00001, "0.1%", "0.001%"),
        (0, "0%", "0%"),
        (1, "100%", "100%"),
    ],
)
def test_a_measure_is_rounded_and_a_target_is_not(fraction, share, percent):
    assert (wording.share(fraction), wording.percent(fraction)) == (share, percent)


def test_a_week_of_rising_frustration_shows_in_a_longer_window(tab, lite):
    api = lite.tenant()
    for day in range(1, 8):
        lite.clock.set(f"2026-03-0{day}T12:00:00Z")
        felt = {"type": "frustration", "content": "slow", "intensity": 0.2 + 0.07 * day}
        api.post("/v1/signals", {"user_id": "ines", **felt})
    sign_in(tab, api, "/console/signals")
    tile = tab.locator(".tiles > div").first
    expect(tile).to_contain_text("Mood steady")
    link(tab, "7 days").click()
    expect(tile).to_contain_text(re.compile("Mood worsening.*over the last 7 days"))
    expect(tab.locator("text.trend").last).to_have_text("↘")
