"""What every kind of client does alike."""

from datetime import UTC, date, datetime, timedelta, timezone
from uuid import uuid4

import numpy as np
import pytest

import ledger


def test_a_belief_is_asserted_superseded_and_retracted(client):
    first = client.assertions.create(
        subject="user:alice", predicate="city", value="Ghent", valid_from=date(2020, 1, 1)
    )
    assert isinstance(first, ledger.Belief) and first.user_id == "alice"
    second = client.assertions.supersede(
        original_assertion_id=first.id, subject="user:alice", predicate="city", value="Tartu"
    )
    assert client.assertions.query("user:alice") == [second]
    assert client.assertions.get(first.id).superseded_by == second.id
    for past in {"valid_at": "2021-01-01"}, {"as_of_position": first.position}:
        assert [one.value for one in client.assertions.query("user:alice", **past)] == ["Ghent"]
    assert client.assertions.update(second.id, pinned=True, tags=("a",)).tags == ("a",)
    assert client.assertions.retract(second.id, reason="wrong").status == "retracted"
    assert client.assertions.list() == []
    assert client.assertions.history(first.id)[0].type == "belief.retracted"


def test_a_date_as_an_end_includes_its_day(client):
    ends = [date(2999, 6, 30), "2999-06-30", datetime(2999, 7, 1, tzinfo=UTC)]
    items = [
        {"subject": "a", "predicate": "p", "value": number, "valid_to": end}
        for number, end in enumerate(ends)
    ]
    made = client.assertions.create_many(items)
    made.append(client.relationships.create("a", "b", "knows", valid_to=ends[0]))
    assert [record.valid_to for record in made] == [ends[2]] * 4
    assert client.assertions.supersede(made[0].id, "gold").valid_to is None


def test_superseding_under_another_subject_is_refused(client):
    belief = client.assertions.create("user:alice", "city", "Ghent")
    with pytest.raises(ledger.ValidationError, match="subject: differs"):
        client.assertions.supersede(belief.id, "Tartu", subject="user:bob")
    assert client.assertions.list() == [belief]


def test_arguments_come_as_python_programs_have_them(client):
    noon = datetime(2024, 5, 1, 14, tzinfo=timezone(timedelta(hours=2)))
    belief = client.assertions.create(
        subject=ledger.subject(ledger.SubjectPrefix.PERSON, "Żaneta K"),
        predicate=ledger.Predicates.SKILL,
        value={"n": 10**30, "pair": (np.bool_(True), np.int64(2)), "text": "a&b=c/d?"},
        confidence=np.float32(0.5),
        valid_from=noon,
        valid_to="2999-01-01",
        project=None,
    )
    assert (belief.subject, belief.predicate) == ("person:żaneta-k", "skill")
    assert belief.value == {"n": 10**30, "pair": [True, 2], "text": "a&b=c/d?"}
    assert (belief.confidence, belief.valid_from) == (0.5, datetime(2024, 5, 1, 12, tzinfo=UTC))
    assert client.assertions.query("person:żaneta-k", valid_at=noon, limit=None) == [belief]
    timeless = client.assertions.create(
        "s", "p", 1, valid_from=None, confidence=ledger.ConfidenceLevel.LOW
    )
    assert (timeless.valid_from, timeless.confidence) == (None, 0.5)


def test_names_with_url_syntax_stay_names(client):
    for name in "a/b c?d#e%20", "v1.2", "..":
        assert client.predicates.declare(name, "one").name == name
    scoped = client.scoped(user_scope="Żaneta %41/+", agent_scope="a b")
    belief = scoped.assertions.create("a&b=c #d+", "p", 1)
    assert (belief.user_id, belief.agent_id) == ("Żaneta %41/+", "a b")
    assert scoped.assertions.query("a&b=c #d+") == [belief]
    for other_route in "..", f"{belief.id}/history":
        with pytest.raises(ledger.NotFoundError):
            client.assertions.get(other_route)


def test_lists_page_by_themselves_up_to_a_limit(client):
    for start in 0, 520:
        values = range(start, start + 520)
        client.assertions.create_many(dict(subject="s", predicate="p", value=n) for n in values)
    assert [one.value for one in client.assertions.query("s")] == [*range(1040)][::-1]
    assert len(client.assertions.list(limit=1001)) == 1001
    assert [one.value for one in client.assertions.list(limit=2)] == [1039, 1038]
    assert [one.position for one in client.audit.events(after=10)] == [*range(11, 1041)]
    assert len(client.audit.events(limit=3)) == 3


def test_refusals_have_their_class_status_and_request_id(client):
    belief = client.assertions.create("user:alice", "p", 1, idempotency_key="k")
    client.assertions.supersede(belief.id, 2)
    bob = client.scoped(user_scope="bob")
    create = client.assertions.create
    for kind, status, field, attempt in [
        (ledger.NotFoundError, 404, None, lambda: client.assertions.get("nonexistent-id")),
        (ledger.NotFoundError, 404, None, lambda: bob.assertions.get(belief.id)),
        (ledger.ConflictError, 409, None, lambda: client.assertions.supersede(belief.id, 3)),
        (ledger.ValidationError, 422, "value", lambda: create("s", "p", "x" * 70_000)),
        (ledger.ValidationError, 413, "body", lambda: create("s", "p", "x" * 9_000_000)),
        (ledger.ForbiddenError, 403, "user_id", lambda: bob.users.identify("alice")),
        (ledger.ForbiddenError, 403, None, lambda: bob.audit.events()),
    ]:
        with pytest.raises(kind) as raised:
            attempt()
        error = raised.value
        assert (error.status, error.status_code, error.field) == (status, status, field)
        assert isinstance(error, ledger.LedgerError) and error.request_id and not error.retryable


def test_a_callers_own_idempotency_key_writes_once(client):
    def write():
        return [
            client.memories.create("once", user_id="alice", idempotency_key="a").id,
            client.memory.store("user:alice", "p", 1, idempotency_key="b").id,
            client.decisions.report_outcome("d", correct=True, idempotency_key="c").unmatched,
        ]

    first, position = write(), client.audit.status().position
    assert write() == first and client.audit.status().position == position
    assert client.audit.erase(user_id="alice").records == 3
    with pytest.raises(ledger.ErasedError):
        write()


def test_a_scope_narrows_and_never_moves(client):
    client.assertions.create("user:alice", "p", 1)
    bob = client.scoped(user_scope="bob")
    assert bob.assertions.list() == [] and bob.users.identify().user_id == "bob"
    with pytest.raises(ledger.ForbiddenError):
        bob.scoped(user_scope="alice")
    with pytest.raises(ledger.ValidationError, match="user_scope: must not be empty"):
        client.scoped(user_scope="")
    bob.close()
    assert len(client.assertions.list()) == 1


def test_memory_goes_through_intake_unless_raw(client):
    fact = {"subject": "user:alice", "predicate": "role"}
    assert client.memory.store(**fact, value="EM").status == "accepted"
    clash = client.memory.store(**fact, value="CTO", agent_id="coach")
    assert (clash.status, clash.existing_value) == ("conflict", "EM")
    assert client.intake.pending("coach", status="conflict", limit=5) == [clash]
    raw = client.memory.store(**fact, value="VP", raw=True)
    assert client.memory.recall("user:alice") == [raw]
    assert client.memory.forget(raw.id).status == "retracted"


def test_decisions_and_outcomes_are_dicts(client):
    made = {"id": uuid4(), "question": "q", "choice": {"to": "a"}, "confidence": 0.8}
    made["decided_at"] = datetime(2025, 1, 1, tzinfo=UTC)
    seen = {"id": "o1", "decision_id": made["id"], "actual": {"to": "a"}}
    assert client.decisions.record(decisions=[made], outcomes=[seen]).recorded.outcomes == 1
    assert client.decisions.record(decisions=[made]).skipped.decisions == 1
    assert client.decisions.list(question="q", from_="2025-01-01")[0].verdict.correct
    assert client.decisions.list(**{"from": "2025-01-02"}) == []
    assert client.decisions.calibration(question="q").brier == pytest.approx(0.04)


def test_a_block_cites_what_was_read_before_the_choice(client):
    role = client.assertions.create("user:alice", "role", "EM")
    note = client.memories.create("Alice keeps bees", user_id="alice")
    unread = client.assertions.create("user:bob", "role", "CTO")
    with client.decisions.decide("refund", subject="user:alice", policy="v2") as decision:
        client.assertions.query("user:alice")
        client.recall("bees", kinds=["memory"], user_id="alice", reinforce=False)
        client.assertions.supersede(role.id, "VP")
        decision.choose("approve", confidence=0.9)
        client.assertions.get(unread.id)
    decision.report_outcome(actual="deny")

    replay = client.decisions.replay(decision.id)
    assert replay.decision.evidence == (role.id, note.id)
    assert (replay.position, replay.decision.seen_position_inferred) == (unread.position, False)
    assert [replay.evidence[0].then["status"], replay.evidence[0].now["status"]] == [
        "active",
        "superseded",
    ]
    assert (replay.outcome.correct, replay.decision.policy) == (False, "v2")


def test_acting_is_earned_and_the_policy_is_cached(client):
    assert not client.decisions.may_act("q", 0.99)
    ids = [f"d{n}" for n in range(300)]
    client.decisions.record(
        [dict(id=one, question="q", choice=1, confidence=0.9) for one in ids],
        [dict(id=f"o{one}", decision_id=one, correct=True) for one in ids],
    )
    assert not client.decisions.may_act("q", 0.99)
    assert client.decisions.may_act("q", 0.99, max_age_seconds=0)
    assert not client.decisions.may_act("q", 0.5) and not client.decisions.may_act("other", 0.99)
    with client.scoped(user_scope="new").decisions.decide("q") as decision:
        decision.choose(1, 0.95)
        assert decision.may_act(max_age_seconds=0)
    recorded = client.decisions.get(decision.id)
    assert recorded.automated
    assert recorded.reflex_version == client.decisions.reflex_policy().version != "baseline/v1"


def test_a_closed_client_says_so(client):
    assert client.health().status == client.ready().status == "ok"
    client.close()
    with pytest.raises(RuntimeError, match="closed"):
        client.health()
