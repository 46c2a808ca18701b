"""Every route, at ten times one user's, thread's, slot's and question's records.

It sends the requests of `tests/cases`, which has one for each endpoint, to a ledger of each size.
What is judged does not depend on the machine: SQLite's steps, and the rows and pages that
PostgreSQL reads. It exits 1 if that more than doubles for a call or, where the call's job is all
of the records, for each of those.
"""

import argparse
import asyncio
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple, get_args

import httpx

from ledger.api.routes import Route
from ledger.domain.core.inputs import from_values
from ledger.domain.core.scope import Scope
from ledger.service.engine import rebuilds
from ledger.wire import endpoints
from ledger.wire.endpoint import Endpoint
from ledger.wire.retention import RetainedKind
from ops.bench.identify import databases
from ops.bench.report import Report
from ops.bench.stage import Stage
from ops.wiring import ROUTES
from tests.cases import AGENT, MARKER, SUBJECT, USER, World, calls
from tests.support.site import Site, Tenant
from tests.support.steps import counting_reads, counting_steps

MOST = 2
GIVES_ALL: dict[Endpoint[Any], Callable[[httpx.Response], int]] = {
    endpoints.DECISIONS_REPLAY: lambda reply: len(reply.json()["beliefs"]),
    endpoints.DECISIONS_CSV: lambda reply: reply.text.count("\n"),
    endpoints.EXPORT: lambda reply: reply.text.count("\n"),
    endpoints.DISCLOSURE: lambda reply: reply.text.count('"recorded_at"'),
    endpoints.DISCLOSURE_HTML: lambda reply: reply.text.count("<tr"),
    endpoints.ERASE: lambda reply: reply.json()["records"],
}
"""How many records a reply gave, or took."""
MEETS_ALL: dict[Endpoint[Any], str] = {
    endpoints.CONTEXT: "weighed",
    endpoints.BELIEFS_IMPACT: "passed over",
    endpoints.INTAKE_STATS: "counted",
    endpoints.KNOWLEDGE_QUERY: "counted",
    endpoints.KNOWLEDGE_BRIEFING: "counted",
    endpoints.KNOWLEDGE_STATS: "counted",
    endpoints.KNOWLEDGE_PROPOSALS: "judged",
    endpoints.KNOWLEDGE_RECLASSIFY: "judged",
    endpoints.BOOTSTRAP_UNDO: "judged",
    endpoints.CONSOLIDATE: "judged",
}
"""The answer depends on each of the user's records of a kind."""
GIVES_A_COUNT = endpoints.PEOPLE_IDENTIFY
"""Its `omitted` is exact, so the counting grows. The rest is judged."""
_LATELY = (datetime.now(UTC) - timedelta(days=9.5)).isoformat()
OTHER = "odo"
"""A user with one record."""
ALSO: dict[Endpoint[Any], list[dict[str, Any]]] = {
    endpoints.BELIEFS_QUERY: [{"subject": None}, {"subject": "item7"}],
    endpoints.RELATIONSHIPS_QUERY: [{"from_subject": SUBJECT}, {"to_subject": "place:item7"}],
    endpoints.SIGNALS_SNAPSHOT: [{"type": "excitement"}],
    endpoints.INTAKE_QUERY: [{"correlation_id": "item7"}, {"subject": "item7"}],
    endpoints.REMINDERS_QUERY: [{"due": "true"}, {"due": "false"}, {"dismissed": "true"}],
    endpoints.OUTCOMES_QUERY: [{"question": MARKER}, {"decision_id": "item7"}],
    endpoints.DECISIONS_CSV: [{"from": _LATELY}],
    endpoints.EXPORT: [{"user_id": OTHER}, {"user_id": None, "decision_id": "item7"}],
    endpoints.DISCLOSURE: [{"user_id": OTHER}],
    endpoints.MESSAGES_ADD: [
        {"thread": MARKER, "messages": [{"role": "user", "content": word, "id": word}]}
        for word in ("item7", "news")
    ],
    endpoints.HOLDS_CREATE: [{"ids": None, "user_id": OTHER}],
    endpoints.RETENTION_RUN: [{"dry_run": True}],
    endpoints.DECISIONS_QUERY: [
        {"question": MARKER},
        {"verdict": "wrong"},
        {"verdict": "unresolved"},
        {"automated": "true"},
        {"min_confidence": 0.85},
    ],
    endpoints.CALIBRATION_SERIES: [{"from": "2000-01-01T00:00:00Z"}],
    endpoints.MEMORIES_QUERY: [{"thread": MARKER}],
    endpoints.HOLDS_QUERY: [{"released": "false"}],
}
"""Further requests, by what they change in the case's. A few or a steady share of records match."""
SIFTS: dict[Endpoint[Any], list[dict[str, Any]]] = {
    endpoints.BELIEFS_QUERY: [{"predicate": "employer"}],
    endpoints.DECISIONS_QUERY: [{"question": "another"}],
}
"""A filter without an index, which few records match, passes over the rest of its list."""

_ROUTES = {route.endpoint: route for route in ROUTES}
_SMALL_JOB = {"limit": 10, "max_tokens": 100}
_LAST = (endpoints.KNOWLEDGE_PUT, endpoints.KEYS_REVOKE, endpoints.KEYS_DELETE, endpoints.ERASE)
_LITTLE_WORK = {"SQLite": 500, "PostgreSQL": 100}
"""Added to both sides, so that a ratio of next to nothing is no miss."""


class Request(NamedTuple):
    route: Route
    more: dict[str, Any]
    by_admin: bool
    label: str = ""


class Cost(NamedTuple):
    work: int
    records: int


def _records(number: int) -> Iterator[tuple[Endpoint[Any], dict[str, Any]]]:
    """One more of each kind, where the requests of `tests/cases` will meet it."""
    word = f"item{number}"
    for subject, predicate in ((SUBJECT, "hobby"), (SUBJECT, "employer"), (word, "kind")):
        yield endpoints.BELIEFS_CREATE, {"subject": subject, "predicate": predicate, "value": word}
    candidate = {"subject": word, "predicate": "size", "value": number}
    yield endpoints.INTAKE_SUBMIT, {"correlation_id": word, "candidates": [candidate]}
    then = (datetime.now(UTC) - timedelta(days=number)).isoformat()
    yield endpoints.SIGNALS_RECORD, {"type": "excitement", "content": word, "occurred_at": then}
    decision = {"id": word, "question": MARKER, "choice": "a", "decided_at": then}
    decision |= {"confidence": 0.5 + number % 5 / 10, "automated": number % 2 == 0}
    outcome = {"decision_id": word, "id": f"{word}-outcome", "correct": bool(number % 4)}
    outcomes = [outcome] if number % 3 else []
    yield endpoints.DECISIONS_RECORD, {"decisions": [decision], "outcomes": outcomes}
    said = {"role": "user", "content": word, "id": word}
    yield endpoints.MESSAGES_ADD, {"messages": [said], "thread": MARKER}
    edge = {"from_subject": SUBJECT, "to_subject": f"place:{word}", "relationship_type": "visits"}
    yield endpoints.RELATIONSHIPS_CREATE, edge
    yield endpoints.REMINDERS_CREATE, {"content": word}
    known = {"subject": "hive", "predicate": word, "object_value": word}
    yield endpoints.KNOWLEDGE_PUT, known


async def _fill(admin: Tenant, size: int) -> None:
    ledger, ines = admin.ledger, admin.ledger.local(admin.name, Scope(USER, AGENT))
    for start in range(0, size, 20):
        writes = [one for number in range(start, start + 20) for one in _records(number)]
        await asyncio.gather(
            *(
                ledger.run_async(ines, _ROUTES[one].use_case, from_values(one.takes, fields))
                for one, fields in writes
            )
        )
    admin.believe(f"user:{OTHER}", "hobby", "chess")
    for kind in get_args(RetainedKind):
        admin.call("PUT", f"/v1/retention/rules/{kind}", {"days": 30})
    for number in range(size // 5):
        # Ines's own outcomes do not count for the tenant.
        outcome = {"decision_id": f"item{5 * number}", "correct": bool(number % 3)}
        admin.post("/v1/decisions", {"outcomes": [outcome]})
        admin.post("/v1/reminders/dismiss", {"user_id": USER, "content": f"item{5 * number}"})
        hold = admin.post("/v1/holds", {"subject": f"case:{number}", "reference": "case"})
        if number % 2:
            admin.call("DELETE", f"/v1/holds/{hold['id']}")


def _turn(route: Route) -> tuple[int, bool, bool]:
    """Reads come first, and what takes records away comes last."""
    is_removal = route.method == "DELETE" or bool(re.search("retract|revoke|undo", route.path))
    last = _LAST.index(route.endpoint) if route.endpoint in _LAST else -1
    return last, is_removal, route.method != "GET"


def _requests(route: Route) -> Iterator[Request]:
    """A read that Ines may make is also made with a key for the whole tenant."""
    call = calls()[str(route.endpoint)]
    needs_admin = call.tenant_wide or route.use_case.role in ("auditor", "admin")
    for more in ({}, *ALSO.get(route.endpoint, ()), *SIFTS.get(route.endpoint, ())):
        yield Request(route, more, by_admin=needs_admin)
        if route.method == "GET" and not needs_admin:
            yield Request(route, more, by_admin=True, label=", tenant's key")


def _send(world: World, request: Request) -> httpx.Response:
    route, call = request.route, calls()[str(request.route.endpoint)]
    path = re.sub(r"\{\w+\}", world.ids.get(call.id, call.id or ""), route.path)
    client, given = world.admin if request.by_admin else world.ines, call.given(world.ids)
    given = {name: value for name, value in (given | request.more).items() if value is not None}
    fields = route.endpoint.takes.__struct_fields__
    given |= {name: size for name, size in _SMALL_JOB.items() if name in fields}
    if request.by_admin and "all_users" in fields:
        given["all_users"] = True
    options = {"json": given} if route.endpoint.has_body else {"params": given}
    reply = client.send(route.method, path, **options)
    assert reply.is_success, (route.endpoint, reply.text)
    return reply


def _cost(
    world: World, request: Request, size: int, work: Callable[[bool], int]
) -> tuple[str, Cost]:
    endpoint, changes = request.route.endpoint, request.more.items()
    name = f"{endpoint}{''.join(f', {field}={value}' for field, value in changes)}{request.label}"
    before = work(counts := endpoint is not GIVES_A_COUNT)
    reply = _send(world, request)
    done = work(counts) - before
    if endpoint in GIVES_ALL:
        return f"{name}, per record in its reply", Cost(done, GIVES_ALL[endpoint](reply))
    if request.more in SIFTS.get(endpoint, ()):
        return f"{name}, per record passed over", Cost(done, size)
    if endpoint in MEETS_ALL:
        return f"{name}, per record {MEETS_ALL[endpoint]}", Cost(done, size)
    return name if counts else f"{name}, without its count", Cost(done, 1)


def measure(server_url: str | None, size: int) -> dict[str, Cost]:
    """The feed is left out, since it reads as `EVENTS` does."""
    with ExitStack() as stack:
        place = Stage(stack, server_url, seconds=0, rounds=1).place()
        work = stack.enter_context(counting_reads() if server_url else counting_steps())
        site = stack.enter_context(Site(*place, embedder="none", slow_request_seconds=600))
        world = World(admin := site.tenant())
        asyncio.run(_fill(admin, size))
        # Replaying an earlier one would also pass over all that was believed of its subject later.
        world.ids["decision"] = "latest"
        latest = {"id": "latest", "question": MARKER, "choice": "a", "confidence": 0.8}
        world.ines.post("/v1/decisions", {"decisions": [latest]})
        for projection in site.ledger.catalog.projections.values():
            if not projection.inline:
                rebuilds.catch_up(site.ledger, admin.tenant_id, projection)
        # A process reads a scope's records once, for its index or its watch for drift.
        for endpoint in (endpoints.RECALL, endpoints.KNOWLEDGE_SEARCH, endpoints.REFLEX_POLICY):
            for request in _requests(_ROUTES[endpoint]):
                _send(world, request)
        return dict(
            _cost(world, request, size, work)
            for route in sorted(ROUTES, key=_turn)
            if route.endpoint is not endpoints.EVENTS_STREAM
            for request in _requests(route)
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=1000, help="The smaller number of each kind.")
    size, report = parser.parse_args().size, Report()
    for report.database, url in databases():
        small, large = measure(url, size), measure(url, 10 * size)
        for name in large:
            few, many = (
                (cost.work + _LITTLE_WORK[report.database]) / cost.records
                for cost in (small[name], large[name])
            )
            report.at_most(name, many / few, MOST)
            report.figure(name, f"{small[name].work:,}; {large[name].work:,}")
    print(report)
    sys.exit(bool(report.missed))


if __name__ == "__main__":
    main()
