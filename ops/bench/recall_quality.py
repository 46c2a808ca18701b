"""Recall at 10 on LoCoMo, BEAM and RealMem, through the HTTP API with default settings.

    python -m ops.bench.recall_quality [--set NAME] [--database sqlite|postgres] [--vectors FILE]

Each turn is a memory, and each conversation a user. Every recall reinforces, as by default. In
RealMem, the query is the user's next message, and only the sessions before it are stored yet. Its
score is the share of the needed sessions among the first ten that 100 hits reach.

`--vectors` runs in this process, and keeps the vectors for the next run. It exits 1 if a target is
missed. `ops.bench.recall_weights` gives figures for unseen conversations, and for other methods.
"""

import argparse
import sys
from collections import defaultdict
from pathlib import Path
from statistics import fmean, median

from ops.bench import beam, locomo, realmem
from ops.bench.recall_client import DATABASES, Client, InProcess, in_process, parser_for, serving

TARGETS = {
    ("LoCoMo", "threads"): 83,
    ("LoCoMo", "no threads"): 73,
    ("BEAM", "threads"): 66,
    ("RealMem", "threads"): 66,
}

Recaller = Client | InProcess


def store(client: Recaller, user: str, turns: list[dict[str, str]], way: str) -> dict[str, int]:
    """Gives the place of each turn, by id."""
    kept = [{k: v for k, v in turn.items() if k != "thread" or way == "threads"} for turn in turns]
    return {memory_id: place for place, memory_id in enumerate(client.remember(user, kept))}


def measure(client: Recaller, conversations: list[locomo.Conversation], way: str) -> float:
    users = {one.name: f"{one.name}-{way.replace(' ', '-')}" for one in conversations}
    places = {one.name: store(client, users[one.name], one.turns, way) for one in conversations}
    client.wait_for_embeddings()
    by_category, seconds, leads = defaultdict(list), [], []
    for name, _turns, questions in conversations:
        for asked in questions:
            found = [places[name][one] for one in client.recall(users[name], asked.text)]
            by_category[asked.category].append(asked.recall(found))
            seconds.append(client.seconds)
            leads += [] if (lead := asked.newer_leads(found)) is None else [lead]
    mean = fmean(one for scores in by_category.values() for one in scores)
    parts = ", ".join(f"{c} {fmean(s):.1f}" for c, s in sorted(by_category.items()))
    print(f"  {way}: {mean:.1f} ({parts}); median {1000 * median(seconds):.1f} ms", flush=True)
    if leads:
        print(f"  the newer value comes first for {sum(leads)} of {len(leads)}")
    return mean


def measure_messages(client: Recaller, histories: list[realmem.History]) -> float:
    scores, seconds = [], []
    for user, sessions, messages in histories:
        session_of, stored = {}, 0
        for message in sorted(messages, key=lambda message: message.session):
            for number in range(stored, message.session):
                session_of |= dict.fromkeys(client.remember(user, sessions[number]), number)
            stored = message.session
            client.wait_for_embeddings()
            found = client.recall(user, message.text, realmem.HITS)
            scores.append(message.recall(session_of[memory_id] for memory_id in found))
            seconds.append(client.seconds)
    print(f"  by session: {fmean(scores):.1f}; median {1000 * median(seconds):.1f} ms", flush=True)
    return fmean(scores)


def misses_a_target(client: Recaller, where: str, options: argparse.Namespace) -> bool:
    missed = False
    for (name, way), target in TARGETS.items():
        if options.set and name not in options.set:
            continue
        print(f"{name} on {where}")
        if name == "RealMem":
            score = measure_messages(client, realmem.read(options.realmem))
        elif name == "BEAM":
            score = measure(client, beam.read(options.beam), way)
        else:
            score = measure(client, locomo.read(options.locomo, captions=options.captions), way)
        missed |= score < target
    return missed


def main() -> None:
    parser = parser_for(__doc__)
    for name, data in ("locomo", locomo), ("beam", beam), ("realmem", realmem):
        parser.add_argument(f"--{name}", type=Path, default=data.DEFAULT_FILE)
    parser.add_argument("--set", choices=dict(list(TARGETS)), action="append", help="default: all")
    parser.add_argument("--captions", action="store_true", help="add photo captions to the turns")
    embeddings = parser.add_mutually_exclusive_group()
    embeddings.add_argument("--no-embeddings", action="store_true", help="has no target")
    embeddings.add_argument("--vectors", type=Path, help="a file that keeps them between runs")
    options = parser.parse_args()
    if options.vectors:
        with in_process(options.vectors) as client:
            sys.exit(misses_a_target(client, "sqlite, in process", options))
    missed, env = False, {"LEDGER_EMBEDDER": "none"} if options.no_embeddings else {}
    for database in options.database or DATABASES:
        with serving(database, env) as client:
            missed |= misses_a_target(client, database, options)
    sys.exit(missed and not options.no_embeddings)


if __name__ == "__main__":
    main()
