"""Reads that wait together."""

import asyncio

from ledger.domain.core.scope import Scope
from ledger.service.beliefs import beliefs
from ledger.service.engine.use_cases import reads
from ledger.wire.beliefs import BeliefQuery
from ledger.wire.common import Past
from ledger.wire.errors import LedgerError


def test_reads_that_share_a_statement_get_what_each_would_get_alone(site):
    calls = []
    for tenant in (site.tenant(), site.tenant()):
        sources = []
        for number in range(12):
            user = ("ines", "odo")[number % 2]
            claim = (f's{number % 3} 100% "é"', "p", f"{tenant.name} {number}")
            belief = tenant.believe(*claim, user_id=user, derived_from=sources)
            sources = [belief["id"]]
            for scope in (Scope(), Scope("ines"), Scope("odo", "scout")):
                caller = site.ledger.local(tenant.name, scope)
                calls.append((caller, beliefs.get, belief["id"], Past()))
                for past in (None, number, 13):
                    query = BeliefQuery(subject=claim[0], as_of_position=past, limit=1 + number % 4)
                    calls.append((caller, beliefs.query, query))

    def alone(call):
        try:
            return site.ledger.run(*call)
        except LedgerError as error:
            return error

    async def together():
        waiting = (site.ledger.run_async(*call) for call in calls)
        return await asyncio.gather(*waiting, return_exceptions=True)

    answers = asyncio.run(together())
    assert list(map(repr, answers)) == [repr(alone(call)) for call in calls]
    assert {getattr(answer, "status", 200) for answer in answers} == {200, 404, 422}


def test_a_slow_read_holds_up_neither_earlier_nor_later_ones(api):
    async def race():
        loop, finish = asyncio.get_running_loop(), asyncio.Event()

        @reads()
        def slow(_view):
            asyncio.run_coroutine_threadsafe(finish.wait(), loop).result()

        def start(*call):
            return asyncio.ensure_future(api.ledger.run_async(api.caller, *call))

        earlier, held, later = (
            start(beliefs.query, BeliefQuery()),
            start(slow),
            start(beliefs.query, BeliefQuery()),
        )
        try:
            await asyncio.wait_for(asyncio.gather(earlier, later), 60)
            return held.done()
        finally:
            finish.set()
            await held

    assert asyncio.run(race()) is False
