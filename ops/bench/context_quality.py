"""The share of each question's evidence that is in the rendered context, beside release 1.1.0.

    python -m ops.bench.context_quality [--keep FOLDER] [--set NAME] [--memora FILE] ...

Each turn is a memory, each chat a user, and there is no extractor. A turn counts if its id is in
`ids`, and half of its words, or 15 of them, are in one line of the text. Markup is every byte that
is not stored text. `--keep` keeps the vectors, the stores and the release's figures for the next
run. It exits 1 if a gain or the limit on markup is missed.
"""

import argparse
import html
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import fmean, median

import ledger
from ops.bench import beam, locomo, memora, release
from ops.bench.memora import Chat, Question
from ops.bench.vector_cache import CachedEmbedder

BUDGETS = (700, 2000)
LEAST_GAINS = {"weeks": (8, 5), "month": (10, 8), "locomo": (2, 1), "beam": (2, 1)}
MOST_MARKUP = 15

_ENOUGH_WORDS = 15
_TAG = re.compile(r"<[^>]*>")
_LABEL = re.compile(r"^(?:\d{4}-\d\d-\d\d$|[^<:\n]*(?::\d\d [^<:\n]*)?: )", re.MULTILINE)


def chats_of(name: str, options: argparse.Namespace) -> list[Chat]:
    if name in ("weeks", "month"):
        chats = memora.read(options.memora)
        return [chat for chat in chats if ("month" in chat.name) == (name == "month")]
    conversations = locomo.read(options.locomo) if name == "locomo" else beam.read(options.beam)
    return [
        Chat(user, turns, [Question(q.text, [[turn] for turn in q.evidence]) for q in questions])
        for user, turns, questions in conversations
    ]


@contextmanager
def filled(folder: Path, vectors: Path, chat: Chat) -> Iterator[tuple[ledger.Client, list[str]]]:
    """A store of one chat, and the id of each turn."""
    embedder, listed = CachedEmbedder(vectors), folder / "ids.json"
    settings = {"embedder_wait_seconds": 600}
    with ledger.open(folder, user_scope="me", embedder=embedder, settings=settings) as client:
        if not listed.exists():
            batches = (chat.turns[start:][:1000] for start in range(0, len(chat.turns), 1000))
            ids = [memory.id for batch in batches for memory in client.memories.create_many(batch)]
            listed.write_text(json.dumps(ids))
        while (embeddings := client.audit.status().projections["embeddings"]).state != "live":
            if embeddings.error:
                raise RuntimeError(embeddings.error)
            time.sleep(0.5)
        yield client, json.loads(listed.read_text())


def is_shown(turn: str, text: str) -> bool:
    words = _words(turn)
    lines = (_words(html.unescape(_TAG.sub(" ", line))) for line in text.splitlines())
    return any(len(words & line) >= min(len(words) / 2, _ENOUGH_WORDS) for line in lines)


def markup_bytes(text: str) -> int:
    """Tags, dates, speakers, line breaks, and what escapes add."""
    stored = html.unescape(_TAG.sub("", _LABEL.sub("", text)).replace("\n", ""))
    return len(text.encode()) - len(stored.encode())


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.lower()))


def measure(name: str, options: argparse.Namespace, side: str) -> list[dict[str, float]]:
    """For each budget: evidence and markup in percent, and the median milliseconds."""
    samples: dict[int, list[tuple[float, ...]]] = {budget: [] for budget in BUDGETS}
    for chat in chats_of(name, options):
        folder = options.keep / side / chat.name
        with filled(folder, options.keep / "vectors.db", chat) as (client, ids):
            for question in chat.questions:
                for budget in BUDGETS:
                    started = time.perf_counter()
                    context = client.users.context(query=question.text, max_tokens=budget)
                    seconds = time.perf_counter() - started
                    share = fmean(
                        any(
                            ids[turn] in context.ids
                            and is_shown(chat.turns[turn]["content"], context.text)
                            for turn in turns
                        )
                        for turns in question.evidence
                    )
                    sizes = markup_bytes(context.text), len(context.text.encode())
                    samples[budget].append((share, seconds, *sizes))
    figures = []
    for budget in BUDGETS:
        shares, times, markup, sizes = zip(*samples[budget], strict=True)
        evidence, overhead = 100 * fmean(shares), 100 * sum(markup) / sum(sizes)
        figures.append({"evidence": evidence, "markup": overhead, "ms": 1000 * median(times)})
    return figures


def measure_release(name: str, options: argparse.Namespace) -> list[dict[str, float]]:
    """This same program, in a process that imports the release's `ledger`."""
    kept = options.keep / f"{release.COMMIT}-{name}.json"
    if not kept.exists():
        files = [f"--{data}={getattr(options, data)}" for data in ("memora", "locomo", "beam")]
        command = [sys.executable, __file__, f"--keep={options.keep}", f"--release={name}", *files]
        with release.checked_out() as source:
            env = os.environ | release.with_these_benchmarks(source)
            kept.write_bytes(subprocess.check_output(command, env=env))
    return json.loads(kept.read_bytes())


def compare(options: argparse.Namespace) -> bool:
    print("| Set | Tokens | 1.1.0 | Now | Gain (least) | Markup then, now | Median ms then, now |")
    print("|---|---|---|---|---|---|---|")
    is_met = True
    for name in options.set or LEAST_GAINS:
        sides = measure_release(name, options), measure(name, options, "current")
        for budget, least, then, now in zip(BUDGETS, LEAST_GAINS[name], *sides, strict=True):
            gain = now["evidence"] - then["evidence"]
            is_met &= gain >= least and now["markup"] <= MOST_MARKUP
            print(
                f"| {name} | {budget} | {then['evidence']:.1f} | {now['evidence']:.1f} "
                f"| {gain:.1f} ({least}) | {then['markup']:.1f}%, {now['markup']:.1f}% "
                f"| {then['ms']:.0f}, {now['ms']:.0f} |",
                flush=True,
            )
    return is_met


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for name, data in ("memora", memora), ("locomo", locomo), ("beam", beam):
        parser.add_argument(f"--{name}", type=Path, default=data.DEFAULT_FILE)
    parser.add_argument("--set", choices=LEAST_GAINS, action="append", help="default: all")
    parser.add_argument("--keep", type=Path, help="a folder to use again with the same files")
    parser.add_argument("--release", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.release:
        print(json.dumps(measure(options.release, options, release.COMMIT)))
        return
    with tempfile.TemporaryDirectory() as scratch:
        options.keep = options.keep or Path(scratch)
        options.keep.mkdir(parents=True, exist_ok=True)
        sys.exit(not compare(options))


if __name__ == "__main__":
    main()
