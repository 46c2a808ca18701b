"""What the pages of decisions, beliefs and subjects say holds, in real Chromium."""

import re

import pytest
from playwright.sync_api import expect

from ledger.console.axes import TimeAxis
from ledger.wire.time import Time
from tests.console.test_console_browser import link, sign_in
from tests.support.console import Console
from tests.support.desk import on_postgres
from tests.support.site import Site
from tests.support.steps import counting_steps


@pytest.fixture
def clock(full_site):
    yield full_site.clock
    full_site.clock.micros = None


def supersede(api, belief, value, **fields):
    return api.post(f"/v1/assertions/{belief['id']}/supersede", {"value": value, **fields})


def retract(api, belief, **fields):
    api.post(f"/v1/assertions/{belief['id']}/retract", fields)


def cite(api, *records, **fields):
    made = {"id": "d", "question": "q", "choice": "go", "confidence": 0.9, **fields}
    made["evidence"] = [one["id"] for one in records]
    api.post("/v1/decisions", {"decisions": [made]})


def move(api, times, start=0):
    claims = [
        {"subject": "user:ines", "predicate": "location", "value": f"town {n}"}
        | {"valid_from": Time.from_micros(10**15 + n * 10**10).text}
        for n in range(start, start + times)
    ]
    return api.post("/v1/assertions/batch", {"items": claims})["items"]


@on_postgres
def test_a_decision_says_what_holds_now_and_what_did_not_hold_even_then(desk, clock):
    api = desk.api
    clock.set("2026-06-01")
    cited = {
        name: api.believe(name, "location", "Bath", valid_from="2020-01-01")
        for name in ("backfilled", "future", "restored", "withdrawn", "steady")
    }
    cited["expiring"] = api.believe("expiring", "location", "Bath", valid_to="2026-06-10")
    cited["lapsed"] = api.believe(
        "lapsed", "location", "Bath", valid_from="2020-01-01", valid_to="2021-01-01"
    )
    cited["pet"] = api.believe("pet", "likes", "Figs")
    cited["shaky"] = api.believe("shaky", "fare", "Low", derived_from=[cited["restored"]["id"]])
    retract(api, cited["withdrawn"])
    cite(api, *cited.values(), rationale="It is near", alternatives=["stay", {"wait": 2}])

    clock.set("2026-06-20")
    supersede(api, cited["backfilled"], "Dover")
    api.believe("backfilled", "location", "Ely", valid_from="2023-01-01")
    supersede(api, cited["future"], "Dover", valid_from="2030-01-01")
    retract(api, supersede(api, cited["restored"], "Dover"), restore_previous=True)
    api.believe("pet", "likes", "Oats")
    supersede(api, supersede(api, cited["pet"], "Plums"), "Pears", correction=True)
    clock.set("2026-06-21")

    tab = desk.open("decisions/d")
    for name, cells in {
        "backfilled": ["Bath", "superseded", "Dover"],
        "future": ["Bath", "changed", "Bath"],
        "restored": ["Bath", "superseded", "Bath"],
        "withdrawn": ["Did not hold then: retracted", "retracted", "Nothing holds"],
        "steady": ["Bath", "unchanged", "Bath"],
        "expiring": ["Bath", "ended", "Nothing holds"],
        "lapsed": ["Did not hold then: ended", "ended", "Nothing holds"],
        "pet": ["Figs", "superseded", "Pears"],
        "shaky": ["Low", "changed", "doubted"],
    }.items():
        row = tab.get_by_role("row").filter(has_text=f"{name} ·")
        expect(row.get_by_role("cell")).to_contain_text(cells)
    page = tab.locator("#page")
    expect(page).not_to_contain_text(re.compile("Ely|Oats|Plums"))
    expect(page).to_contain_text("6 of 9 cited records changed")
    expect(tab.locator("dd").nth(0)).to_have_text("It is near")
    expect(tab.locator("dd").nth(1).locator("p")).to_have_text(["stay", '{"wait":2}'])

    for name, said in {
        "backfilled": "This was superseded by Ely. What holds now: Dover.",
        "future": "This holds until 31 Dec 2029, and then Dover takes its place.",
        "restored": "but that was taken back. What holds now: Bath.",
        "lapsed": "This ended on 1 Jan 2021. Nothing holds in its place.",
    }.items():
        tab.goto(f"beliefs/{cited[name]['id']}")
        expect(tab.locator("#sequel")).to_contain_text(said)


def test_a_belief_names_what_took_its_place_and_a_doubted_one_says_so(tab, lite):
    api = lite.tenant()
    bath = api.believe("user:ines", "location", "Bath", valid_from="2020-01-01")
    api.believe("user:ines", "fare", "Low", derived_from=[bath["id"]])
    supersede(api, supersede(api, bath, "Dover"), "Andover", correction=True)
    sign_in(tab, api, f"/console/beliefs/{bath['id']}")
    expect(tab.locator("#sequel")).to_have_text(
        "The world changed. This was superseded by Andover."
    )
    expect(tab.locator(".history li")).to_contain_text(
        ["Asserted Andover", "Corrected Dover to Andover", "Superseded Bath by Dover"]
    )
    link(tab, "user:ines").click()
    expect(tab.locator(".lane", has_text="doubted")).to_contain_text(["Low"])
    link(tab, "Low").click()
    expect(tab.get_by_role("heading", level=1)).to_contain_text("holds doubted")
    api.believe("user:ines", "fare", "Low")
    tab.reload()
    expect(tab.locator("#page")).not_to_contain_text("doubted")


@on_postgres
def test_a_long_history_hides_nothing_on_a_subjects_page(desk):
    api = desk.api
    api.believe("user:ines", "allergy", "Nuts", valid_from="1961-05-03")
    api.believe("user:ines", "role", "Lead", project="apollo")
    api.believe("user:ines", "role", "Lead", agent_id="scout")
    for month in range(1, 13):
        api.believe("user:ines", "employer", f"firm {month}", valid_from=f"2090-{month:02}-01")
    api.believe("user:ines", "employer", "Today's firm")
    move(api, 70)
    tab = desk.open("subject?name=user:ines")
    lanes = tab.locator(".lane")
    for text in ("Nuts", "town 69", "Today's firm", "Lead project apollo", "Lead agent scout"):
        expect(tab.locator(".lane.good", has_text=text)).to_have_count(1)

    link(tab, "All values of location").click()
    expect(lanes.filter(has_text="town")).to_have_count(50)
    link(tab, "Older →").click()
    expect(lanes.filter(has_text="town")).to_have_count(20)
    expect(link(tab, "town 0")).to_be_visible()


def test_one_date_in_1961_leaves_the_other_bars_their_width(tab, lite):
    api = lite.tenant()
    lite.clock.set("2026-06-01")
    api.believe("ines", "born_in", "Ghent", valid_from="1961-05-03")
    for town, month in (("Bath", 3), ("Dover", 4), ("Ely", 5)):
        api.believe("ines", "location", town, valid_from=f"2026-0{month}-01")
    sign_in(tab, api, "/console/subject?name=ines")
    expect(tab.locator(".lane", has_text="Ghent")).to_contain_text("from 3 May 1961")
    bar = tab.locator(".lane", has_text="Dover").locator(".bar")
    assert 25 < float(bar.get_attribute("width").removesuffix("%")) < 35


@pytest.mark.parametrize(
    ("starts", "changes", "years"),
    [
        (["2020-01-01", "2026-05-31"], ["2024-01-01"], (2020, 2026)),
        (["1961-01-01", "2020-01-01", "2026-05-31"], ["2024-01-01"], (2020, 2026)),
        (["1961-01-01", "9999-01-01", "2024-01-01", "2025-01-01", "2026-05-31"], [], (2024, 2026)),
        (["2020-01-01", "2026-05-29", "2026-05-30", "2026-05-31"], ["2021-01-01"], (2020, 2026)),
    ],
)
def test_an_axis_leaves_out_far_dates_unless_the_changes_are_there(starts, changes, years):
    axis = TimeAxis.around(Time.of("2026-06-01"), map(Time.of, starts), [*map(Time.of, changes)])
    assert (Time.from_micros(axis.start).year, Time.from_micros(axis.end).year) == years


def test_a_page_costs_no_more_after_a_longer_history(tmp_path, monkeypatch):
    monkeypatch.setattr("ledger.projections.browsing.browsing.STRETCH_RECORDS", 100)
    with counting_steps() as steps, Site(tmp_path, None) as site:
        api, costs = site.tenant(), []
        console = Console(api)
        api.believe("user:ines", "name", "Ines")
        for start, times in ((0, 400), (400, 1000)):
            last = move(api, times, start)[-1]["id"]
            said = [{"role": "user", "content": f"turn {n}"} for n in range(start, start + times)]
            api.post("/v1/messages", {"user_id": "ines", "thread": "t", "messages": said})
            costs.append({})
            for name, path in {
                **{one: one for one in ("/", "/users", "/user?id=ines")},
                "subject": "/subject?name=user:ines",
                "holding": "/subject?name=user:ines&holding=true",
                "thread": "/thread?name=t&user=ines",
                "belief": f"/beliefs/{last}",
            }.items():
                before = steps()
                console.read(path)
                costs[-1][name] = steps() - before
    short, long = costs
    # To pass over the 1,000 more would take at least three steps for each.
    assert [one for one in long if long[one] - short[one] > 1500] == []
