"""The ids of outcomes that come without one."""

from collections import Counter
from uuid import NAMESPACE_OID, uuid4, uuid5

from msgspec.structs import replace

from ledger.wire.decisions import DecisionBatch


def with_ids(batch: DecisionBatch, key: str | None) -> DecisionBatch:
    """A repeat under one idempotency key gets the same ids, even after its receipt is gone.

    Stored outcomes have ids that were made in this way, so it must never change.
    """
    earlier, outcomes = Counter[str](), []
    for outcome in batch.outcomes:
        if outcome.id is None:
            count = earlier[outcome.decision_id]
            earlier[outcome.decision_id] += 1
            name = (outcome.decision_id, key, count) if count else (outcome.decision_id, key)
            made = uuid5(NAMESPACE_OID, ascii(name)) if key else uuid4()
            outcome = replace(outcome, id=str(made))
        outcomes.append(outcome)
    return replace(batch, outcomes=outcomes)
