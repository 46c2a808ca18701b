from dataclasses import replace

import pytest

from ledger.service.capabilities import CAPABILITIES
from ledger.service.engine import rebuilds
from ledger.service.engine.ledger import Ledger
from ledger.service.engine.scheduler import Job, Scheduler
from ledger.service.operations.jobs import jobs_of
from ledger.store.log import tenants
from ledger.wire.errors import ServerError
from ledger.wire.time import Time
from ops.wiring import CATALOG
from tests.support.site import Site


def fill(api, count):
    first = api.position
    items = [
        {"subject": f"s{n % 7}", "predicate": "role", "value": n}
        | {"valid_from": Time.from_micros(first + n).text}
        for n in range(count)
    ]
    api.post("/v1/assertions/batch", {"items": items})


def state(api, name="beliefs"):
    return api.get("/v1/status")["projections"][name]


def generations(api):
    return api.sql("SELECT DISTINCT generation FROM beliefs WHERE tenant_id = {tenant}")


def release_with(api, **changes):
    """The same database, opened by a release whose beliefs projector differs."""

    def changed(capability):
        projections = [
            replace(projection, **changes) if projection.name == "beliefs" else projection
            for projection in capability.projections
        ]
        return replace(capability, projections=projections)

    return Ledger(api.ledger.settings, [changed(capability) for capability in CAPABILITIES])


def test_an_empty_log_rebuilds(api):
    assert api.cli_json("rebuild") == {"rebuilt": list(CATALOG.projections), "position": 0}


def test_a_retracted_belief_stays_gone(api):
    api.post(f"/v1/assertions/{api.believe('s', 'p', 'v')['id']}/retract")
    api.cli("rebuild", "beliefs")
    assert api.values("s") == [] and generations(api) == [(1,)]


@pytest.mark.parametrize(
    ("damage", "fault"),
    [("DELETE FROM beliefs", "missing"), ("UPDATE beliefs SET pinned = 1", "differs in pinned")],
)
def test_check_names_the_damaged_row_and_rebuild_mends_it(api, damage, fault):
    fill(api, 3)
    api.sql(damage + " WHERE tenant_id = {tenant} AND record = 2")
    for _only_compares in range(2):
        report = api.cli("rebuild", "--check", exits=1).stdout
        assert "beliefs (record=2" in report and fault in report
    api.cli("rebuild")
    api.cli("rebuild", "--check")


def test_reads_and_writes_go_on_during_a_rebuild(api):
    fill(api, 400)
    steps = 0
    for steps, _progress in enumerate(rebuilds.rebuild(api.ledger, api.caller, "beliefs"), 1):
        api.believe("s0", "role", f"step {steps}")
        assert api.values("s0") == [f"step {steps}"]
    assert steps > 2 and generations(api) == [(1,)]


@pytest.mark.parametrize("is_asked", [False, True])
def test_a_rebuild_rests_for_requests_but_not_for_its_own(api, monkeypatch, is_asked):
    fill(api, 400)
    rests = []
    monkeypatch.setattr(rebuilds, "rest_after", lambda *step: rests.append(step))
    monkeypatch.setattr(rebuilds, "_QUIET_AFTER_SECONDS", 60)
    with release_with(api) as alone:
        for _progress in rebuilds.rebuild(alone, api.caller, "beliefs"):
            if is_asked:
                alone.run(api.caller, rebuilds.request, "signals")
    assert bool(rests) == is_asked


@pytest.mark.parametrize("new_database", ["postgres"], indirect=True)
def test_a_rebuild_misses_nothing_written_while_its_last_step_waits_for_the_head(api, monkeypatch):
    fill(api, 3)
    tenant_id = api.caller.credential.tenant_id
    api.ledger.run(api.caller, rebuilds.request, "beliefs")
    [build] = [one for one in rebuilds.waiting(api.ledger) if one.tenant_id == tenant_id]

    def lock_behind_a_batch(*arguments):
        monkeypatch.undo()
        fill(api, 400)
        return tenants.lock(*arguments)

    monkeypatch.setattr(tenants, "lock", lock_behind_a_batch)
    assert list(rebuilds.work_on(api.ledger, build))[-1].head > 400
    assert api.differences() == [] and state(api)["state"] == "live"


def test_an_interrupted_rebuild_resumes(api):
    fill(api, 400)
    reached = next(rebuilds.rebuild(api.ledger, api.caller, "beliefs")).position
    assert 0 < reached < api.position
    assert (state(api)["state"], state(api)["rebuild_position"]) == ("rebuilding", reached)
    resumed = list(rebuilds.rebuild(api.ledger, api.caller, "beliefs"))
    assert resumed[0].position > reached and state(api)["state"] == "live"


def test_a_failing_projector_stops_shows_in_status_and_is_never_skipped(api):
    def fail(_batch):
        raise KeyError("stored text")

    fill(api, 3)
    with release_with(api, project=fail) as broken, pytest.raises(ServerError):
        list(rebuilds.rebuild(broken, api.caller, "beliefs"))
    assert state(api) == dict(position=3, state="failed", rebuild_position=0, error="KeyError")
    assert api.values("s0") == [0]
    api.cli("rebuild", "beliefs")
    assert state(api)["state"] == "live"


def test_all_read_models_are_rebuilt_from_one_reading_of_the_log(api, monkeypatch):
    fill(api, 400)
    decoded, entries = [], api.ledger.catalog.entries

    def noting(rows):
        decoded.extend(row[0] for row in rows)
        return entries(rows)

    monkeypatch.setattr(api.ledger.catalog, "entries", noting)
    list(rebuilds.rebuild(api.ledger, api.caller, *CATALOG.projections))
    assert decoded == list(range(1, api.position + 1))


def test_rebuilds_that_have_come_differently_far_end_together(api):
    fill(api, 400)
    for name in ("beliefs", "beliefs", "chains"):
        next(rebuilds.rebuild(api.ledger, api.caller, name))
    list(rebuilds.rebuild(api.ledger, api.caller, *CATALOG.projections))
    assert {state(api, name)["state"] for name in CATALOG.projections} == {"live"}
    assert api.differences() == [] and generations(api) == [(1,)]


def test_a_failing_projector_does_not_stop_those_that_share_its_pass(api):
    def fail(_batch):
        raise KeyError("stored text")

    fill(api, 400)
    with release_with(api, project=fail) as broken, pytest.raises(ServerError, match="beliefs"):
        list(rebuilds.rebuild(broken, api.caller, "chains", "beliefs"))
    assert (state(api)["state"], state(api, "chains")["state"]) == ("failed", "live")
    assert api.sql("SELECT DISTINCT generation FROM chain_links WHERE tenant_id = {tenant}") == [
        (1,)
    ]


def test_raising_a_projectors_version_rebuilds_it(new_database):
    with new_database() as place, Site(*place) as site:
        api = site.tenant()
        fill(api, 3)
        with release_with(api, version=CATALOG.projections["beliefs"].version + 1) as newer:
            [job] = [one for one in jobs_of(newer) if one.name == "rebuilds"]
            for _start in range(2):
                rebuilds.begin_upgrades(newer)
                while job.due(newer):
                    Scheduler(newer, []).run(job)
        assert generations(api) == [(1,)] and api.values("s1") == [1]


def test_a_job_runs_on_one_worker_at_a_time_and_once_an_interval(api, clock):
    runs = []

    def steps(ledger):
        runs.append(clock())
        Scheduler(ledger, []).run(job)
        yield

    job = Job(api.name, 60, steps)
    for seconds in (0, 30, 31):
        clock.advance(seconds=seconds)
        Scheduler(api.ledger, []).run(job)
    assert [time - runs[0] for time in runs] == [0, 61_000_000]
