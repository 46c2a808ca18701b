from base64 import b64encode

from ledger.domain.core.scope import Scope
from ledger.service.access import grants
from ledger.service.access.mcp_sessions import StoredSession
from tests.cases import MARKER, USER, Call

FRIEND = "petra"
KEY = {"subject": "hive", "predicate": "decided as"}
PUBLIC_KEY = b64encode(bytes(range(32))).decode()


def populate(world):
    ines, ids = world.ines, world.ids
    world.admin.with_key(user_id=FRIEND)
    ko = {**KEY, "object_value": f"cedar frames for {MARKER}", "project": MARKER, "pinned": True}
    written = ines.post("/v1/knowledge", ko)
    ids["ko"], ids["ko_hash"] = written["id"], written["hash"]
    seed = {"subject": MARKER, "predicate": "problem is", "object_value": f"cedar {MARKER} frames"}
    ines.post("/v1/knowledge/bootstrap", {"items": [seed]})
    ines.post("/v1/shares", {"recipient": FRIEND, "ko_hashes": [ids["ko"]]})
    ines.post("/v1/signing-keys", {"public_key": PUBLIC_KEY, "label": MARKER})
    ledger = world.admin.ledger
    grants.consent(ledger, ines.key, MARKER, MARKER)
    StoredSession(ledger, ledger.local(world.admin.name, Scope(USER))).begin(MARKER.encode())


_WRITE = {**KEY, "object_value": "pine", "any_project": True}

CALLS = {
    "GET /v1/me": Call(differs="every agent of a user reads that user's email"),
    "POST /v1/knowledge": Call(given=lambda _ids: _WRITE),
    "GET /v1/knowledge": Call(),
    "GET /v1/knowledge/lookup": Call(given=lambda _ids: {**KEY, "any_project": True}),
    "POST /v1/knowledge/search": Call(given=lambda _ids: {"query": "cedar frames"}),
    "GET /v1/knowledge/briefing": Call(),
    "GET /v1/knowledge/stats": Call(),
    "GET /v1/knowledge/proposals": Call(),
    "POST /v1/knowledge/reclassify": Call(),
    "POST /v1/knowledge/bootstrap": Call(given=lambda _ids: {"items": [_WRITE]}),
    "POST /v1/knowledge/bootstrap/undo": Call(),
    "PATCH /v1/knowledge/{id}": Call("ko", lambda _ids: {"visibility": "public"}),
    "DELETE /v1/knowledge/{id}": Call("ko"),
    "POST /v1/shares": Call(given=lambda ids: {"recipient": FRIEND, "ko_hashes": [ids["ko_hash"]]}),
    "GET /v1/shares": Call(),
    "POST /v1/shares/revoke": Call(given=lambda _ids: {"recipient": FRIEND}),
    "POST /v1/signing-keys": Call(given=lambda _ids: {"public_key": PUBLIC_KEY}),
    "GET /v1/signing-keys": Call(),
}
