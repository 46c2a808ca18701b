"""A log to measure on: of every 1,000 events, 800 assert, 100 signal, and 100 decide or resolve."""

import asyncio
import random

from ledger.service.beliefs import beliefs
from ledger.service.capabilities import CAPABILITIES as CAPABILITIES  # For `stage.py`.
from ledger.service.decisions import decisions
from ledger.service.engine.ledger import DEFAULT_TENANT, Ledger
from ledger.service.people import signals
from ledger.wire.beliefs import Assertion, AssertionBatch
from ledger.wire.decisions import DecisionBatch, NewDecision, NewOutcome
from ledger.wire.signals import NewSignal

SUBJECTS_PER_THOUSAND = 80


def fill(ledger: Ledger, events: int) -> None:
    """The subjects are `item:0` and up, with ten beliefs each."""
    asyncio.run(_fill(ledger, events // 1000))


async def _fill(ledger: Ledger, thousands: int) -> None:
    caller, chance = ledger.local(DEFAULT_TENANT), random.Random(1)
    for turn in range(thousands):
        claims = [
            Assertion(
                subject=f"item:{n // 10}", predicate=f"note{n % 10}", value=f"seen at stall {n}"
            )
            for n in range(800 * turn, 800 * (turn + 1))
        ]
        made = [
            NewDecision(id=f"d{n}", question=f"q{n % 10}", choice=1, confidence=chance.random())
            for n in range(25 * turn, 25 * (turn + 1))
        ]
        outcomes = [
            NewOutcome(
                id=f"o{one.id}", decision_id=one.id, correct=chance.random() < one.confidence
            )
            for one in made
        ]
        felt = [NewSignal(user_id=f"u{n}", type="concern", content="late") for n in range(100)]
        await asyncio.gather(
            ledger.run_async(caller, beliefs.create_many, AssertionBatch(claims)),
            ledger.run_async(
                caller, decisions.record, DecisionBatch(decisions=made, outcomes=outcomes)
            ),
            *(ledger.run_async(caller, signals.record, one) for one in felt),
        )
