"""What must hold after the faults. Each finding starts with a word for its kind."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

from ops.faults.cluster import HTTP, Cluster
from ops.faults.writers import MARK, Attempt


def read_log(cluster: Cluster, tenant: str) -> list[dict[str, Any]]:
    lines: list[dict[str, Any]] = []
    while page := _get(cluster, tenant, "events", limit=1000, after=_last(lines))["items"]:
        lines += page
    return lines


def of_log(lines: Sequence[dict[str, Any]], attempts: Sequence[Attempt]) -> Iterator[str]:
    for earlier, line in pairwise([{"position": 0, "recorded_at": ""}, *lines]):
        if line["position"] != earlier["position"] + 1:
            yield f"gap: before position {line['position']}"
        if line["recorded_at"] < earlier["recorded_at"]:
            yield f"time: goes back at position {line['position']}"
    found: dict[str, list[int]] = defaultdict(list)
    for line in lines:
        if line["type"] == "belief.reinforced":
            yield f"twice: position {line['position']} repeats an assertion"
        for mark in set(re.findall(MARK, line["body"] or "")):
            found[mark].append(line["position"])
    for attempt in attempts:
        yield from _of_attempt(attempt, [found.pop(mark, []) for mark in attempt.marks])
    yield from (f"stray: {mark} was never sent to this tenant" for mark in found)


def of_ledger(cluster: Cluster, tenant: str) -> Iterator[str]:
    for command in (["verify"], ["rebuild", "--check"]):
        code, output = cluster.run(*command, "--tenant", tenant)
        if code != 0:
            yield f"{command[0]}: {output[-500:]}"
    for name, status in _get(cluster, tenant, "status")["projections"].items():
        if status["state"] == "failed":
            yield f"stopped: {name}: {status['error']}"


def of_server_output(cluster: Cluster) -> Iterator[str]:
    for server in cluster.servers:
        output = server.log.read_text()
        if re.search(MARK, output) or any(key in output for key in cluster.keys.values()):
            yield "leak: a server's output has stored text or a key"


def _of_attempt(attempt: Attempt, places: list[list[int]]) -> Iterator[str]:
    name, there = attempt.marks[0], sum(map(bool, places))
    if any(len(positions) > 1 for positions in places):
        yield f"twice: {name}"
    elif 0 < there < len(places):
        yield f"partial: {name} has {there} of {len(places)} records"
    elif attempt.fate == "written" and not there:
        yield f"lost: {name} was acknowledged at position {attempt.position}"
    elif attempt.fate == "erased" and there:
        yield f"kept: {name} was erased"
    elif there and attempt.position and not 0 <= attempt.position - places[-1][0] <= 1:
        # A command may end with one more event, which supersedes.
        yield f"moved: {name} was acknowledged at {attempt.position}, and is at {places[-1][0]}"


def _last(lines: Sequence[dict[str, Any]]) -> int:
    return lines[-1]["position"] if lines else 0


def _get(cluster: Cluster, tenant: str, path: str, **query: int) -> Any:
    headers = {"Authorization": f"Bearer {cluster.keys[tenant]}"}
    reply = HTTP.get(f"{cluster.servers[0].url}/v1/{path}", params=query, headers=headers)
    return reply.raise_for_status().json()
