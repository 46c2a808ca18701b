from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.decisions import decision, outcome, record


def ids(api, **query):
    return [one["id"] for one in api.items("/v1/decisions", **query)]


def test_a_decision_comes_back_as_given(api):
    belief = api.believe("order:7", "total", 40)
    given = decision(
        choice={"refund": 10**30, "note": "<b>Żaneta</b>"},
        policy="model-a/prompt-2",
        decided_at="2025-01-02T03:04:05.000000Z",
        evidence=[belief["id"]],
        seen_position=belief["position"],
        subject="order:7",
        automated=True,
        reflex_version="baseline/v1",
        scope={"user_id": "odo"},
        metadata={"user_id": "odo"},
    )
    assert record(api, given) == {
        "recorded": {"decisions": 1, "outcomes": 0},
        "skipped": {"decisions": 0, "outcomes": 0},
        "unmatched": [],
    }
    stored = api.get("/v1/decisions/d1")
    assert stored == stored | given | {"user_id": None, "seen_position_inferred": False}


def test_defaults_are_the_baseline_policy_now_and_the_head(api):
    head = api.believe("order:7", "total", 40)["position"]
    record(api, decision("d0"), decision(confidence=0.12345678))
    stored = api.get("/v1/decisions/d1")
    assert (stored["policy"], stored["confidence"]) == ("baseline/v1", 0.123457)
    assert (stored["seen_position"], stored["seen_position_inferred"]) == (head, True)
    assert (stored["decided_at"], stored["verdict"]) == (stored["recorded_at"], None)


def test_a_late_report_saw_the_last_position_at_its_time(api, clock):
    for day in ("2100-01-01", "2100-01-03"):
        clock.set(day)
        api.believe("order:7", "note", day)
    times = ["2099-12-31", "2100-01-01", "2100-01-02", "2100-01-03", "2100-01-09"]
    record(api, *(decision(f"d{n}", decided_at=time) for n, time in enumerate(times)))
    assert [one["seen_position"] for one in api.items("/v1/decisions")] == [2, 2, 1, 1, 0]


def test_the_same_decision_again_is_skipped(api):
    first = decision(choice={"a": 1, "b": None}, confidence=0.12345678, decided_at="2025-01-02")
    assert record(api, first, first)["skipped"]["decisions"] == 1
    respelt = first | {"choice": {"b": None, "a": 1.0}, "decided_at": "2025-01-02T01:00:00+01:00"}
    fewer = decision(choice=first["choice"], confidence=0.123457)
    assert record(api, respelt, fewer)["skipped"]["decisions"] == 2
    assert api.position == 1


def test_one_decision_from_many_callers_at_once_is_recorded_once(api):
    items = decision(), outcome(correct=True)
    with ThreadPoolExecutor(12) as pool:
        receipts = list(pool.map(lambda _: record(api, *items), range(12)))
    assert sum(one["recorded"]["decisions"] for one in receipts) == 1
    assert api.get("/v1/calibration")["count"] == len(api.items("/v1/outcomes")) == 1


@pytest.mark.parametrize(
    ("first", "again", "field"),
    [
        ({}, {"confidence": 0.800001}, "confidence"),
        ({"choice": 1}, {"choice": True}, "choice"),
        ({}, {"choice": None}, "choice"),
        ({}, {"policy": "other"}, "policy"),
        ({}, {"decided_at": "2020-01-01"}, "decided_at"),
        ({"automated": True}, {"automated": False}, "automated"),
        ({"metadata": {"a": 1}}, {"metadata": {}}, "metadata"),
        ({"user_id": "ines"}, {"user_id": "odo"}, "user_id"),
        ({"user_id": "ines", "shared": True}, {"user_id": "odo", "shared": True}, "user_id"),
        ({"agent_id": "scout"}, {"agent_id": "scout", "shared": True}, "shared"),
        ({"agent_id": "scout", "shared": True}, {"agent_id": "scout"}, "agent_id"),
    ],
)
def test_a_known_id_with_other_fields_refuses_the_whole_batch(api, first, again, field):
    record(api, decision(**first))
    assert record(api, decision(**first))["skipped"]["decisions"] == 1
    problem = record(api, decision("new"), decision(**again), status=409)
    assert problem["detail"].startswith(f"decisions[1].{field}: ")
    assert ids(api) == ["d1"]


def test_an_id_clashes_across_scopes_and_kinds(api):
    record(api.scoped("ines"), decision(), outcome(id="o1", correct=True))
    record(api.scoped("odo"), decision(), status=409)
    record(api, decision("o1"), status=409)
    record(api, outcome(id="d1", correct=True), status=409)
    record(api, decision(api.believe("order:7", "total", 40)["id"]), status=409)


@pytest.mark.parametrize(
    ("fields", "field"),
    [
        ({"id": "has space"}, "id"),
        ({"id": "x" * 129}, "id"),
        ({"question": ""}, "question"),
        ({"question": "q" * 513}, "question"),
        ({"confidence": 1.01}, "confidence"),
        ({"confidence": "high"}, "confidence"),
        ({"confidence": float("nan")}, "confidence"),
        ({"choice": {"a": ["\0"]}}, "choice"),
        ({"choice": "\ud83d"}, "choice"),
        ({"scope": "x" * 70_000}, "scope"),
        ({"decided_at": "2025-01-02T03:04:05"}, "decided_at"),
        ({"evidence": ["nothing"]}, "evidence"),
        ({"seen_position": 1}, "seen_position"),
        ({"seen_position": -1}, "seen_position"),
        ({"confidense": 1}, "confidense"),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(api, fields, field):
    detail = record(api, decision("good"), decision(**fields), status=422)["detail"]
    assert detail.startswith("decisions[1]") and field in detail
    assert api.position == 0


def test_a_batch_has_a_limit(api):
    problem = record(api, *(decision(f"d{n}") for n in range(1001)), status=422)
    assert "the limit is 1000" in problem["detail"]


def test_the_owner_is_the_scopes_else_the_requests_else_the_subjects(api):
    record(
        api.scoped("ines", "scout"), decision("a", subject="user:odo"), decision("b", shared=True)
    )
    record(api, decision("c"), decision("d", user_id="odo"), user_id="ines", agent_id="scout")
    record(api, decision("e", subject="user:odo"))
    assert {d["id"]: (d["user_id"], d["agent_id"]) for d in api.items("/v1/decisions")} == {
        "a": ("ines", "scout"),
        "b": ("ines", None),
        "c": ("ines", "scout"),
        "d": ("odo", "scout"),
        "e": ("odo", None),
    }
    assert ids(api, user_id="odo") == ["e", "d"]
    assert ids(api.scoped("ines", "rival")) == ["b"]
    record(api.scoped("ines"), decision("f", user_id="odo"), status=403)
    record(api.with_key("reader"), decision("f"), status=403)


def test_evidence_must_be_visible_to_the_writer_and_is_filtered_for_each_reader(api):
    own = api.believe("user:ines", "hobby", "bees")["id"]
    other = api.believe("user:odo", "hobby", "wasps")["id"]
    ines = api.scoped("ines")
    record(ines, decision(evidence=[other]), status=422)
    record(api, decision(evidence=[other, own], user_id="ines"))
    assert api.get("/v1/decisions/d1")["evidence"] == [other, own]
    assert ines.get("/v1/decisions/d1")["evidence"] == [own]
    assert ines.items("/v1/decisions")[0]["evidence"] == [own]


def test_a_decision_outlives_the_erasure_of_its_evidence(api):
    cited = api.believe("order:7", "total", 40)["id"]
    record(api, decision(evidence=[cited]))
    assert api.post("/v1/erasures", {"id": cited})["records"] == 1
    assert record(api, decision(evidence=[cited]))["skipped"]["decisions"] == 1


def test_lists_are_filtered_and_paged_newest_first(api):
    record(
        api,
        decision("c", decided_at="2025-01-03", subject="order:7"),
        decision("a", decided_at="1969-01-01", policy="old"),
        decision("b1", decided_at="2025-01-02", question="cafe\N{COMBINING ACUTE ACCENT}"),
        decision("b2", decided_at="2025-01-02"),
    )
    assert ids(api) == ids(api, limit=1) == ["c", "b2", "b1", "a"]
    assert ids(api, subject="order:7") == ["c"]
    assert ids(api, policy="old") == ["a"]
    assert ids(api, question="café") == ["b1"]
    assert ids(api, **{"from": "2025-01-02", "to": "2025-01-03"}) == ["b2", "b1"]
    api.get("/v1/decisions/none", 404)
    for bad in ({"subjct": "x"}, {"subject": ""}, {"limit": 1001}, {"cursor": "x"}):
        api.get("/v1/decisions", 422, **bad)


def test_an_erased_decision_cannot_be_brought_back(api):
    items = decision(user_id="ines"), outcome(correct=True)
    record(api, *items)
    assert api.post("/v1/erasures", {"user_id": "ines"})["records"] == 2
    for retry in (items, items[1:], [outcome(correct=False)]):
        record(api, *retry, status=410)
    assert ids(api) == api.items("/v1/outcomes") == []


def test_a_rebuild_clears_more_old_links_than_one_step_takes(api):
    record(api, *(decision(f"e{n}") for n in range(50)))
    record(api, *(decision(f"d{n}", evidence=[f"e{n}" for n in range(50)]) for n in range(90)))
    api.cli("rebuild", "calibration")
    links = "SELECT generation, count(*) FROM decisions_links WHERE tenant_id = {tenant} GROUP BY 1"
    assert api.sql(links) == [(1, 4500)]
