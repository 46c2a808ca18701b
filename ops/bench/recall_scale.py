"""Recall time with 100,000 memories in one scope against 1,000, and the server's peak memory.

    python -m ops.bench.recall_scale [FILE] [--database sqlite|postgres] [--embed]

A memory is two sentences from the conversations, and the queries are their questions. To save a
long wait, its vector is the sum of its sentences' vectors; with --embed the server makes them all.
"""

import random
import re
import sys
from functools import cache, partial
from pathlib import Path
from statistics import median

import psycopg

from ledger.domain.core.inputs import from_values
from ledger.domain.core.scope import Scope
from ledger.projections.search import embeddings, neighbours
from ledger.recall import embedders
from ledger.recall.arrays import unit
from ledger.recall.quantisation import to_bytes
from ledger.recall.stored_vectors import to_point
from ledger.service.capabilities import CAPABILITIES
from ledger.service.engine.ledger import Ledger
from ledger.service.memories import memories
from ledger.settings import Settings
from ledger.wire.memories import MemoryBatch
from ops.bench import locomo
from ops.bench.recall_client import DATABASES, parser_for, serving
from ops.bench.stage import family, megabytes
from ops.installation import Installation

MOST_RATIO, MOST_MEGABYTES = 8, 1000
_SENTENCES, _QUERIES, _TURNS_IN_THREAD = 1500, 150, 20
_INDEX = "embedding_points_by_point"


def fill(turns: list[dict], sizes: dict[str, int], seed: bool, installation: Installation) -> None:
    chance, url = random.Random(1), installation.database_url
    split = (one for turn in turns for one in re.split(r"(?<=[.!?]) ", turn["content"]))
    sentences = chance.sample(sorted({one for one in split if one.count(" ") > 4}), _SENTENCES)
    with Ledger(Settings(home=installation.home, database_url=url), CAPABILITIES) as ledger:
        embed, model = embedders.load(ledger.settings), embedders.name_of(ledger.settings)
        vector_of = cache(lambda text: embedders.vectors_of(embed, [text])[0])
        with ledger.database.read() as connection:
            indexed = seed and neighbours.available(connection)
        if indexed:  # Building the index at the end is much quicker than keeping it up.
            with psycopg.connect(url) as direct:
                [definition] = direct.execute(
                    f"SELECT pg_get_indexdef('{_INDEX}'::regclass)"
                ).fetchone()
                direct.execute(f"DROP INDEX {_INDEX}")
        for user, size in sizes.items():
            caller = ledger.local("default", Scope(user))
            for start in range(0, size, 1000):
                numbers = range(start, min(start + 1000, size))
                # The last has its true vector, since the server checks that one.
                parts = [chance.sample(sentences, 1 if n == size - 1 else 2) for n in numbers]
                items = [
                    turns[n % len(turns)]
                    | {"content": " ".join(own), "thread": f"t{n // _TURNS_IN_THREAD}"}
                    for n, own in zip(numbers, parts, strict=True)
                ]
                batch = from_values(MemoryBatch, {"items": items})
                made = ledger.run(caller, memories.create_many, batch).value.items
                if seed:
                    vectors = (unit(sum(map(vector_of, own))) for own in parts)
                    rows = [
                        embeddings.Embedding(one, to_bytes(v), to_point(v) if indexed else None)
                        for one, v in zip(made, vectors, strict=True)
                    ]
                    with ledger.database.write() as connection:
                        tenant_id = caller.credential.tenant_id
                        embeddings.store(connection, ledger.catalog, tenant_id, model, rows)
        if indexed:
            with psycopg.connect(url, options="-c maintenance_work_mem=500MB") as direct:
                direct.execute(definition)


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("file", nargs="?", type=Path, default=locomo.DEFAULT_FILE)
    parser.add_argument("--memories", type=int, default=100_000)
    parser.add_argument("--embed", action="store_true")
    options = parser.parse_args()
    conversations, missed = locomo.read(options.file), False
    turns = [turn for one in conversations for turn in one.turns]
    questions = [asked.text for one in conversations for asked in one.questions]
    sizes = {"small": 1000, "large": options.memories}
    for database in options.database or DATABASES:
        with serving(database, fill=partial(fill, turns, sizes, not options.embed)) as client:
            client.wait_for_embeddings()
            client.warm_up("small")
            client.recall("large", questions[0])
            first, seconds = client.seconds, {user: [] for user in sizes}
            for query in random.Random(1).sample(questions, _QUERIES):
                for user in sizes:
                    client.recall(user, query)
                    seconds[user].append(client.seconds)
            peak = sum(map(megabytes, family(client.server.process.pid)))
        small, large = (1000 * median(seconds[user]) for user in sizes)
        print(
            f"{database}: median {small:.1f} ms with 1,000 and {large:.1f} ms with "
            f"{options.memories:,}: {large / small:.1f} times; first recall {first:.1f} s; "
            f"peak {peak:.0f} MB",
            flush=True,
        )
        missed |= large > MOST_RATIO * small or peak > MOST_MEGABYTES
    sys.exit(missed)


if __name__ == "__main__":
    main()
