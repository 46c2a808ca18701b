import json
from hashlib import sha256

from tests.cases import AGENT, MARKER, USER, Call


def _request(content):
    owner = {"agent_id": AGENT}
    body = {"id": "rem_1_ab", "owner": owner, "content": content, "due_at": "2026-01-02T00:00:00Z"}
    event = {
        "position": 1,
        "record": 1,
        "type": "reminder.set",
        "version": 1,
        "recorded_at": "2026-01-01T00:00:00Z",
        "body_hash": sha256(content.encode()).hexdigest(),
        "body": json.dumps(body),
    }
    return {"log": f"{content}/default", "user_id": USER, "events": [event]}


def populate(world):
    world.admin.post("/v1/merges", _request(MARKER))


CALLS = {"POST /v1/merges": Call(given=lambda _ids: _request("laptop"), no_agent=True)}
