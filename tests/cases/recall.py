from ledger.domain.memories import consolidation
from ledger.projections.memories import saved_indexes
from ledger.projections.memories.memories import MEMORIES
from ledger.projections.search.embeddings import embeddings
from ledger.projections.search.pieces import pieces
from ledger.service.engine.use_cases import writes
from ledger.service.memories.memories import defaults_of
from tests.cases import MARKER, USER, Call


@writes("recall._summarise")
def _summarise(write, memory_id):
    """Consolidation itself would wait 30 days."""
    group, defaults = [write.get(MEMORIES, memory_id)], defaults_of(write.settings)
    write.emit(consolidation.compress(group, defaults, write.now, write.mint(MEMORIES)))


def populate(world):
    ines, ids = world.ines, world.ids
    turn = {"thread": MARKER, "speaker": MARKER, "tags": [MARKER]}
    for name in ("memory", "other_memory"):
        ids[name] = ines.post("/v1/memories", {"content": f"{MARKER} honey", **turn})["id"]
    ines.post(f"/v1/memories/{ids['memory']}/links", {"to": ids["other_memory"]})
    world.admin.run(_summarise, ines.post("/v1/memories", {"content": MARKER})["id"])
    with world.admin.ledger.database.write() as connection:
        record = ines.get(f"/v1/memories/{ids['memory']}")["position"]
        for table, model in ((embeddings, 1), (pieces, "any")):
            connection.insert(table, [(world.admin.tenant_id, model, record, MARKER.encode())])
        saved_indexes.put(connection, world.admin.tenant_id, USER, "any", 0, MARKER.encode())
    assert ines.post("/v1/recall", {"query": "honey"})["items"]


_NOTE = {"content": "a note", "user_id": USER}

CALLS = {
    "POST /v1/memories": Call(given=lambda _ids: _NOTE),
    "POST /v1/memories/batch": Call(given=lambda _ids: {"items": [_NOTE]}),
    "GET /v1/memories": Call(),
    "GET /v1/memories/{id}": Call("memory"),
    "POST /v1/memories/{id}/retract": Call("memory"),
    "POST /v1/memories/{id}/links": Call("memory", lambda ids: {"to": ids["other_memory"]}),
    "GET /v1/memories/{id}/links": Call("memory"),
    "POST /v1/recall": Call(given=lambda _ids: {"query": "honey bees"}),
    "POST /v1/consolidate": Call(),
}
