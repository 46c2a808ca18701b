"""Extract, when asked, from the stored turns that no run has seen."""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from queue import SimpleQueue
from threading import Event
from typing import NamedTuple

from ledger.domain.extraction import extraction_prompt as prompt
from ledger.domain.extraction.extraction import LONGEST_PAUSE_SECONDS, TRIES
from ledger.domain.search.context import estimate_tokens
from ledger.projections.extraction import extraction as model
from ledger.projections.memories.memories import MEMORIES
from ledger.service.engine.callers import Caller
from ledger.service.engine.ledger import Ledger
from ledger.service.extraction import planning, workers
from ledger.service.extraction.planning import Passage
from ledger.service.extraction.runs import RunResult, StoppedError
from ledger.service.process.extractor import ConversationId
from ledger.wire.memories import Memory

_LOOK_AGAIN_SECONDS = 0.25


class Estimate(NamedTuple):
    """What extracting a backlog would cost.

    `tokens` leaves out the beliefs that the model is shown, and its replies.
    """

    turns: int
    calls: int
    tokens: int


def unseen(ledger: Ledger, caller: Caller) -> dict[ConversationId, int]:
    with ledger.view(caller) as view:
        counts = model.unseen(view.target(model.PROJECTION))
    return {ConversationId(view.head.name, key): count for key, count in counts.items()}


def estimate(ledger: Ledger, caller: Caller, conversations: list[ConversationId]) -> Estimate:
    turns = calls = tokens = 0
    for conversation in conversations:
        after = 0
        while True:
            with ledger.view(caller) as view:
                passage = planning.next_passage(view, conversation.key, after, asked=True)
            if passage is None:
                break
            after, turns = _last(passage), turns + len(passage.said)
            for messages in prompt.prompts(passage.new, passage.earlier, [], [], passage.room, {}):
                calls += 1
                tokens += sum(estimate_tokens(message["content"]) for message in messages)
    return Estimate(turns, calls, tokens)


def extract(ledger: Ledger, conversations: list[ConversationId]) -> Iterator[RunResult]:
    """Gives each run as it ends. One that fails is passed over, and is there for the next time."""
    stopping = Event()
    ended: SimpleQueue[RunResult | None] = SimpleQueue()

    def work(history: list[ConversationId]) -> None:
        try:
            for conversation in history:
                for outcome in _runs(ledger, conversation, stopping):
                    ended.put(outcome)
        finally:
            ended.put(None)

    threads = ThreadPoolExecutor(ledger.settings.extractor_calls, "ledger-extractor")
    try:
        started = [threads.submit(work, one) for one in _histories(ledger, conversations)]
        for _ in started:
            yield from iter(ended.get, None)
        for one in started:
            one.result()
    finally:
        stopping.set()
        threads.shutdown(wait=False, cancel_futures=True)


def _histories(ledger: Ledger, conversations: list[ConversationId]) -> list[list[ConversationId]]:
    """Each user's, oldest first: a change or an end must come after the fact that it is about."""
    starts: dict[ConversationId, Memory] = {}
    for one in conversations:
        with ledger.view(ledger.local(one.tenant)) as view:
            rows = model.following(view.target(model.PROJECTION), one.key, 0, 1, asked=True)
            for turn in view.rows(MEMORIES).at([row.turn for row in rows]):
                starts[one] = turn
    histories: dict[str | None, list[ConversationId]] = {}
    for one in sorted(starts, key=lambda one: starts[one].occurred_at):
        histories.setdefault(starts[one].user_id, []).append(one)
    return list(histories.values())


def _runs(ledger: Ledger, conversation: ConversationId, stopping: Event) -> Iterator[RunResult]:
    after, tries = 0, 0
    while not stopping.is_set():
        try:
            outcome = workers.run(ledger, conversation, after, asked=True)
        except StoppedError:
            time.sleep(_LOOK_AGAIN_SECONDS)
            continue
        if outcome is None:
            return
        tries += 1
        if outcome.retry_after and tries < TRIES:
            stopping.wait(min(outcome.retry_after, LONGEST_PAUSE_SECONDS))
        elif not outcome.is_void:
            after, tries = _last(outcome.passage), 0
            yield outcome


def _last(passage: Passage) -> int:
    return max(turn.memory.position for turn in passage.said)
