"""Consolidation leaves alone what is in use, and its summaries end on the latest word."""

import pytest

from ledger.service.browsing import contexts
from ledger.wire.context import ContextQuery
from ledger.wire.errors import UnavailableError
from tests.support.memories import again, recall, remember, remember_all

COFFEE = [f"User drinks coffee {way}" for way in ("black", "hot", "daily", "iced", "at noon")]


def consolidate(api, **fields):
    return api.post("/v1/consolidate", fields, 200)


def cite(api, memory):
    decision = {"id": "d", "question": "q", "choice": "a", "confidence": 0.9}
    api.post("/v1/decisions", {"decisions": [{**decision, "evidence": [memory["id"]]}]})


USES = {
    "context": lambda api, _memory: api.get("/v1/context", user_id="ines"),
    "decision": lambda api, memory: cite(api.scoped("ines", "scout"), memory),
    "recall": lambda api, _memory: recall(api.scoped("ines"), "gate"),
    "reader": lambda api, _memory: recall(api.with_key("reader"), "gate", all_users=True),
    "unreinforced": lambda api, _memory: recall(api, "gate", reinforce=False, all_users=True),
}


@pytest.mark.parametrize("use", USES)
@pytest.mark.parametrize("owner", [{"user_id": "ines"}, {"visibility": "public"}], ids=str)
def test_a_faded_memory_stays_for_thirty_days_after_any_use(api, clock, use, owner):
    memory = remember(api, "the gate closes at six", **owner)
    remember(api, "it rained", user_id="odo")
    clock.advance(days=400)
    USES[use](api, memory)
    clock.advance(days=29)
    clerk = api.scoped(agent="clerk")
    assert consolidate(clerk, dry_run=True)["deleted"] == consolidate(clerk)["deleted"] == 1
    assert again(api, memory)["status"] == "active"
    clock.advance(days=800)
    assert consolidate(api)["deleted"] == 1


def test_looking_at_a_context_in_the_console_is_no_use(api, clock):
    memory = remember(api, "the gate closes at six", user_id="ines")
    clock.advance(days=400)
    shown = api.run(contexts.explained, ContextQuery(user_id="ines", query="gate"))
    assert shown.context.ids == [memory["id"]]
    assert consolidate(api)["deleted"] == 1


def test_a_use_counts_even_if_the_memory_only_fades_afterwards(api, clock):
    remember_all(api, COFFEE, user_id="ines")
    clock.advance(days=70)
    assert consolidate(api)["decayed"] == []
    api.get("/v1/context", user_id="ines")
    clock.advance(days=29)
    report = consolidate(api)
    assert (len(report["decayed"]), report["compressed"]) == (5, [])
    clock.advance(days=3)
    assert len(consolidate(api)["compressed"]) == 1


def test_what_was_recalled_lately_is_not_compressed_however_fast_it_fades(api, clock):
    remember_all(api, COFFEE, stability=0, memory_type="episodic")
    clock.advance(days=40)
    recall(api, "coffee")
    clock.advance(days=29)
    report = consolidate(api)
    assert (len(report["decayed"]), report["compressed"]) == (5, [])


def test_erasing_a_memory_erases_the_note_of_its_use(api):
    remember(api, "keeps bees", user_id="ines", occurred_at="2001-01-01")
    remember(api, "is too fresh to need a note", user_id="ines")
    api.get("/v1/context", user_id="ines")
    notes = "SELECT memory FROM memory_uses WHERE tenant_id = {tenant}"
    assert api.sql(notes) == [(1,)]
    api.post("/v1/erasures", {"user_id": "ines"})
    assert api.sql(notes) == []


def test_context_is_served_even_if_its_use_cannot_be_noted(api, clock, monkeypatch):
    memory = remember(api, "keeps bees", user_id="ines")
    clock.advance(days=400)

    def full(**_options):
        raise UnavailableError("the disk is full")

    with monkeypatch.context() as patch:
        patch.setattr(api.ledger.database, "write", full)
        assert api.get("/v1/context", user_id="ines")["ids"] == [memory["id"]]


def test_a_promotion_candidate_is_neither_deleted_nor_compressed(api, clock):
    remember_all(api, [*COFFEE, "User hates coffee cake"], stability=0.9)
    remember(api, "keeps bees", stability=0.9)
    for _ in range(10):
        recall(api, "coffee bees")
    clock.advance(days=3650)
    report = consolidate(api)
    assert len(report["promotion_candidates"]) == 7
    assert (report["compressed"], report["deleted"]) == ([], 0)


def summary(api, clock):
    clock.advance(days=100)
    [group] = consolidate(api)["compressed"]
    return api.get(f"/v1/memories/{group['summary_id']}")


def test_a_statement_that_returns_stands_last_in_a_summary(api, clock):
    said = ["I drink coffee", "I drink coffee", "I don't drink coffee", "I don't drink coffee"]
    *_, last = remember_all(api, [*said, "I drink coffee"])
    made = summary(api, clock)
    assert made["content"].splitlines() == ["I don't drink coffee", "I drink coffee"]
    assert (made["occurred_at"], made["retention"]) == (last["occurred_at"], pytest.approx(1))


def test_statements_of_different_days_are_dated_by_when_they_were_last_made(api, clock):
    for day, does in ((5, "drink"), (1, "drink"), (2, "drink"), (3, "don't drink"), (4, "drink")):
        remember(api, f"I {does} coffee", occurred_at=f"2020-01-0{day}")
    lines = summary(api, clock)["content"].splitlines()
    assert lines == ["2020-01-03 I don't drink coffee", "2020-01-05 I drink coffee"]
