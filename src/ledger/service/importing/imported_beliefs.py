"""Belief rows. An earlier file may have had one without its end."""

from collections.abc import Iterator

from ledger.domain.beliefs import beliefs as rules
from ledger.domain.beliefs.batches import Starts
from ledger.projections.beliefs.beliefs import BELIEFS
from ledger.service.beliefs import beliefs
from ledger.service.engine.use_cases import writes
from ledger.service.engine.write import Write
from ledger.service.importing.imports import Earlier
from ledger.wire.beliefs import Assertion, Retraction

_ENDED = Retraction(reason="a later import gave it an end")


def _prepare_open(write: Write, assertion: Assertion, _starts: Starts) -> Iterator[None]:
    return beliefs.prepare_assertions(write, [assertion])


@writes("imported_beliefs.create", prepare=_prepare_open)
def create(write: Write, assertion: Assertion, starts: Starts) -> None:
    """A row must not correct an earlier row of its file. Each undated row starts later."""
    claim = beliefs.claim_of(write, assertion)
    beliefs.decide(write, claim)
    starts.add(claim)


def _prepare(
    write: Write, assertion: Assertion, earlier: Earlier, _starts: Starts
) -> Iterator[None]:
    for record in _imported_before(earlier):
        write.unit(BELIEFS).want_record(record)
    yield from beliefs.prepare_assertions(write, [assertion])


@writes("imported_beliefs.create_ended", prepare=_prepare)
def create_ended(write: Write, assertion: Assertion, earlier: Earlier, starts: Starts) -> None:
    """The open belief must go first, or it would cover this one and only be reinforced."""
    import_key, write.import_key = write.import_key, None
    for record in _imported_before(earlier):
        belief = write.unit(BELIEFS).at(record)
        if belief is None or belief.status != "active" or belief.valid_to is not None:
            continue
        # With another start, it is a longer belief that the open row only reinforced.
        own_starts = [assertion.valid_from] if assertion.valid_from else [None, belief.recorded_at]
        if belief.valid_from in own_starts:
            write.emit(rules.retract(_ENDED, belief, None, write.mint(BELIEFS)))
    write.import_key = import_key
    create.function(write, assertion, starts)


def _imported_before(earlier: Earlier) -> list[int]:
    return [one for records in earlier.records for one in records if one <= earlier.position]
