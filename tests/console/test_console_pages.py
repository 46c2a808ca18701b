import re

import pytest

from ledger.console.axes import TimeAxis
from ledger.projections.browsing import browsing
from ledger.service.browsing import log
from ledger.wire.time import Time
from tests.support.console import Console, field_in, words_of

SECTIONS = ["/", "/subjects", "/signals", "/decisions", "/calibration"]


def believe_many(api, claims):
    items = [{"subject": s, "predicate": "note", "value": value} for s, value in claims]
    return api.post("/v1/assertions/batch", {"items": items})["items"]


def decide(api, count, **fields):
    made = [
        {"id": f"d{n}", "question": "q", "choice": f"pick{n}!", "confidence": 0.9, **fields}
        for n in range(count)
    ]
    api.post("/v1/decisions", {"decisions": made})


def found_in(pages, pattern):
    return [one for page in pages for one in re.findall(pattern, page)]


def test_subjects_are_paged_by_name_and_found_by_any_part(api):
    names = sorted([*(f"hive:{n}" for n in range(70)), "100%_wax/é", "Queen"])
    believe_many(api, [(name, 1) for name in names])
    console = Console(api)
    pages = list(console.pages("/subjects", onward="More"))
    assert len(pages) == 2 and found_in(pages, r"(\S+) 1 \d+ \w+ \d{4},") == names
    for sought, expected in (
        ("UEE", ["Queen"]),
        ("%", ["100%_wax/é"]),
        ("e_1", []),
        ("/é", ["100%_wax/é"]),
    ):
        assert found_in([console.read("/subjects", q=sought)], r"(\S+) 1 \d+ \w+") == expected


def test_the_impact_of_a_belief_is_paged_and_follows_what_is_derived(api, monkeypatch):
    monkeypatch.setattr(browsing, "_STEP_RECORDS", 7)
    source = api.believe("hive", "queen", "marked")["id"]
    derived = api.believe("hive", "mood", "calm", derived_from=[source])["id"]
    decide(api, 30, evidence=[derived])
    pages = list(Console(api).pages(f"/beliefs/{source}"))
    assert found_in(pages, r"pick(\d+)!") == [str(n) for n in reversed(range(30))]
    assert len(pages) == 2 and "hive · mood · calm" in pages[0]


def test_a_search_shows_a_relationship(lite):
    api = lite.tenant()
    edge = {"from_subject": "user:ines", "relationship_type": "keeps", "to_subject": "hive:north"}
    api.post("/v1/relationships", edge)
    assert "user:ines keeps hive:north" in Console(api).read("/hits", q="north")


def test_a_search_finds_words_and_ids_and_strengthens_nothing(lite):
    api = lite.tenant()
    memory = api.post("/v1/memories", {"content": "The bees swarmed in May"})["id"]
    console, before = Console(api), api.position
    assert "The bees swarmed" in console.read("/hits", q="swarming bees")
    assert "The bees swarmed" in console.read("/subjects", q=memory)
    assert api.position == before


def test_the_log_is_searched_a_stretch_at_a_time_and_no_event_is_missed(lite, monkeypatch):
    monkeypatch.setattr(log, "STRETCH_EVENTS", 60)
    monkeypatch.setattr(log, "_STEP_EVENTS", 20)
    api = lite.tenant()
    values = [f"{'Žito' if n % 70 == 0 else 'rye'}-{n}" for n in range(150)]
    first = believe_many(api, [("mill", value) for value in values])[0]["id"]
    api.post(f"/v1/assertions/{first}/retract", {"reason": "mouldy-1"})
    console = Console(api)

    def found(**filters):
        return found_in(console.pages("/log", **filters), r"(\w+-\d+) \d+ \w+ \d{4},")

    assert found() == ["mouldy-1", *values[::-1]]
    assert found(text="žITO") == ["Žito-140", "Žito-70", "Žito-0"]
    assert found(record=first) == ["mouldy-1", "Žito-0"]
    assert found(type="belief.retracted") == ["mouldy-1"]
    assert console.get("/log", seen=api.position).status_code == 204


def test_calibration_shows_the_apis_figures_for_each_policy(story):
    shown = Console(story).read("/calibration")
    for policy in ("crumb/v1", "crumb/v2"):
        scores = story.get("/v1/calibration", policy=policy)
        reflex = story.get("/v1/reflex-policy", policy=policy)["thresholds"]["delivery_route"]
        may = f"may act from {reflex['threshold']:.0%}" if reflex["measured"] else "must always ask"
        assert f"{policy} {may} Brier score {scores['brier']:.3f} ECE {scores['ece']:.3f}" in shown
    assert shown.count("Reflex threshold") == 1
    assert "crumb/v2" not in Console(story).read("/calibration", as_of="2026-03-01")


def test_each_days_trajectory_is_the_one_that_the_api_gave_that_night(story):
    shown = Console(story).read("/signals", user="badger")
    days = re.findall(r"(\d+) Mar 2026, 00:00 \d+ \S+ (\w+)", shown)
    meant = dict(unknown="neutral", steady="stable", worsening="cooling", improving="warming")
    assert {mood for _, mood in days} == set(meant)
    for day, mood in days:
        night = f"2026-03-{int(day):02}T23:59:59Z"
        assert story.get("/v1/signals", user_id="badger", as_of=night)["trajectory"] == meant[mood]


def test_a_decision_outlives_its_erased_evidence(lite):
    api = lite.tenant()
    cited = api.believe("hive", "queen", "marked")["id"]
    decide(api, 1, evidence=[cited])
    api.post("/v1/erasures", {"id": cited})
    console = Console(api)
    assert f"{cited} erased" in console.read("/decisions/d0")
    assert "belief.asserted erased" in console.read("/log")


def test_an_erasure_takes_only_what_was_previewed_and_confirmed(lite):
    api = lite.tenant()
    api.believe("user:ines", "hobby", "bees")
    held = api.believe("user:ines", "debt", 40)["id"]
    console, form = Console(api), {"by": "user_id", "name": "ines", "keep": f" {held}, "}

    preview = console.post("/erasure", **form)
    assert "This would erase 1 record (1 event)" in words_of(preview)
    assert "To be erased, oldest first belief user:ines · hobby" in words_of(preview)
    first = field_in(preview.text, "previewed")
    assert "not the same name" in console.post("/erasure", **form, previewed=first, typed="i").text
    api.believe("user:ines", "pet", "cat")
    again = console.post("/erasure", **form, previewed=first, typed="ines")
    assert "have changed since the preview" in again.text
    assert "no record has the id bel_0" in console.post("/erasure", **form | {"keep": "bel_0"}).text
    assert api.values("user:ines") == ["bees", 40, "cat"]

    done = console.post(
        "/erasure", **form, previewed=field_in(again.text, "previewed"), typed="ines"
    )
    assert "Erased 2 records" in done.text and api.values("user:ines") == [40]


def test_the_last_checkpoint_is_shown_without_signing_another(lite):
    api = lite.tenant()
    api.believe("hive", "queen", "marked")
    auditor = Console(api.with_key("auditor"))
    assert "Nothing has been signed" in auditor.read("/status")
    assert "1 event the whole log" in words_of(auditor.post("/checkpoint"))
    api.believe("hive", "frames", 9)
    assert "1 event 1 newer event" in auditor.read("/status")
    assert auditor.post("/projections/beliefs/rebuild").status_code == 403


@pytest.mark.parametrize("as_of", ["", "0001-01-01", "2026-03-26T12:00", "9999-12-31T23:59:59Z"])
def test_every_page_that_travels_shows_at_any_moment(story, lite, as_of):
    belief = story.get("/v1/decisions/birthday-cake")["evidence"][0]
    for console in (Console(story), Console(lite.tenant())):
        for path in SECTIONS:
            assert console.read(path, as_of=as_of)
        assert console.read("/subject", name="user:badger", as_of=as_of)
    assert "Mill Pond" in Console(story).read(f"/beliefs/{belief}", as_of=as_of)


def test_beliefs_and_signals_at_the_ends_of_time_are_drawn(lite):
    api = lite.tenant()
    api.believe("rock", "age", "old", valid_from="0001-01-01", valid_to="9999-12-31")
    api.believe("rock", "origin", " ", valid_from=None)
    felt = {"user_id": "ines", "type": "sentiment", "content": "long ago", "intensity": 0}
    api.post("/v1/signals", {**felt, "occurred_at": "0001-01-01"})
    console = Console(api)
    assert "(blank)" in console.read("/subject", name="rock")
    assert "long ago" in console.read("/signals", bucket="hour")


@pytest.mark.parametrize(
    ("path", "query", "cause"),
    [
        ("/subject", {}, "name"),
        ("/subject", {"name": "a", "as_of": "yesterday"}, "as_of: expected an RFC 3339 time"),
        ("/subject", {"name": "a\0"}, "NUL"),
        ("/decisions", {"cursor": "x"}, "cursor"),
        ("/decisions", {"questoin": "x"}, "questoin"),
        ("/log", {"upto": "-1"}, "upto"),
        ("/records/%00", {}, "NUL"),
    ],
)
def test_bad_input_gets_a_page_that_names_the_cause(story, path, query, cause):
    reply = Console(story).get(path, **query)
    assert reply.status_code == 422 and cause in words_of(reply)


@pytest.mark.parametrize(
    ("start", "end", "labels"),
    [
        ("2026-03-01T22:10:00Z", "2026-03-02T01:50:00Z", ["23:00", "2 Mar", "01:00"]),
        ("2025-11-15", "2026-02-20", ["Dec 2025", "Jan 2026", "Feb 2026"]),
        ("2019-06-01", "2026-06-01", ["2020", "2022", "2024", "2026"]),
    ],
)
def test_a_time_axis_is_marked_at_round_times(start, end, labels):
    axis = TimeAxis.over([Time.of(start), Time.of(end)])
    assert [tick.label for tick in axis.ticks] == labels
