"""A slot with a long history is read in part. That changes no answer, and keeps the cost flat."""

import random
from datetime import UTC, datetime, timedelta

import pytest

from ledger.domain.beliefs.beliefs import chain_of
from ledger.domain.core.inputs import from_values
from ledger.projections.beliefs import slots
from ledger.projections.beliefs.beliefs import BELIEFS, ENDING_AFTER
from ledger.service.beliefs import beliefs, predicates
from ledger.service.core import log
from ledger.service.engine.use_cases import writes
from ledger.service.intake import intake, neighbours
from ledger.store.models.unit_of_work import Lookup
from ledger.wire.beliefs import Assertion, Retraction
from ledger.wire.common import PagedPast
from ledger.wire.errors import LedgerError
from tests.support.site import Site
from tests.support.steps import counting_steps

VERSIONS = "SELECT state FROM beliefs WHERE tenant_id = {tenant}"
SLOT = {"subject": "ines", "predicate": "location"}


def at(hours):
    return (datetime(2000, 1, 1, tzinfo=UTC) + timedelta(hours=hours)).isoformat()


def run(api, use_case, *names, **fields):
    [endpoint] = use_case.endpoints
    return api.run(use_case, *names, from_values(endpoint.takes, fields))


def every_belief(api):
    with api.ledger.view(api.caller) as view:
        return view.rows(BELIEFS).all()[::-1]


def play(api, seed):
    """Intervals of all lengths, which overlap where the predicate had many values."""
    chance, answers = random.Random(seed), []

    def claim():
        start = chance.randrange(3000)
        end = {"valid_to": at(start + chance.choice([0.001, 1, 3, 40, 900]))}
        value = chance.choice([str.lower, str.upper])(f"town {chance.randrange(12)}")
        return {**SLOT, "value": value, "valid_from": at(start), **chance.choice([{}, {}, end])}

    def step(turn):
        agent, kind = chance.choice([{}, {}, {"agent_id": "scout"}]), chance.randrange(10)
        if turn in (0, 5):
            run(api, predicates.declare, "location", cardinality="one" if turn else "many")
        if turn < 8 or kind < 3:
            run(api, beliefs.create_many, items=[claim() | agent for _ in range(3)])
        elif kind < 7:
            candidates = [claim() | {"shared": chance.random() < 0.5} for _ in range(3)]
            judged = run(
                api, intake.submit, agent_id="scout", correlation_id="c", candidates=candidates
            )
            answers.append([(one.status, one.reason, one.existing_value) for one in judged.items])
            for item in (one for one in judged.items if one.status == "conflict"):
                run(api, intake.resolve, item.id, action=chance.choice(["replace", "correct"]))
        elif kind < 9:
            target = chance.choice(every_belief(api)).id
            run(api, beliefs.retract, target, restore_previous=kind == 8)
        else:
            target = chance.choice(every_belief(api)).id
            run(api, beliefs.supersede, target, value="elsewhere", correction=True)

    for turn in range(45):
        try:
            step(turn)
        except LedgerError as error:
            answers.append(str(error).rpartition("_")[0])
    return answers, [
        (one.position, one.agent_id, one.value, one.valid_from, one.valid_to, one.status)
        for one in every_belief(api)
    ]


@pytest.mark.parametrize("seed", range(2))
def test_reading_a_part_of_a_slot_decides_as_reading_all_of_it(site, api, monkeypatch, seed):
    monkeypatch.setattr(ENDING_AFTER, "probe", ENDING_AFTER.probe._replace(most=2))
    in_part = play(api, seed)
    whole = Lookup(BELIEFS, "subject", "subject", "slot_key", at_least="valid_to", most=10**6)
    monkeypatch.setattr(slots, "ENDING_AFTER", whole)

    def all_of_the_slot(write, claim, _agent_id):
        return write.unit(BELIEFS).find(whole, slots.key_of(claim.slot))

    monkeypatch.setattr(neighbours, "of_candidate", all_of_the_slot)
    assert in_part == play(site.tenant(), seed) and len(in_part[1]) > 40


def test_a_history_is_that_of_the_whole_chain_at_any_position_and_after_an_erasure(api):
    play(api, seed=2)
    chance = random.Random(0)
    for erased in [None, *chance.sample([one for one in every_belief(api) if one.supersedes], 2)]:
        if erased:
            api.post("/v1/erasures", {"id": erased.id})
        with api.ledger.view(api.caller) as today:
            for view in (today, today.at_position(today.position // 2)):
                known = view.rows(BELIEFS).all()
                # A correction overwrites `superseded_by`, so earlier versions count too.
                states = api.sql(f"{VERSIONS} AND since <= {view.position}")
                versions = [BELIEFS.decode(state) for (state,) in states]
                for belief in chance.sample(known, 12):
                    records = list({one.position for one in chain_of(belief, versions)})
                    expected = log.history_of(view, records, None, 1000).items
                    page = beliefs.history.function(view, belief.id, PagedPast(limit=3))
                    rest = PagedPast(limit=1000, cursor=page.next_cursor)
                    more = (
                        page.next_cursor and beliefs.history.function(view, belief.id, rest).items
                    )
                    assert page.items + (more or []) == expected


def test_a_value_that_is_voided_in_the_same_transaction_ends_nothing(api):
    run(
        api,
        beliefs.create_many,
        items=[{**SLOT, "value": n, "valid_from": at(n)} for n in range(40)],
    )
    first = every_belief(api)[0]

    @writes("test.retract_and_backfill")
    def both(write):
        beliefs.retract.function(write, first.id, Retraction())
        return beliefs.create.function(
            write, from_values(Assertion, SLOT | {"value": "x", "valid_from": at(-5)})
        )

    assert api.run(both).valid_to == first.valid_to


def test_ten_times_the_values_take_no_more_steps(tmp_path):
    def costs(api, size):
        for start in range(0, size, 50):
            hours = range(start, start + 50)
            items = [{**SLOT, "value": n, "valid_from": at(n)} for n in hours]
            run(api, beliefs.create_many, items=items)
        oldest, candidate = every_belief(api)[0].id, {**SLOT, "value": "new"}
        older = [{**SLOT, "value": f"v{n}", "valid_from": at(n + 0.5)} for n in range(-5, 5)]
        for work in (
            lambda: run(api, beliefs.history, oldest, limit=10),
            lambda: run(
                api, intake.submit, agent_id="a", correlation_id="c", candidates=[candidate]
            ),
            lambda: run(api, beliefs.create_many, items=older),
        ):
            before = steps()
            work()
            yield steps() - before

    with counting_steps() as steps, Site(tmp_path, None) as site:
        small, large = (list(costs(site.tenant(), size)) for size in (100, 1000))
    for less, more in zip(small, large, strict=True):
        assert more <= 1.2 * less + 500, (small, large)
