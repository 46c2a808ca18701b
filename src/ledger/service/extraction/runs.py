"""One run: ask the model about some turns, check its reply, and record all of it in one write."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from threading import Thread
from typing import NamedTuple

from ledger.domain.core.scope import NOBODY, Owner, owner_of
from ledger.domain.extraction import extraction as rules
from ledger.domain.extraction.extraction import ExtractionFailed, ExtractionFinished
from ledger.domain.extraction.extraction_prompt import Prompt
from ledger.domain.extraction.replies import facts_in
from ledger.domain.intake.proposals import Screened, TurnChecks
from ledger.projections.extraction import extraction as model
from ledger.projections.extraction.extraction import RUNS, TurnProgress
from ledger.projections.memories.memories import MEMORIES
from ledger.service.engine.callers import Caller
from ledger.service.engine.findings import Findings
from ledger.service.engine.ledger import Ledger
from ledger.service.engine.use_cases import writes
from ledger.service.engine.write import Write
from ledger.service.extraction import planning
from ledger.service.extraction.narrowing import narrowed
from ledger.service.extraction.planning import Passage
from ledger.service.intake.proposals import Proposals
from ledger.service.process import faults
from ledger.service.process.completions import Completion, ModelError, PromptRefusedError
from ledger.service.process.model import Model
from ledger.wire.errors import LedgerError
from ledger.wire.intake import IntakeStatus

_BEAT_SECONDS = 0.1


class StoppedError(Exception):
    """A run that was given up.

    The run is no longer this process's to finish, so it records nothing.
    """


class RunResult(NamedTuple):
    """What one run of the extractor did.

    `is_void`: its turns were erased, retracted or seen meanwhile, so nothing was written.
    `is_refused`: it failed because of what its prompt held.
    """

    passage: Passage
    extractor: str
    calls: int = 0
    tokens: int = 0
    screened: Sequence[Screened] = ()
    error: str | None = None
    retry_after: float = 0
    is_void: bool = False
    is_refused: bool = False
    statuses: Sequence[IntakeStatus] = ()


def run(
    ledger: Ledger, caller: Caller, asked: Model, passage: Passage, beat: Callable[[], None]
) -> RunResult:
    """`beat` is called while the model works, and may raise `StoppedError`.

    A prompt that is refused is tried again at once, with less in it. The result then has that
    shorter passage, and the turns after it are left for the next run.
    """
    assert asked.label is not None
    outcome = _attempt(ledger, caller, asked, RunResult(passage, asked.label), beat)
    while outcome.is_refused and (shorter := narrowed(outcome.passage)):
        so_far = RunResult(shorter, asked.label, outcome.calls, outcome.tokens)
        outcome = _attempt(ledger, caller, asked, so_far, beat)
    if outcome.error is None:
        return outcome
    if not outcome.is_refused:
        outcome = outcome._replace(passage=passage)  # All of its turns wait for the next try.
    return ledger.run(caller, _fail, Findings(outcome)).value


def _attempt(
    ledger: Ledger, caller: Caller, asked: Model, so_far: RunResult, beat: Callable[[], None]
) -> RunResult:
    """Record a success, or give a failure that is not yet recorded."""
    passage, label, limits = so_far.passage, so_far.extractor, ledger.settings.limits
    calls, tokens, facts = so_far.calls, so_far.tokens, []
    try:
        for messages in planning.prompts_for(ledger, caller, passage):
            calls += 1
            answer = _ask(asked, messages, ledger.settings.extractor_timeout_seconds, beat)
            tokens += answer.tokens
            facts += facts_in(answer.text, limits.batch_items)
        screen = TurnChecks(passage.said, [*passage.earlier, *passage.new], limits)
        outcome = RunResult(passage, label, calls, tokens, list(map(screen, facts)))
        return ledger.run(caller, finish, Findings(outcome)).value
    except StoppedError:
        raise
    except Exception as error:
        # Whatever went wrong uses up a try, or else the model could be paid without end.
        if not isinstance(error, LedgerError):
            faults.report(error, job="extraction")
        outcome = RunResult(passage, label, calls, tokens, error=faults.describe(error))
        if isinstance(error, ModelError):
            outcome = outcome._replace(
                tokens=tokens + error.tokens,
                retry_after=error.retry_after or 0,
                is_refused=isinstance(error, PromptRefusedError),
            )
        return outcome


def _ask(asked: Model, messages: Prompt, seconds: float, beat: Callable[[], None]) -> Completion:
    """In a thread that can be left behind, since nothing else stops a function or a slow reply."""
    answer: Future[Completion] = Future()

    def call() -> None:
        try:
            answer.set_result(asked.ask(messages))
        except Exception as error:
            answer.set_exception(error)

    deadline = time.monotonic() + seconds
    beat()
    Thread(target=call, name="ledger-extractor-call", daemon=True).start()
    while not wait([answer], _BEAT_SECONDS).done:
        beat()
        if time.monotonic() > deadline:
            raise ModelError(f"the model timed out after {seconds:g} seconds")
    return answer.result()


@writes("extraction.finish")
def finish(write: Write, found: Findings[RunResult]) -> RunResult:
    outcome = found.value
    if not (unseen := _still_unseen(write, outcome.passage)):
        return outcome._replace(is_void=True)
    # In the order in which they were said, so that a change finds what it replaces.
    # A request to forget may take its own turn, so that turn's other facts come before it.
    places = [
        (item.turns[-1].occurred_at, item.turns[-1].position, item.proposal.act == "forget")
        for item in outcome.screened
    ]
    order = sorted(range(len(places)), key=places.__getitem__)
    proposals = Proposals(write, outcome.extractor)
    effects = {index: proposals.admit(outcome.screened[index]) for index in order}
    finished = ExtractionFinished(
        id=write.mint(RUNS)(),
        owner=_owner(outcome.passage),
        extractor=outcome.extractor,
        calls=outcome.calls,
        tokens=outcome.tokens,
        turns=tuple(one.turn for one in unseen),
        effects=tuple(effects[index] for index in sorted(effects)),
    )
    write.emit([finished])
    return outcome._replace(statuses=[one.status for one in finished.effects])


@writes("extraction.fail")
def _fail(write: Write, found: Findings[RunResult]) -> RunResult:
    outcome = found.value
    if not (unseen := _still_unseen(write, outcome.passage)):
        return outcome._replace(is_void=True)
    failed = ExtractionFailed(
        id=write.mint(RUNS)(),
        owner=_owner(outcome.passage),
        extractor=outcome.extractor,
        calls=outcome.calls,
        tokens=outcome.tokens,
        error=outcome.error or "",
        retries=tuple(
            rules.set_aside(row.turn, row.tries)
            if outcome.is_refused
            else rules.retry(row.turn, row.tries, row.due_at, write.now, outcome.retry_after)
            for row in unseen
        ),
    )
    write.emit([failed])
    return outcome


def _still_unseen(write: Write, passage: Passage) -> list[TurnProgress]:
    """All of its user turns, or none if anything that the model read has gone since."""
    view = write.view()
    shown = [turn.memory.position for turn in (*passage.earlier, *passage.new)]
    said = [turn.memory.position for turn in passage.said]
    rows = [one for one in model.of_turns(view.target(model.PROJECTION), said) if one.run is None]
    is_whole = len(rows) == len(said) and len(view.rows(MEMORIES).at(shown)) == len(shown)
    return rows if is_whole else []


def _owner(passage: Passage) -> Owner:
    """A group chat's run is no one user's, so erasing one does not have the rest sent again."""
    owners = {owner_of(turn.memory) for turn in passage.said}
    return owners.pop() if len(owners) == 1 else NOBODY
