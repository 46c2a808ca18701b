"""Bodies for `POST /v1/decisions`."""

from uuid import uuid4


def decision(decision_id="d1", **fields):
    return {"id": decision_id, "question": "refund", "choice": "yes", "confidence": 0.8, **fields}


def outcome(decision_id="d1", **fields):
    return {"id": uuid4().hex, "decision_id": decision_id, **fields}


def record(api, *items, status=200, **fields):
    """One batch, of decisions and outcomes in any order."""
    decisions = [item for item in items if "decision_id" not in item]
    outcomes = [item for item in items if "decision_id" in item]
    return api.post(
        "/v1/decisions", {"decisions": decisions, "outcomes": outcomes, **fields}, status
    )


def judge(api, confidence, right=0, wrong=0, unresolved=0, **fields):
    """Record that many decisions at one confidence, with their outcomes."""
    items = []
    for correct in [True] * right + [False] * wrong + [None] * unresolved:
        made = decision(uuid4().hex, confidence=confidence, **fields)
        items += [made] if correct is None else [made, outcome(made["id"], correct=correct)]
    record(api, *items)
