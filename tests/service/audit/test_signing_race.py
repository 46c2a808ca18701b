from ledger.projections.audit import tree
from ledger.service.engine import rebuilds


def test_a_log_is_signed_although_the_tree_grows_meanwhile(api, monkeypatch):
    api.believe("s", "p", 1)
    api.get("/v1/checkpoint")
    api.believe("s", "p", 2)
    with api.ledger.view(api.caller) as view:
        size_read_earlier = tree.stored(view).size
    rebuilds.catch_up(api.ledger, api.tenant_id, tree.PROJECTION)
    expected = api.get("/v1/checkpoint")

    def stale(view):
        return tree.Tree(view.target(tree.PROJECTION), size_read_earlier)

    monkeypatch.setattr(tree, "stored", stale)
    assert size_read_earlier == 1 and api.get("/v1/checkpoint") == expected
