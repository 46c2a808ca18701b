"""Every route has a call that takes all its fields, or a reason to have none."""

import inspect
from typing import get_args, get_type_hints

import msgspec

import ledger
from ledger.client import calls
from ops.wiring import ROUTES

FOR_ASSISTANTS = "serves MCP, coretx and their commands"
WITHOUT_A_CALL = {
    "/v1/events/stream": "`audit.stream` follows `/v1/events`, which also works in this process",
    "/v1/keys/{id}": "another spelling of `keys.revoke`",
    "/v1/subscriptions/{name}": "`subscribe` sends these, and has its own tests",
    "/v1/me": FOR_ASSISTANTS,
    "/v1/knowledge/bootstrap": FOR_ASSISTANTS,
    "/v1/knowledge/proposals": FOR_ASSISTANTS,
    "/v1/knowledge/reclassify": FOR_ASSISTANTS,
    "/v1/merges": "`ledger import --merge` cuts an export into its requests",
    "/v1/signing-keys": FOR_ASSISTANTS,
}
FIELDS_BY_ANOTHER_NAME = {
    "users.dismiss_reminder": {"content"},
    "memories.retrieve": {"kinds"},
    "audit.events": {"subscription"},
}


def tour(client):
    """Makes every call once. Yields the call's name, its arguments, and what the result shows."""
    user = {"user_id": "alice"}
    belief = yield "assertions.create", ["user:alice", "role", "EM"], {}, lambda r: r.value == "EM"
    fact = {"subject": "s", "predicate": "p", "value": 1}
    yield "assertions.create_many", [[fact]], {}, lambda r: r[0].value == 1
    yield "assertions.get", [belief.id], {}, lambda r: r == belief
    yield "assertions.query", ["user:alice"], {}, lambda r: r == [belief]
    yield "assertions.list", [], {}, lambda r: len(r) == 2
    yield "assertions.update", [belief.id], {"pinned": True}, lambda r: r.pinned
    yield "assertions.history", [belief.id], {}, lambda r: len(r) == 2
    newer = yield "assertions.supersede", [belief.id, "VP"], {}, lambda r: r.value == "VP"
    yield "predicates.declare", ["desk", "one"], {}, lambda r: r.cardinality == "one"
    yield "predicates.list", [], {}, lambda r: "desk" in [one.name for one in r]

    edge = yield "relationships.create", ["a", "b", "manages"], {}, lambda r: r.to_subject == "b"
    yield "relationships.get", [edge.id], {}, lambda r: r == edge
    yield "relationships.query", ["b"], {}, lambda r: r == [edge]
    yield "relationships.list", [], {}, lambda r: r == [edge]
    yield "relationships.end", [edge.id], {}, lambda r: r.valid_to
    yield "relationships.retract", [edge.id], {}, lambda r: r.status == "retracted"

    policy = {"memory_policy": {"min_confidence": 0.2}}
    agent = yield "agents.create", ["Coach"], policy, lambda r: r.memory_policy.min_confidence
    change = {"instructions": "Be brief.", "memory_policy": agent.memory_policy}
    yield "agents.update", [agent.id, change], {"model": "m"}, lambda r: r.version == 2
    yield "agents.get", [agent.id], {}, lambda r: r.model == "m"
    yield "agents.get_instructions", [agent.id], {}, lambda r: "Be brief." in r
    yield "agents.history", [agent.id], {}, lambda r: len(r) == 2
    yield "agents.list", [], {}, lambda r: len(r) == 1
    yield "agents.delete", [agent.id], {}, lambda r: r.deleted

    claims = [{"subject": "user:alice", "predicate": "role", "value": one} for one in "AB"]
    held = yield "intake.submit", [claims], {"agent_id": "a"}, lambda r: r.conflicts == 2
    item = held.items[0]
    yield "intake.get", [item.id], {}, lambda r: r == item
    yield "intake.pending", ["a"], {}, lambda r: len(r) == 2
    yield "intake.acknowledge", [item.id], {}, lambda r: not r.pending
    yield "intake.acknowledge_all", ["a"], {}, lambda r: r.acknowledged == 1
    yield "intake.resolve", [item.id, "keep"], {}, lambda r: r.resolution == "keep"
    yield "extractors.list", [], {}, lambda r: r == []
    yield "intake.stats", ["a"], {}, lambda r: r.resolved == 1
    yield "intake.list", [], {"resolved": True}, lambda r: len(r) == 1

    sarah = {"relationship": "manages", **user}
    yield "users.register_person", ["Sarah"], sarah, lambda r: r.subject == "person:sarah"
    rapport = {"type": "concern", "value": "Worried", **user}
    worry = yield "users.record_rapport", [], rapport, lambda r: r.content == "Worried"
    yield "users.identify", ["alice"], {}, lambda r: len(r.people) == 1
    yield "users.context", ["alice"], {}, lambda r: newer.id in r.ids
    yield "users.set_profile", ["alice"], {"email": "a@example.com"}, lambda r: r.email
    yield "users.profiles", [], {}, lambda r: r[0].user_id == "alice"
    due = yield "reminders.create", ["Call Sam"], user, lambda r: r.due
    yield "reminders.get", [due.id], {}, lambda r: r == due
    yield "reminders.list", [], {"due": True}, lambda r: r == [due]
    yield "users.dismiss_reminder", ["alice", "call sam"], {}, lambda r: r[0].dismissed
    yield "reminders.dismiss", [due.id], {}, lambda r: r.dismissed

    glad = {"type": "gratitude", "content": "Thanks", **user}
    signal = yield "signals.record", [], glad, lambda r: r.intensity == 0.7
    yield "signals.resolve", [worry.id, signal.id], {}, lambda r: r.resolved_by == signal.id
    yield "signals.get", [worry.id], {}, lambda r: r.resolved
    yield "signals.query", ["user:alice"], {}, lambda r: r.trajectory == "warming"
    yield "signals.series", ["alice"], {}, lambda r: sum(one.count for one in r) == 2

    made = {"id": "d", "question": "q", "choice": 1, "confidence": 0.5, "evidence": [newer.id]}
    seen = {"id": "o", "decision_id": "d", "correct": True}
    yield "decisions.record", [[made], [seen]], {}, lambda r: r.recorded.decisions == 1
    yield "decisions.get", ["d"], {}, lambda r: r.verdict.correct
    yield "decisions.list", [], {}, lambda r: len(r) == 1
    yield "decisions.export_csv", [], {"verdict": "correct"}, lambda r: r.count(b"\r\n") == 2
    yield "decisions.outcomes", [], {}, lambda r: r[0].id == "o"
    yield "decisions.calibration", [], {"bins": 2}, lambda r: len(r.bins) == 2
    yield "decisions.calibration_series", [], {}, lambda r: r[0].count == 1
    yield "decisions.calibrate", ["q", 0.5], {}, lambda r: r.count == 1
    yield "decisions.reflex_policy", [], {}, lambda r: r.version == "baseline/v1"
    yield "decisions.replay", ["d"], {}, lambda r: r.evidence[0].id == newer.id
    yield "assertions.impact", [newer.id], {}, lambda r: r.decisions[0].id == "d"
    yield "assertions.retract", [newer.id], {}, lambda r: r.status == "retracted"

    bees = yield "memories.create", ["Keeps bees"], {}, lambda r: r.memory_type == "semantic"
    (jam,) = yield "memories.create_many", [[{"content": "Makes jam"}]], {}, lambda r: len(r) == 1
    yield "memories.get", [bees.id], {}, lambda r: r.content == "Keeps bees"
    yield "memories.replay", [bees.id], {}, lambda r: r.turn.id == bees.id and not r.evidence
    yield "memories.link", [bees.id, jam.id, 0.7], {}, lambda r: r.strength == 0.7
    yield "memories.links", [jam.id], {}, lambda r: r[0].id == bees.id
    yield "memories.retrieve", ["bees"], {}, lambda r: r[0].id == bees.id
    yield "recall", ["jam"], {}, lambda r: r[0].id == jam.id
    yield "memories.consolidate", [], {}, lambda r: r.deleted == 0
    yield "memories.retract", [jam.id], {}, lambda r: r.status == "retracted"
    yield "memories.list", [], {}, lambda r: [one.id for one in r] == [bees.id]
    wasps = yield "correct", [bees.id, "Keeps wasps"], {}, lambda r: r.replaced == bees.id
    yield "forget", [wasps.id], {}, lambda r: r.memories == [wasps.id]
    said = yield "add", ["Hello"], {"thread": "t"}, lambda r: r.items[0].role == "user"
    yield "messages", ["t"], {}, lambda r: [one.id for one in r] == [said.items[0].id]

    ada, fact = {"user_id": "ada"}, ["database", "decided as"]
    ko = yield "knowledge.put", [*fact, "SQLite"], ada, lambda r: r.object_value == "SQLite"
    yield "knowledge.list", [], ada, lambda r: r == [ko]
    yield "knowledge.update", [ko.id], {"pinned": True}, lambda r: r.pinned
    yield "knowledge.briefing", [], ada, lambda r: "SQLite" in r.text
    yield "knowledge.stats", [], ada, lambda r: r.pinned == 1
    shares = yield "shares.create", ["alice", ko], ada, lambda r: r[0].ko_id == ko.id
    yield "shares.list", [], ada, lambda r: r == shares
    yield "knowledge.get", fact, user, lambda r: r.access == "shared"
    yield "knowledge.search", ["SQLite"], user, lambda r: r[0].id == ko.id
    yield "shares.revoke", ["alice", [ko.hash]], ada, lambda r: r[0].revoked_at
    yield "knowledge.delete", [ko.id], {}, lambda r: r.id == ko.id

    key = yield "keys.create", [], {"role": "reader"}, lambda r: r.key
    yield "keys.revoke", [key.id], {}, lambda r: r.revoked_at
    yield "keys.list", [], {}, lambda r: r[0].id == key.id
    where = ["https://receiver.invalid/", ["reflex.suspended"]]
    webhook = yield "webhooks.create", where, {}, lambda r: r.secret.startswith("whsec_")
    yield "webhooks.list", [], {}, lambda r: (r[0].id, r[0].secret) == (webhook.id, None)
    yield "webhooks.delete", [webhook.id], {}, lambda r: r.id == webhook.id
    status = yield "audit.status", [], {}, lambda r: r.position > 20
    yield "audit.events", [], {}, lambda r: len(r) == status.position
    size = status.position
    yield "audit.checkpoint", [], {}, lambda r: r.checkpoint.split("\n")[1] == str(size)
    yield "audit.inclusion_proof", [1], {}, lambda r: r.proof and r.size == size
    yield "audit.consistency_proof", [3, 7], {}, lambda r: r.proof and r.size == 7
    yield "audit.export", [], user, lambda r: r.splitlines()[-1].startswith(b'{"checkpoint"')
    yield "audit.disclosure", ["alice"], {}, lambda r: r.past_facts and r.reminders
    yield "audit.disclosure_html", ["alice"], {}, lambda r: b"Call Sam" in r
    yield "documents.put", ["a/b.md", "Bees swarm."], user, lambda r: r.added == 1
    yield "documents.list", [], {}, lambda r: [d.key for d in r] == ["a/b.md"]
    yield "documents.delete", ["a/b.md"], user, lambda r: r.removed == 1
    hold = yield "holds.create", ["case-1"], user, lambda r: r.user_id == "alice"
    yield "holds.list", [], {}, lambda r: r == [hold]
    yield "holds.release", [hold.id], {}, lambda r: r.released_at
    rule = yield "retention.set", ["turn", 30], {}, lambda r: r.days == 30
    yield "retention.list", [], {}, lambda r: r == [rule]
    yield "retention.run", [], {"dry_run": True}, lambda r: r.items[0].records == 0
    yield "retention.remove", ["turn"], {}, lambda r: r.removed_at
    yield "audit.erase", [], user, lambda r: r.records > 5
    client.subscribe("copy", on_event=id, on_erased=id, follow=False)
    (copy,) = yield "subscriptions.list", [], {}, lambda r: r[0].lag == 0
    yield "subscriptions.delete", ["copy"], {}, lambda r: r == copy
    yield "audit.rebuild", ["beliefs"], {}, lambda r: r.state == "rebuilding"


def take_tour(client, before_each=lambda name, method: None):
    stops, result = tour(client), None
    while True:
        try:
            name, given, named, holds = stops.send(result)
        except StopIteration:
            return
        method = client
        for part in name.split("."):
            method = getattr(method, part)
        before_each(name, method)
        result = method(*given, **named)
        assert holds(result), (name, result)


def keywords_of(method):
    names = set()
    for parameter in inspect.signature(method).parameters.values():
        if parameter.kind is parameter.VAR_KEYWORD:
            names |= set(get_type_hints(get_args(parameter.annotation)[0]))
        else:
            names.add(parameter.name)
    return names


def test_every_call_works(client):
    take_tour(client)


def test_every_route_has_a_call_with_its_fields_or_a_reason(embedded, monkeypatch):
    routes = {str(route.endpoint) for route in ROUTES}
    called, current, request_of = set(), [], calls.request_of

    def checked(endpoint, names, fields, scope):
        name, method = current[-1]
        called.add(str(endpoint))
        wanted = {field.name for field in msgspec.structs.fields(endpoint.takes)} - {"cursor"}
        assert wanted - keywords_of(method) == FIELDS_BY_ANOTHER_NAME.get(name, set()), name
        named = set(inspect.signature(method).parameters)
        assert keywords_of(method) - named - wanted <= {"idempotency_key"}, name
        assert ("idempotency_key" in keywords_of(method)) == (endpoint.method != "GET"), name
        return request_of(endpoint, names, fields, scope)

    monkeypatch.setattr(calls, "request_of", checked)
    take_tour(embedded, lambda name, method: current.append((name, method)))
    left = [one for one in routes - called if "/v1/" in one]
    assert [one for one in left if not one.split()[1].startswith(tuple(WITHOUT_A_CALL))] == []


def test_every_exported_name_loads():
    assert {"Client", "__version__"} < {*ledger.__all__} and ledger.__all__ == dir(ledger)
    assert all(hasattr(ledger, name) for name in ledger.__all__)
