"""Rules erase what is old enough, and nothing else."""

from typing import get_args

from ledger.service.audit import retention
from ledger.service.capabilities import CAPABILITIES
from ledger.service.engine.scheduler import Scheduler
from ledger.service.operations import jobs
from ledger.wire.retention import RetainedKind
from tests.cases import World
from tests.guarantees.test_erasure import dump, erase
from tests.service.audit.test_holds import COFFEE, decide, hold, restored
from tests.support.chats import add, chat, history, thread
from tests.support.memories import remember, remember_all

RULES = "/v1/retention/rules"


def rule(api, kind, days=30, status=200, **more):
    return api.call("PUT", f"{RULES}/{kind}", {"days": days, **more}, status)


def run(api, **request):
    return api.post("/v1/retention/run", request, 200)["items"]


def allergic(api, **fields):
    turn = add(api, chat("U1 A1"), **fields)["items"][0]
    return api.believe("user:maya", "allergy", "nuts", derived_from=[turn["id"]])


def test_old_turns_go_and_stay_gone_while_beliefs_notes_and_newer_turns_stay(api, clock):
    belief, note = allergic(api), remember(api, "A note", user_id="maya")
    clock.advance(days=2)
    add(api, chat("U1 A1 U2 A2"))
    rule(api, "turn")
    clock.advance(days=27, hours=23)
    assert run(api)[0]["records"] == 0
    clock.advance(hours=2)
    before, preview = api.position, run(api, dry_run=True)
    assert api.position == before

    assert run(api) == preview and preview[0]["by_kind"] == {"memory": 2}

    assert add(api, chat("U1 A1 U2 A2"))["items"] == [] and len(thread(api)) == 2
    assert api.items("/v1/assertions") == [belief] and "U1" not in dump(api)
    api.get(f"/v1/memories/{note['id']}", 200)
    api.cli("verify")


def test_with_derived_takes_the_beliefs_too(api, clock):
    allergic(api)
    rule(api, "turn", with_derived=True)
    clock.advance(days=31)
    assert run(api)[0]["by_kind"] == {"memory": 2, "belief": 1}


def test_a_summary_goes_with_the_turns_that_it_quotes(api, clock):
    remember_all(api, COFFEE, user_id="maya", thread="t")
    clock.advance(days=100)
    assert api.post("/v1/consolidate", {}, 200)["compressed"]
    rule(api, "turn")
    assert run(api)[0]["records"] == 6 and "coffee" not in dump(api)


def test_erasing_a_thread_finds_the_beliefs_of_its_expired_turns(api, clock):
    scout = api.with_key(agent_id="scout")
    allergic(scout)
    other = add(scout, chat("U2 A2"), thread="other")["items"][0]
    scout.believe("user:maya", "likes", "tea", derived_from=[other["id"]])
    rule(api, "turn")
    clock.advance(days=31)
    assert run(api)[0]["records"] == 4
    assert erase(api, user_id="maya", thread="t")["records"] == 1
    assert api.values("user:maya") == ["tea"]


def test_erasing_again_after_a_restore_still_keeps_the_beliefs(site, api, clock, tmp_path):
    belief = allergic(api)
    api.cli("export", "--output", export := tmp_path / "export.jsonl")
    rule(api, "turn")
    clock.advance(days=31)
    run(api)
    copy = restored(site, api, export)
    assert copy.cli_json("erase", "--again", "--yes")["records"] == 2
    assert copy.items("/v1/assertions") == [belief]


def test_every_kind_expires(api, clock):
    World(api)
    retained = [pair for capability in CAPABILITIES for pair in capability.retained.items()]
    assert {kind for kind, _ in retained} == set(get_args(RetainedKind))
    for kind, _ in retained:
        rule(api, kind)
    clock.advance(days=31)
    preview = run(api, dry_run=True)
    assert run(api) == preview
    with api.ledger.view(api.caller) as view:
        tables = [table for _, own in retained for table in own]
        assert sum(view.rows(table).count() for table in tables) == 0
    assert {kind for one in preview for kind in one["by_kind"]} >= {one.kind for one in tables}


def test_an_early_outcome_does_not_take_its_younger_decision(api, clock):
    outcomes = [{"id": f"of-{one}", "decision_id": one, "correct": True} for one in ("d", "lost")]
    api.post("/v1/decisions", {"outcomes": outcomes})
    clock.advance(days=20)
    decide(api, "d", [])
    rule(api, "decision")
    clock.advance(days=11)
    assert run(api)[0]["by_kind"] == {"outcome": 1}


def test_a_run_goes_in_steps_past_what_is_held_and_says_if_there_is_more(api, clock, monkeypatch):
    monkeypatch.setattr(retention, "_STEP_RECORDS", 3)
    monkeypatch.setattr(retention, "_CALL_RECORDS", 5)
    add(api, history(6), user_id="odo")
    add(api, history(10))
    hold(api, user_id="odo")
    rule(api, "turn")
    clock.advance(days=31)
    assert [(one["records"], one["held"]) for one in run(api, dry_run=True)] == [(10, 6)]
    once = {"Idempotency-Key": "1"}
    replies = [api.post("/v1/retention/run", {}, 200, headers=once) for _ in range(2)]
    assert [(one["items"][0]["records"], one["more"]) for one in replies] == [(6, True), (4, False)]
    assert len(thread(api, user_id="odo")) == 6


def test_a_hold_or_a_removal_that_comes_during_a_run_stops_it(api, clock, monkeypatch):
    add(api, history(2))
    clock.advance(days=31)
    findings = retention.Findings
    for meanwhile in (
        lambda: api.call("DELETE", f"{RULES}/turn", status=200),
        lambda: hold(api, user_id="maya"),
    ):
        rule(api, "turn")
        monkeypatch.setattr(retention, "Findings", lambda step, m=meanwhile: m() and findings(step))
        assert run(api)[0]["records"] == 0 and len(thread(api)) == 2


def test_the_job_applies_each_tenants_own_rules(site, api, clock):
    neighbour = site.tenant()
    for tenant in (api, neighbour):
        add(tenant, history(2))
    rule(api, "turn")
    clock.advance(days=31)
    [job] = [one for one in jobs.jobs_of(api.ledger) if one.name == "retention"]
    Scheduler(api.ledger, []).run(job)
    assert (len(thread(api)), len(thread(neighbour))) == (0, 2)


def test_a_kind_has_one_rule_and_bad_ones_are_refused(api):
    first = rule(api, "turn")
    assert rule(api, "turn") == first
    second = rule(api, "turn", 60)
    assert api.get(RULES)["items"] == [second] != [first]
    assert "kind" in rule(api, "turns", status=422)["detail"]
    assert "days" in rule(api, "turn", 0, 422)["detail"]
    rule(api.with_key(), "turn", status=403)
    api.post("/v1/retention/run", {"rule": {"kind": "belief", "days": 1}}, 422)
    api.call("DELETE", f"{RULES}/belief", status=404)
    assert api.position == second["position"]


def test_the_commands_try_set_run_and_remove_a_rule(api, clock):
    clock.set("2020-01-01T00:00:00Z")
    allergic(api)
    set_ = ("retention", "set", "turn", "--days", 30)
    assert "would erase 2 records" in api.cli(*set_, "--dry-run").stdout
    assert "--yes" in api.cli(*set_, exits=2).stderr
    assert api.cli_json("retention", "list") == {"items": []}
    api.cli(*set_, "--yes")
    assert "erased 2 records" in api.cli("retention", "run").stdout
    api.cli("retention", "remove", "turn")
    assert "no retention rules" in api.cli("retention", "run").stdout


def test_a_turn_that_a_held_decision_cites_between_two_steps_stays(api, clock, monkeypatch):
    _first, cited = add(api, history(2))["items"]
    hold(api, user_id="noor")
    rule(api, "turn")
    clock.advance(days=31)
    monkeypatch.setattr(retention, "_STEP_RECORDS", 1)
    steps = retention.expire_all(api.ledger)
    while len(thread(api)) == 2:
        next(steps)
    decide(api, "late", [cited["id"]], user_id="noor")
    list(steps)
    assert thread(api) == [cited["content"]]
