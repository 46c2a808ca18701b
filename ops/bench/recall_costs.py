"""What search costs beside much history, as ratios of CPU time within one run, on SQLite.

    python -m ops.bench.recall_costs [public] [knowledge] [disk] [first --release FOLDER]

FOLDER is the `src` of a checkout of release 1.0.0. Vectors come from a table of words, so that no
model's time hides a difference. Exits 1 if a target is missed.
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from statistics import median
from typing import Any

from ledger.domain.core.inputs import from_values
from ledger.domain.core.scope import Scope
from ledger.service.capabilities import CAPABILITIES
from ledger.service.engine.ledger import DEFAULT_TENANT, Ledger
from ledger.service.engine.use_cases import UseCase
from ledger.service.knowledge import bootstrap, knowledge_search
from ledger.service.memories import memories
from ledger.service.search import context, embeddings, recall
from ledger.settings import Settings
from ops.bench import first_recall
from ops.bench.first_recall import WORDS, embed, text

Row = tuple[str, float, float]
"""What was measured, its value, and the most that it may be."""

SIZES = (1000, 10_000)
_TURNS, _RECALLS = 22, 1000
_FILE_BYTES = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"


def _open(stack: ExitStack) -> Ledger:
    home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
    return stack.enter_context(Ledger(Settings(home=home, embedder=embed), CAPABILITIES))


def _run(ledger: Ledger, user_id: str | None, use_case: UseCase, **fields: object) -> Any:
    caller = ledger.local(DEFAULT_TENANT, Scope(user_id))
    return ledger.run(caller, use_case, from_values(use_case.takes[-1], fields)).value


def _fill(ledger: Ledger, user_id: str | None, use_case: UseCase, items: list[dict]) -> None:
    for start in range(0, len(items), 500):
        _run(ledger, user_id, use_case, items=items[start : start + 500])
    embeddings.catch_up(ledger, ledger.local(DEFAULT_TENANT).credential.tenant_id)


def _notes(count: int, **fields: str) -> list[dict]:
    chance = random.Random(count)
    return [{"content": text(chance), **fields} for _ in range(count)]


def _growth(ledgers: list[Ledger], call: Callable[[Ledger, int], object]) -> float:
    """The first turn builds what the process shares, and is left out."""

    def seconds(ledger: Ledger, turn: int) -> float:
        start = time.process_time()
        assert call(ledger, turn)
        return time.process_time() - start

    turns = [[seconds(ledger, turn) for ledger in ledgers] for turn in range(_TURNS)]
    small, large = (median(times) for times in zip(*turns[1:], strict=True))
    print(f"{1000 * small:.1f} ms and {1000 * large:.1f} ms", file=sys.stderr)
    return large / small


def _query(turn: int) -> str:
    return " ".join(WORDS[turn : turn + 3])


def public() -> Iterator[Row]:
    with ExitStack() as stack:
        ledgers = [_open(stack) for _ in SIZES]
        for ledger, size in zip(ledgers, SIZES, strict=True):
            own = [one for user in range(_TURNS) for one in _notes(10, user_id=f"u{user}")]
            _fill(ledger, None, memories.create_many, _notes(size, visibility="public") + own)
        first = _growth(
            ledgers, lambda one, n: _run(one, f"u{n}", recall.recall, query=_query(n)).items
        )
        yield "A user's first recall, beside 10,000 against 1,000 public memories", first, 2
        small = _growth(
            ledgers, lambda one, n: _run(one, f"u{n}", context.build, max_tokens=300).ids
        )
        yield "A context of 300 tokens, beside them", small, 2


def knowledge() -> Iterator[Row]:
    with ExitStack() as stack:
        ledgers, chance = [_open(stack) for _ in SIZES], random.Random(1)
        for ledger, size in zip(ledgers, SIZES, strict=True):
            objects = [
                {"subject": f"topic:{number}", "predicate": "note", "object_value": text(chance)}
                for number in range(size)
            ]
            _fill(ledger, "ines", bootstrap.seed, objects)
        search = knowledge_search.search
        growth = _growth(ledgers, lambda one, n: _run(one, "ines", search, query=_query(n)).items)
        yield "A search of 10,000 against 1,000 knowledge objects", growth, 2


def disk() -> Iterator[Row]:
    with ExitStack() as stack:
        ledger, chance = _open(stack), random.Random(1)
        _fill(ledger, "ines", memories.create_many, _notes(1000))

        def size_bytes() -> int:
            with ledger.database.read() as connection:
                return connection.execute(_FILE_BYTES)[0][0]

        before = size_bytes()
        for _ in range(_RECALLS):
            assert len(_run(ledger, "ines", recall.recall, query=text(chance, 4)).items) == 10
        yield "Bytes on disk for each recall", (size_bytes() - before) / _RECALLS, 1500


def first(release: Path, count: int) -> Iterator[Row]:
    """Each release fills a store and recalls once. Then three new processes each recall."""

    def run(source: Path | None, home: str, fill: int) -> float:
        command = [sys.executable, "-P", first_recall.__file__, home, str(fill)]
        env = os.environ | {"PYTHONPATH": str(source or "")}
        return float(subprocess.run(command, env=env, check=True, stdout=subprocess.PIPE).stdout)

    times = []
    for source in (release, None):
        with tempfile.TemporaryDirectory() as home:
            run(source, home, count)
            times.append(median(run(source, home, 0) for _ in range(3)))
    print(f"{times[0]:.2f} s and {times[1]:.2f} s", file=sys.stderr)
    yield (
        f"A process's first recall of {count:,} memories, against 1.0.0",
        times[1] / times[0],
        0.25,
    )


def main() -> None:
    parts = {part.__name__: part for part in (public, knowledge, disk)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--release", type=Path)
    parser.add_argument("--memories", type=int, default=100_000)
    options = parser.parse_args()
    if options.release:
        parts["first"] = lambda: first(options.release, options.memories)
    if unknown := set(options.parts) - parts.keys():
        parser.error(f"{unknown.pop()} is not a part, or it needs --release")
    missed = False
    print("| Work | Measured | At most |\n|---|---|---|")
    for name in options.parts:
        for work, value, most in parts[name]():
            print(f"| {work} | {value:,.2f} | {most:,} |", flush=True)
            missed |= value > most
    sys.exit(missed)


if __name__ == "__main__":
    main()
