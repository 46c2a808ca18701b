import pytest

from ledger.service.engine.scheduler import Scheduler
from ledger.service.operations import jobs
from ledger.service.search import consolidation
from tests.support.chats import add
from tests.support.memories import again, found, recall, remember, remember_all
from tests.support.site import Site

COFFEE = [f"User drinks coffee {way}" for way in ("black", "hot", "daily", "iced", "at noon")]
UNRELATED = ["User has a cat", "User lives in Ghent", "User plays cello", "User hates rain"]


def consolidate(api, **fields):
    return api.post("/v1/consolidate", fields, 200)


@pytest.fixture
def summarised(api, clock):
    """Five originals, and their summary."""
    originals = remember_all(api, COFFEE, user_id="ines")
    clock.advance(days=100)
    [group] = consolidate(api)["compressed"]
    return originals, api.get(f"/v1/memories/{group['summary_id']}")


def test_five_fading_memories_on_a_topic_become_one_summary_with_every_fact(api, summarised):
    originals, summary = summarised
    assert summary["content"].splitlines() == COFFEE
    assert (summary["user_id"], summary["summarises"]) == ("ines", [m["id"] for m in originals])
    assert {again(api, one)["superseded_by"] for one in originals} == {summary["id"]}
    assert found(api, "iced coffee") == [summary["content"]]


def test_a_second_consolidation_repeats_nothing(api, summarised):
    before = api.position
    assert consolidate(api)["compressed"] == []
    assert api.position == before


def test_unrelated_memories_that_begin_alike_are_not_merged(api, clock):
    remember_all(api, [*UNRELATED, "User is tall", "User owns a boat", *COFFEE[:4]])
    remember_all(
        api, [f"Alice likes {one}" for one in ("cats", "boats", "chess", "opera", "maths")]
    )
    clock.advance(days=100)
    report = consolidate(api)
    assert (len(report["decayed"]), report["compressed"], report["deleted"]) == (15, [], 0)


@pytest.mark.parametrize("apart", ["user_id", "agent_id", "project"])
def test_memories_of_different_owners_or_projects_are_not_merged(api, clock, apart):
    remember_all(api, COFFEE[:3], **{apart: "one"})
    remember_all(api, COFFEE[3:], **{apart: "other"})
    clock.advance(days=100)
    assert consolidate(api)["compressed"] == []


def test_what_is_important_or_pinned_is_never_compressed_or_deleted(api, clock):
    remember(api, "User is allergic to shellfish", importance=0.9)
    remember_all(api, COFFEE, importance=0.8)
    remember_all(api, COFFEE, pinned=True)
    trivial = remember(api, "It rained")
    clock.advance(days=3650)
    report = consolidate(api)
    assert (report["compressed"], report["deleted"]) == ([], 1)
    assert again(api, trivial)["status"] == "retracted"
    assert len(api.items("/v1/memories")) == 11


def test_old_history_gets_thirty_days_after_it_is_recorded_or_recalled(api, clock):
    remember_all(api, [*COFFEE, "It rained", "It snowed"], occurred_at="2001-01-01", stability=0)
    clock.advance(days=29)
    recall(api, "snowed")
    report = consolidate(api)
    assert (len(report["decayed"]), report["compressed"], report["deleted"]) == (6, [], 0)
    clock.advance(days=2)
    report = consolidate(api)
    assert (len(report["compressed"]), report["deleted"]) == (1, 1)
    assert found(api, "snowed rained") == ["It snowed"]


def test_no_turn_and_no_source_of_a_belief_is_deleted_nor_a_summary_of_them(api, clock):
    texts = [*COFFEE, "I am allergic to penicillin"]
    add(api, [{"role": "user", "content": text, "occurred_at": "2023-03-28"} for text in texts])
    notes = remember_all(api, [*COFFEE, "The roof leaks", "It rained"], user_id="ines")
    for source in (notes[0], notes[5]):
        api.believe("user:odo", "heard", source["content"], derived_from=[source["id"]])
    for days, compressed, deleted in ((400, 2, 1), (4000, 0, 0)):
        clock.advance(days=days)
        reports = [consolidate(api.scoped(user)) for user in ("maya", "ines")]
        assert sum(len(report["compressed"]) for report in reports) == compressed
        assert sum(report["deleted"] for report in reports) == deleted
    kept = "\n".join(memory["content"] for memory in api.items("/v1/memories"))
    assert [kept.count(text) for text in (*texts[-2:], "roof", "rained")] == [2, 1, 1, 0]


def test_a_dry_run_tells_the_same_and_writes_nothing(api, clock):
    remember_all(api, COFFEE + UNRELATED)
    clock.advance(days=400)
    told = consolidate(api, dry_run=True)
    assert api.position == 9
    done = consolidate(api)
    assert done["compressed"][0]["summary_id"] and done["deleted"] == 4
    assert done | {"compressed": [done["compressed"][0] | {"summary_id": None}]} == told


def test_a_stable_and_often_recalled_memory_is_a_promotion_candidate(api):
    memory = remember(api, "keeps bees", stability=0.9)
    remember(api, "likes bees")
    for _ in range(10):
        assert consolidate(api)["promotion_candidates"] == []
        recall(api, "bees")
    assert [one["id"] for one in consolidate(api)["promotion_candidates"]] == [memory["id"]]


def test_a_user_consolidates_only_their_own(api, clock):
    remember(api, "for all", visibility="public")
    for user in ("ines", "odo"):
        remember(api, "a note", user_id=user)
    clock.advance(days=400)
    assert consolidate(api.scoped("ines"))["deleted"] == 1
    assert consolidate(api, user_id="odo")["deleted"] == 1
    api.with_key("reader").post("/v1/consolidate", status=403)
    assert [one["content"] for one in api.items("/v1/memories")] == ["for all"]


def test_summaries_keep_within_the_text_limit(api, clock):
    notes = [f"coffee beans {n} " + "roast " * 1500 for n in range(12)]
    remember_all(api, notes)
    clock.advance(days=100)
    assert len(consolidate(api)["compressed"]) == 2
    summaries = [one["content"] for one in api.items("/v1/memories")]
    assert sorted("\n".join(summaries).splitlines()) == sorted(notes)
    assert max(map(len, summaries)) <= 64 * 1024


@pytest.mark.parametrize("how", ["erase", "retract"])
def test_when_an_original_goes_so_does_its_summary_and_the_rest_return(api, summarised, how):
    originals, _summary = summarised
    assert found(api, "black")
    if how == "erase":
        assert api.post("/v1/erasures", {"id": originals[0]["id"]})["records"] == 2
        assert "black" not in str(api.get("/v1/events"))
    else:
        api.post(f"/v1/memories/{originals[0]['id']}/retract")
    assert found(api, "black") == []
    assert sorted(found(api, "coffee")) == sorted(COFFEE[1:])


def test_erasing_a_retracted_summary_revives_nothing(api, summarised):
    api.post(f"/v1/memories/{summarised[1]['id']}/retract")
    api.post("/v1/erasures", {"id": summarised[1]["id"]})
    assert api.items("/v1/memories") == []


@pytest.mark.parametrize("meanwhile", ["recall", "erase"])
def test_what_changes_while_it_is_planned_is_left_alone(api, clock, monkeypatch, meanwhile):
    first, *_ = remember_all(api, COFFEE)
    clock.advance(days=100)
    plan = consolidation._topics

    def interrupted(*arguments):
        if meanwhile == "recall":
            recall(api, "black")
        else:
            api.post("/v1/erasures", {"id": first["id"]})
        return plan(*arguments)

    monkeypatch.setattr(consolidation, "_topics", interrupted)
    assert consolidate(api)["compressed"] == []


def _scheduled(ledger):
    return [job for job in jobs.jobs_of(ledger) if job.name == "consolidation"]


def test_the_job_is_off_until_it_is_enabled_and_then_finishes(site, new_database, monkeypatch):
    assert _scheduled(site.ledger) == []
    monkeypatch.setattr(consolidation, "_MOST_CHANGES", 6)
    with new_database() as place, Site(*place, consolidate_every_hours=24) as own:
        api = own.tenant()
        remember_all(api, COFFEE + UNRELATED)
        own.clock.advance(days=400)
        assert consolidate(api, dry_run=True)["more"]
        [job] = _scheduled(own.ledger)
        Scheduler(own.ledger, []).run(job)
        assert [one["content"] for one in api.items("/v1/memories")] == ["\n".join(COFFEE)]
