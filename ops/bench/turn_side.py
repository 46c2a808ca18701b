"""One ledger of `ops.bench.turn`, a JSON line a call. Any release runs it.

With a file of cached vectors as its argument, it takes the default model's vectors from there.
"""

import json
import sys
import time
from pathlib import Path

import ledger
from ledger.recall import embedders
from ops.bench.vector_cache import CachedEmbedder


def fill(client: ledger.Client, user: str, threads: list[tuple[str, list[dict]]]) -> None:
    for thread, messages in threads:
        client.add(messages, user_id=user, thread=thread)
    while any(one.state != "live" for one in client.audit.status().projections.values()):
        client.recall("hello", user_id=user, reinforce=False)
        time.sleep(1)


def load_model(client: ledger.Client, user: str, _given: None) -> None:
    client.add("I am new here", user_id=user)
    client.users.context(user, query="Who is new here?")
    if (embedder := client.audit.status().embedder).state != "ready":
        raise RuntimeError(embedder.reason)


def context(client: ledger.Client, user: str, query: str) -> list[str]:
    return client.users.context(user, query=query).ids


def turn(client: ledger.Client, user: str, given: tuple[str, list[dict], str]) -> list[str]:
    thread, messages, query = given
    if client.add(messages, user_id=user, thread=thread).skipped:
        raise RuntimeError("a message was not stored")
    return context(client, user, query)


def main() -> None:
    if sys.argv[1:]:
        embedders.load = lambda _settings: CachedEmbedder(Path(sys.argv[1]))
    actions = {action.__name__: action for action in (fill, load_model, context, turn)}
    with ledger.open() as client:
        for line in sys.stdin:
            user, action, given = json.loads(line)
            started = time.perf_counter()
            ids = actions[action](client, user, given)
            seconds = time.perf_counter() - started
            print(json.dumps([ids, seconds, time.process_time()]), flush=True)


if __name__ == "__main__":
    main()
