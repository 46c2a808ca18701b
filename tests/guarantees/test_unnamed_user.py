"""What makes text for a prompt does not mix users because a call forgot to name one."""

import pytest

import ledger
from ledger.langgraph import LedgerStore
from tests.support.memories import remember

DOORS = {
    "recall": lambda client, **more: client.recall("salary", **more),
    "retrieve": lambda client, **more: client.memories.retrieve("salary", **more),
    "messages": lambda client, **more: client.messages("t", **more),
    "search": lambda client, **more: client.knowledge.search("salary", **more),
    "briefing": lambda client, **more: client.knowledge.briefing(**more),
}


@pytest.fixture
def client(api):
    with ledger.Client(api.url, api.with_key().key) as backend:
        yield backend


def earns(api, user, amount):
    said = [{"role": "user", "content": f"My salary is {amount}"}]
    api.post("/v1/messages", {"messages": said, "thread": "t", "user_id": user})
    known = {"subject": "salary", "predicate": "is", "object_value": amount, "user_id": user}
    api.post("/v1/knowledge", known)


def refuses(ask, client, **more):
    with pytest.raises(ledger.ValidationError, match="all_users") as refusal:
        ask(client, **more)
    return (refusal.value.status_code, refusal.value.field) == (422, "user_id")


@pytest.mark.parametrize("door", DOORS)
def test_with_several_users_a_call_names_one_or_asks_for_all(api, client, door):
    def amounts(asker, **more):
        text = str(DOORS[door](asker, **more))
        return [amount for amount in ("ninety", "forty") if amount in text]

    remember(api, "Payday is Friday", thread="t")
    earns(api, "ada", "ninety")
    assert amounts(client) == ["ninety"]
    earns(api, "bob", "forty")
    assert refuses(DOORS[door], client) and refuses(DOORS[door], client, user_id=None)
    assert refuses(DOORS[door], client.scoped(agent_scope="scout"))
    assert amounts(client, all_users=True) == ["ninety", "forty"]
    assert amounts(client, user_id="bob") == ["forty"]
    assert amounts(client.scoped(user_scope="bob"), all_users=True) == ["forty"]
    api.post("/v1/erasures", {"user_id": "ada"})
    assert amounts(client) == ["forty"]


def test_recall_is_refused_whatever_it_matches_and_a_thread_only_if_it_is_shared(api, client):
    earns(api, "bob", "forty")
    api.believe("user:ada", "likes", "tea")
    for narrowed in {}, {"kinds": ["memory"]}, {"thread": "t"}, {"as_of_position": 1}:
        assert refuses(DOORS["recall"], client, **narrowed)
    assert [turn.user_id for turn in client.messages("t")] == ["bob"]
    earns(api, "ada", "ninety")
    api.get("/v1/messages", 422, thread="t", limit=1)


def test_a_store_is_searched_by_its_namespace_among_several_users(client):
    store = LedgerStore(client, user_of=lambda namespace: namespace[1])
    for user in "ada", "bob":
        store.put(("notes", user), "pay", {"text": f"The salary of {user}"})
    [item] = store.search(("notes", "bob"), query="salary")
    assert item.namespace == ("notes", "bob") and item.score
