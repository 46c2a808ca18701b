"""The ledger fills in an outcome's id, and the agent of a submission that asks for that."""

from uuid import NAMESPACE_OID, uuid5

import pytest

import ledger

OUTCOME = {"decision_id": "d", "correct": True}
FACT = {"subject": "s", "predicate": "p", "value": 1}


@pytest.mark.parametrize("named", [{}, {"agent_id": "coach"}])
def test_an_outcome_takes_its_id_from_its_decision_and_its_key(client, named):
    first = client.decisions.report_outcome(**OUTCOME, **named, idempotency_key="k")
    assert client.decisions.report_outcome(**OUTCOME, **named, idempotency_key="k") == first
    [outcome] = client.decisions.outcomes()
    assert outcome.id == str(uuid5(NAMESPACE_OID, "('d', 'k')"))


def test_an_outcome_is_not_doubled_where_no_receipt_answers(remote, tenant):
    remote.decisions.report_outcome(**OUTCOME, idempotency_key="k")
    with ledger.Client(tenant.url, remote.keys.create().key) as other:
        again = other.decisions.report_outcome(**OUTCOME, idempotency_key="k")
    assert (again.recorded.outcomes, again.skipped.outcomes) == (0, 1)


def test_outcomes_without_ids_are_distinct(remote, tenant):
    remote.decisions.record(outcomes=[OUTCOME, OUTCOME])
    for _ in range(2):
        remote.decisions.report_outcome(**OUTCOME)
        tenant.post("/v1/decisions", {"outcomes": [OUTCOME]}, 200)
    assert len(remote.decisions.outcomes()) == 6


def test_a_key_that_the_default_agent_used_is_that_agents(client):
    first = client.memory.store(**FACT, idempotency_key="k")
    assert client.memory.store(**FACT, idempotency_key="k") == first
    with pytest.raises(ledger.ConflictError, match="another request"):
        client.intake.submit([{**FACT, "value": 2}], agent_id="default", idempotency_key="k")


@pytest.mark.parametrize(
    ("bound", "submitter", "owner"),
    [(None, "default", None), ("default", "default", None), ("coach", "coach", "coach")],
)
def test_the_default_agent_stands_in_only_for_none(remote, tenant, bound, submitter, owner):
    with ledger.Client(tenant.url, remote.keys.create(agent_id=bound).key) as client:
        item = client.memory.store(**FACT)
        assert (item.agent_id, client.assertions.get(item.belief_id).agent_id) == (submitter, owner)


def test_intake_needs_an_agent_unless_the_default_is_asked_for(remote):
    with pytest.raises(ledger.ValidationError, match="agent_id"):
        remote.intake.submit([FACT])
    named = remote.intake.submit([FACT], agent_id="coach", default_agent=True).items[0]
    assert remote.assertions.get(named.belief_id).agent_id == "coach"
