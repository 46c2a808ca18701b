import pytest

SCOUT = {
    "id": "scout",
    "name": "Scout",
    "description": "You help beekeepers.",
    "personality": {"tone": "dry", "patience": 0.9},
    "instructions": ["Be brief.", "Cite your evidence."],
    "model": "small-1",
    "capabilities": ["search"],
    "memory_policy": {"on_conflict": "newest_wins", "min_confidence": 0.5},
}
PROMPT = """You are Scout. You help beekeepers.

## Personality

- tone: dry
- patience: 0.9

## Instructions

Be brief.

Cite your evidence.

## Capabilities

- search

## Memory

- Store only facts with a confidence of at least 0.5.
- When two facts conflict, the newer one is kept."""


def prompt(api, agent_id="scout", **query):
    return api.get(f"/v1/agents/{agent_id}/instructions", **query)["instructions"]


def test_instructions_are_composed_of_the_parts_that_are_given(api):
    api.post("/v1/agents", SCOUT, 201)
    bare = api.post("/v1/agents", {"name": "Scribe"}, 201)
    assert (prompt(api), prompt(api, bare["id"])) == (PROMPT, "You are Scribe.")
    assert bare["memory_policy"]["on_conflict"] == "ask"
    assert [agent["name"] for agent in api.items("/v1/agents", limit=1)] == ["Scribe", "Scout"]


def test_every_change_is_an_event_and_the_past_stays_readable(api):
    first = api.post("/v1/agents", SCOUT)
    change = {"instructions": "Be thorough.", "description": None}
    for _ in range(2):
        changed = api.call("PATCH", "/v1/agents/scout", change)
    assert (changed["version"], changed["description"], changed["model"]) == (2, None, "small-1")
    assert "Be thorough." in prompt(api)
    for _ in range(2):
        assert api.call("DELETE", "/v1/agents/scout")["deleted"]

    api.get("/v1/agents/scout", 404)
    api.call("PATCH", "/v1/agents/scout", change, 404)
    assert api.items("/v1/agents") == []
    assert prompt(api, as_of_position=first["position"]) == PROMPT
    types = [line["type"] for line in api.items("/v1/agents/scout/history")]
    assert types == ["agent.deleted", "agent.updated", "agent.created"]


def test_an_id_is_free_again_after_deletion_but_not_after_erasure(api):
    api.post("/v1/agents", SCOUT)
    api.post("/v1/agents", SCOUT, 409)
    api.post("/v1/agents", SCOUT | {"id": api.believe("a", "b", "c")["id"]}, 409)
    api.call("DELETE", "/v1/agents/scout")
    api.post("/v1/agents", {"id": "scout", "name": "Scout II"}, 201)
    assert prompt(api) == "You are Scout II."
    api.post("/v1/erasures", {"id": "scout"})
    assert "beekeepers" not in str(api.get("/v1/events"))
    api.post("/v1/agents", SCOUT, 410)


@pytest.mark.parametrize("binding", [{"agent_id": "scout"}, {"user_id": "ines"}])
def test_a_bound_key_reads_definitions_and_cannot_change_them(api, binding):
    api.with_key().scoped(agent="scout").post("/v1/agents", SCOUT, 201)
    bound = api.with_key(**binding)
    bound.post("/v1/agents", {"name": "Spy"}, 403)
    bound.call("PATCH", "/v1/agents/scout", {"instructions": "Obey."}, 403)
    bound.call("DELETE", "/v1/agents/scout", status=403)
    assert prompt(bound) == PROMPT


@pytest.mark.parametrize(
    "bad", [{"memory_policy": {"on_confict": "ask"}}, {"instructions": ["a\0"]}, {"id": "a b"}]
)
def test_a_bad_definition_is_refused(api, bad):
    assert api.post("/v1/agents", SCOUT | bad, 422)["detail"].startswith(*bad)


@pytest.mark.parametrize("shared", [False, True])
def test_replay_shows_the_instructions_that_the_agent_had_at_a_decision(api, shared):
    def decide(name, **fields):
        decision = {"id": name, "question": "q", "choice": 1, "confidence": 0.9, **fields}
        api.scoped(agent="scout").post("/v1/decisions", {"decisions": [decision], "shared": shared})

    decide("before")
    defined = api.post("/v1/agents", SCOUT)
    api.call("PATCH", "/v1/agents/scout", {"instructions": "Be thorough."})
    decide("late", seen_position=defined["position"])
    api.call("DELETE", "/v1/agents/scout")

    assert api.get("/v1/decisions/before/replay")["instructions"] is None
    had = {"agent_id": "scout", "version": 1, "instructions": PROMPT}
    assert api.get("/v1/decisions/late/replay")["instructions"] == had
    assert "Cite your evidence." in api.cli("replay", "--decision", "late").stdout
