"""A proposal meets only a part of a long slot. That changes no answer, and keeps the cost flat."""

import random
from unittest.mock import patch

import pytest

from ledger.domain.beliefs.beliefs import Claim, is_void
from ledger.domain.core.inputs import from_values
from ledger.domain.intake.proposal_effects import spellings
from ledger.domain.intake.proposals import Proposal, Screened
from ledger.projections.beliefs import slots
from ledger.projections.beliefs.beliefs import ALL_ENDING_AFTER, BELIEFS, ENDING_AFTER
from ledger.projections.beliefs.timelines import key_of
from ledger.service.beliefs import beliefs, predicates
from ledger.service.engine.use_cases import writes
from ledger.service.intake import neighbours
from ledger.service.intake.proposals import Proposals
from ledger.service.memories import memories
from ledger.wire.beliefs import Assertion
from tests.service.beliefs.test_long_slots import at, every_belief, run

SLOT = {"subject": "user:ines", "predicate": "location"}


@writes("test.propose")
def _admit(write, screened):
    return Proposals(write, "small@1").admit(screened)


def propose(api, hour, agent=None, **fields):
    said = {"user_id": "ines", "agent_id": agent, "content": "news", "occurred_at": at(hour)}
    turn = run(api, memories.create, **said)
    return api.run(_admit, Screened(from_values(Proposal, SLOT | fields), [turn]))


def play(api, seed):
    chance = random.Random(seed)
    run(api, predicates.declare, "location", cardinality="many")
    for start in chance.sample(range(40), 8):
        interval = {"valid_from": at(start), "valid_to": at(start + chance.choice([0.5, 3, 20]))}
        run(api, beliefs.create, **SLOT, value=f"old {start}", **interval)
    run(api, predicates.declare, "location", cardinality="one")
    effects = []
    for _ in range(90):
        hour, towns = chance.randrange(0, 60, 2), [f"town {n}" for n in range(30)]
        fields = {
            "act": chance.choice(["add", "change", "change", "change", "correct", "end"]),
            "value": chance.choice(towns),
            "replaces": chance.choice([None, chance.choice(every_belief(api)).value]),
            "valid_from": chance.choice([None, at(hour + chance.randrange(-12, 12))]),
        }
        effects.append(propose(api, hour, chance.choice([None, None, "scout"]), **fields))
    known = every_belief(api)
    return effects, [(one.position, one.valid_from, one.valid_to, one.status) for one in known]


def all_of_the_slot(write, fact):
    unit, slot = write.unit(BELIEFS), fact.slot
    found = [one for one in unit.find(ALL_ENDING_AFTER, key_of(slot)) if not is_void(one)]
    for value in (*spellings(fact.proposal.value), *spellings(fact.proposal.replaces)):
        claim = Claim(Assertion(**SLOT, value=value), slot, fact.said_at, "one")
        found += slots.alike(unit, claim, ever=True)
    return slots.oldest_first(one for one in found if one.agent_id in (None, slot.owner.agent_id))


@pytest.mark.parametrize("seed", range(2))
def test_reading_a_part_of_a_slot_plans_as_reading_all_of_it(site, api, monkeypatch, seed):
    monkeypatch.setattr(ENDING_AFTER, "probe", ENDING_AFTER.probe._replace(most=1))
    in_part = play(api, seed)
    monkeypatch.setattr(neighbours, "of_proposal", all_of_the_slot)
    assert in_part == play(site.tenant(), seed) and len(in_part[1]) > 25


def test_an_old_turn_reads_no_more_beliefs_before_ten_times_the_values(site):
    def read(api, size):
        for start in range(0, size, 50):
            items = [{**SLOT, "value": n, "valid_from": at(n)} for n in range(start, start + 50)]
            run(api, beliefs.create_many, items=items)
        with patch.object(BELIEFS, "decode", wraps=BELIEFS.decode) as decode:
            assert propose(api, 30.5, act="change", value="Porto", valid_from=at(2)).made
        return decode.call_count

    small, large = (read(site.tenant(), size) for size in (50, 500))
    assert 0 < large <= small
