"""The Merkle tree, against public cases and against the RFC's own recursion."""

import json
import random
from base64 import b64decode
from hashlib import sha256

from ledger.audit import proofs
from ledger.domain.audit.merkle import Frontier, root_of
from ledger.projections.audit import tree
from tests.support import exports
from tests.support.data import public_data

LEAVES = [sha256(bytes([n])).digest() for n in range(200)]


def hashes(encoded):
    return [b64decode(one) for one in encoded or ()]


def subtree(start, end):
    return exports.root(LEAVES[start:end])


def fill(api, count):
    for start in range(0, count, 1000):
        values = range(start, min(start + 1000, count))
        items = [{"subject": f"s{api.position}", "predicate": "p"}] * len(values)
        items = [{**item, "value": value} for item, value in zip(items, values, strict=True)]
        api.post("/v1/assertions/batch", {"items": items})


def test_the_public_rfc_6962_cases_give_their_verdicts():
    cases = json.loads(public_data("rfc6962.json").read_text())
    verdicts = [
        proofs.is_included(
            b64decode(c["leafHash"]),
            c["leafIdx"],
            c["treeSize"],
            hashes(c["proof"]),
            b64decode(c["root"]),
        )
        for c in cases["inclusion"]
    ] + [
        proofs.is_consistent(
            c["size1"], b64decode(c["root1"]), c["size2"], b64decode(c["root2"]), hashes(c["proof"])
        )
        for c in cases["consistency"]
    ]
    assert len(verdicts) == 196
    assert verdicts == [not c["wantErr"] for c in cases["inclusion"] + cases["consistency"]]


def test_every_proof_of_a_small_tree_verifies():
    for size in range(1, 35):
        root = subtree(0, size)
        for old in range(1, size + 1):
            path = proofs.inclusion(subtree, old - 1, size)
            assert proofs.is_included(LEAVES[old - 1], old - 1, size, path, root)
            assert not proofs.is_included(LEAVES[old], old - 1, size, path, root)
            link = proofs.consistency(subtree, old, size)
            assert proofs.is_consistent(old, subtree(0, old), size, root, link)


def test_the_root_does_not_depend_on_how_the_leaves_arrive():
    chance = random.Random(6962)
    for _ in range(30):
        frontier = Frontier()
        while frontier.size < len(LEAVES):
            frontier.extend(LEAVES[frontier.size :][: chance.randrange(70)])
            assert frontier.root() == root_of(LEAVES[: frontier.size]) == subtree(0, frontier.size)


def test_checkpoints_and_proofs_agree_with_the_events_as_the_log_grows(api):
    roots = {}
    for count in (0, 1, 30, 1, 1, 990, 1, 40):
        fill(api, count)
        signed = api.get("/v1/checkpoint")
        origin, size, roots[size] = exports.opened(signed["checkpoint"], signed["verifier_key"])
        assert size == api.position and origin.endswith(f"/{api.name}")
    events = [*api.get("/v1/events", limit=1000)["items"], *api.items("/v1/events", after=1000)]
    leaves = [exports.leaf(event) for event in events]
    assert roots == {size: exports.root(leaves[:size]) for size in roots}

    for old, new in [(old, new) for old in roots for new in roots if 0 < old <= new]:
        path = hashes(api.get("/v1/proofs/inclusion", position=old, size=new)["proof"])
        assert proofs.is_included(leaves[old - 1], old - 1, new, path, roots[new])
        link = hashes(api.get("/v1/proofs/consistency", **{"from": old, "to": new})["proof"])
        assert proofs.is_consistent(old, roots[old], new, roots[new], link)


def test_a_proof_reads_a_few_rows_however_long_the_log_is(api, monkeypatch):
    fill(api, 3000)
    api.get("/v1/checkpoint")
    reads, read = [], tree.Tree._read
    monkeypatch.setattr(tree.Tree, "_read", lambda *given: reads.append(given) or read(*given))

    assert len(api.get("/v1/proofs/inclusion", position=1234)["proof"]) == 12
    assert 0 < len(reads) <= 6


def test_a_proof_outside_the_log_is_refused_and_only_auditors_get_one(api):
    fill(api, 3)
    for path, query, field in [
        ("inclusion", {"position": 0}, "position"),
        ("inclusion", {"position": 3, "size": 2}, "position"),
        ("inclusion", {"position": 1, "size": 4}, "size"),
        ("consistency", {"from": 0}, "from"),
        ("consistency", {"from": 3, "to": 2}, "from"),
        ("consistency", {"from": 1, "to": 4}, "to"),
    ]:
        assert api.get(f"/v1/proofs/{path}", 422, **query)["detail"].startswith(f"{field}: ")
    assert api.with_key("auditor").get("/v1/proofs/inclusion", position=3)["size"] == 3
    api.with_key("writer").get("/v1/checkpoint", 403)


def test_the_tree_can_be_rebuilt(api):
    fill(api, 70)
    before = api.get("/v1/checkpoint")
    api.sql("DELETE FROM tree_tiles WHERE tenant_id = {tenant}")
    assert "rebuild tree" in api.get("/v1/checkpoint", 409)["detail"]

    api.cli("rebuild", "tree")

    assert api.get("/v1/checkpoint") == before
