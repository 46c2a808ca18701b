"""Fits the scorer's weights to LoCoMo and BEAM together, and tries them on what was left out.

    python -m ops.bench.recall_weights [--vectors FILE] [--each]

Each conversation is scored by the product's scorer, with weights fitted to the others. LoCoMo's are
used three ways: in threads, without them, and with every other session in a thread. The last puts
both columns of weights on one scale. `--each` also fits without each feature in turn.

The two weights that count only for a message are chosen on RealMem, from a grid. Each of its users
is scored with the pair that is best for the others.
"""

import argparse
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import product
from pathlib import Path
from statistics import fmean
from typing import NamedTuple
from unittest.mock import patch

import numpy as np

from ledger.domain.core.events import Entry
from ledger.domain.core.inputs import from_values
from ledger.domain.core.scope import NOBODY
from ledger.domain.memories import memories, memory_events
from ledger.recall import embedders, evidence, question, scorer
from ledger.recall.focus import readings_of
from ledger.recall.index import Index
from ledger.recall.keywords import Keywords
from ledger.recall.likeness import Meaning
from ledger.recall.texts import further_texts
from ledger.settings import Settings
from ledger.wire.memories import NewMemory
from ledger.wire.time import Time
from ops.bench import beam, locomo, realmem
from ops.bench.vector_cache import CachedEmbedder

# How much a question counts in the fit. BEAM has a sixth as many as LoCoMo.
SHARES = {
    ("LoCoMo", "threads"): 1,
    ("LoCoMo", "no threads"): 0.25,
    ("LoCoMo", "mixed"): 0.25,
    ("BEAM", "threads"): 4,
}
ALONE, DIALOGUE, BOTH = (0,), (1,), (0, 1)
PARAMETERS = [
    ("keywords", ALONE),
    ("meaning", ALONE),
    *((name, BOTH) for name in ("coverage", "speaker", "date", "tells_when", "assistant")),
    *(
        (name, DIALOGUE)
        for name in (
            *("meaning", "dialogue", "nearby_keywords", "question_meaning", "thread_keywords"),
            *("thread_meaning", "turn", "asks", "first_person", "names"),
        )
    ),
]
"""Each is a feature, and the columns of `scorer.WEIGHTS` that it fills."""
# No question in the data repeats a turn, so this one cannot be fitted.
FIXED = {"same_words": (12.0, 12.0)}
MESSAGE_GRID = {"thread_off_topic": (0, -4, -8, -12, -16), "thread_age": (0, -0.3, -0.6)}

_NOW = Time.from_micros(1_800_000_000 * 10**6)
_FOLDS = 7
_RIDGE = 3
_STEPS = (0.1, 0.2, 0.3, 0.5, 0.7, 1, 1, 1, 1)


class Case(NamedTuple):
    """One question. `values` has a row for each turn, and a column for each parameter."""

    kind: tuple[str, str]
    fold: int
    asked: locomo.Question
    read: question.Question
    found: evidence.MatchFeatures
    values: np.ndarray
    baselines: dict[str, list[int]]


def embedder(file: str) -> Callable[[str], np.ndarray]:
    """It keeps its vectors in the file, for the next run."""
    embed = CachedEmbedder(Path(file))
    return cache(lambda text: embedders.vectors_of(embed, [text])[0])


def index_of(turns: list[dict[str, str]], way: str, vector_of: Callable) -> Index:
    defaults, records = memories.Defaults(0.5, 0.3, {}), []
    threads = list(dict.fromkeys(turn["thread"] for turn in turns))
    kept = {"threads": threads, "no threads": [], "mixed": threads[::2]}[way]
    for position, turn in enumerate(turns, 1):
        thread = turn["thread"] if turn["thread"] in kept else None
        new = from_values(NewMemory, turn | {"thread": thread})
        event = memories.record(new, NOBODY, defaults, _NOW, str)
        records.append(memory_events.evolve(None, Entry(position, position, _NOW, event)))
    index = Index()
    index.update(records)
    index.vectors.put(np.arange(1, len(index)), np.array([vector_of(r.content) for r in records]))
    pieces = {one.position: [*map(vector_of, further_texts(one))] for one in records}
    index.vectors.put_pieces({row: np.array(own) for row, own in pieces.items() if own})
    return index


def cases_of(sets: dict[str, list[locomo.Conversation]], vector_of: Callable) -> Iterator[Case]:
    for name, way in SHARES:
        for fold, (_, turns, questions) in enumerate(sets[name]):
            index = index_of(turns, way, vector_of)
            alive, starts = index["alive"], index.vectors.of(np.arange(1, len(index)))
            for asked in questions:
                read = question.read(asked.text, index, alive, _NOW)
                readings = np.array([*map(vector_of, readings_of(read.topic))])
                found = evidence.gather(index, alive, read, Meaning(readings, index.vectors), 1000)
                values = [
                    found.features[feature] * np.isin(found.features["dialogue"], columns)
                    for feature, columns in PARAMETERS
                ]
                alone = {
                    "BM25 alone": Keywords(index, alive, asked.text).scores[1:],
                    "cosine alone": np.vecdot(starts, vector_of(asked.text)),
                }
                baselines = {key: np.argsort(-own).tolist() for key, own in alone.items()}
                found, values = found._replace(vectors=starts), np.array(values, np.float32).T
                yield Case((name, way), fold % _FOLDS, asked, read, found, values, baselines)


def fit(cases: list[Case], used: np.ndarray, start: np.ndarray | None = None) -> np.ndarray:
    """Newton's method on the likelihood of the evidence under a softmax over the turns."""
    wanted = sum(SHARES[c.kind] * c.values[list(c.asked.evidence)].mean(axis=0) for c in cases)
    weights = np.zeros(len(wanted)) if start is None else start * used
    for step in _STEPS if start is None else _STEPS[-3:]:
        slope, curve = wanted - _RIDGE * weights, _RIDGE * np.eye(len(weights))
        for case in cases:
            totals = case.values @ weights.astype(np.float32)
            chances = np.exp(totals - totals.max())
            weighted = case.values * (chances / chances.sum())[:, None]
            expected = weighted.sum(axis=0)
            slope -= SHARES[case.kind] * expected
            curve += SHARES[case.kind] * (weighted.T @ case.values - np.outer(expected, expected))
        weights[used] += step * np.linalg.solve(curve[np.ix_(used, used)], slope[used])
    return weights


def table_of(weights: np.ndarray) -> dict[str, tuple[float, ...]]:
    table = {name: [0.0, 0.0] for name, _ in PARAMETERS}
    for (name, columns), weight in zip(PARAMETERS, weights, strict=True):
        for column in columns:
            table[name][column] = round(float(weight), 2)
    of_messages = {name: scorer.WEIGHTS[name] for name in MESSAGE_GRID}
    return FIXED | of_messages | {name: tuple(pair) for name, pair in table.items()}


def left_out(cases: list[Case], used: np.ndarray, start: np.ndarray) -> list[list[int]]:
    """For each case, its turns as they rank under weights that never saw its conversation."""
    folds, least = range(_FOLDS), Settings().recall_min_similarity
    tables = [table_of(fit([c for c in cases if c.fold != one], used, start)) for one in folds]
    ranked = []
    for case in cases:
        with patch.object(scorer, "WEIGHTS", tables[case.fold]):
            ranked.append((scorer.rank(case.found, case.read, least).rows - 1).tolist())
    return ranked


def report(title: str, cases: list[Case], ranked: list[list[int]]) -> None:
    pairs, parts = list(zip(cases, ranked, strict=True)), []
    for kind in SHARES:
        mean = fmean(case.asked.recall(found[:10]) for case, found in pairs if case.kind == kind)
        parts.append(f"{', '.join(kind)} {mean:.1f}")
    leads = [one for case, found in pairs if (one := case.asked.newer_leads(found)) is not None]
    print(f"{title}: {'; '.join(parts)}; newer first {sum(leads)} of {len(leads)}", flush=True)


def scores_of_messages(history: realmem.History, vector_of: Callable) -> dict[object, list[float]]:
    """For each pair of weights in the grid, and for two other methods, each message's score."""
    sessions, least = history.sessions, Settings().recall_min_similarity
    index = index_of([turn for turns in sessions for turn in turns], "threads", vector_of)
    session_of = np.repeat(np.arange(-1, len(sessions)), [1, *map(len, sessions)])
    scores = defaultdict(list)
    for message in history.messages:
        earlier = index["alive"] & (session_of < message.session)
        read, turns = question.read(message.text, index, earlier, _NOW), np.flatnonzero(earlier)
        meaning = Meaning(np.array([*map(vector_of, readings_of(read.topic))]), index.vectors)
        found = evidence.gather(index, earlier, read, meaning, 2 * realmem.HITS)
        for pair in product(*MESSAGE_GRID.values()):
            tried = {name: (own, own) for name, own in zip(MESSAGE_GRID, pair, strict=True)}
            with patch.dict(scorer.WEIGHTS, tried):
                rows = scorer.rank(found, read, least).rows[: realmem.HITS]
            scores[pair].append(message.recall(session_of[rows]))
        words = Keywords(index, earlier, message.text).of_threads(turns, session_of[turns])
        scores["BM25 over whole sessions"].append(message.recall(np.argsort(-words)))
        cosines = np.vecdot(index.vectors.of(turns), vector_of(message.text))
        scores["cosine alone"].append(message.recall(session_of[turns[np.argsort(-cosines)]]))
    return scores


def report_messages(histories: list[realmem.History], vector_of: Callable) -> None:
    users = [scores_of_messages(history, vector_of) for history in histories]

    def mean(method: object, among: list[dict[object, list[float]]]) -> float:
        return fmean(score for user in among for score in user[method])

    for method in users[0]:
        print(f"RealMem, {method}: {mean(method, users):.1f}")
    unseen = []
    for user in users:
        others = [other for other in users if other is not user]
        best = max(product(*MESSAGE_GRID.values()), key=partial(mean, among=others))
        unseen += user[best]
    print(f"RealMem, left out: {fmean(unseen):.1f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--vectors", default=":memory:", help="a file that keeps them between runs")
    parser.add_argument("--each", action="store_true", help="also fit without each feature")
    options = parser.parse_args()
    sets = {"LoCoMo": locomo.read(locomo.DEFAULT_FILE), "BEAM": beam.read(beam.DEFAULT_FILE)}
    vector_of = embedder(options.vectors)
    report_messages(realmem.read(realmem.DEFAULT_FILE), vector_of)
    cases, every = list(cases_of(sets, vector_of)), np.ones(len(PARAMETERS), bool)
    weights = fit(cases, every)
    for name, pair in table_of(weights).items():
        print(f'    "{name}": {pair},')
    for name in cases[0].baselines:
        report(name, cases, [case.baselines[name] for case in cases])
    report("left out", cases, left_out(cases, every, weights))
    for name in dict(PARAMETERS) if options.each else ():
        used = np.array([feature != name for feature, _ in PARAMETERS])
        report(f"without {name}", cases, left_out(cases, used, fit(cases, used)))


if __name__ == "__main__":
    main()
