"""A user asks an agent to forget something, and no later prompt has it."""

import asyncio

import pytest
from agents import Agent, GuardrailFunctionOutput, InputGuardrail, RunContextWrapper

from ledger.openai_agents import LedgerMemory
from tests.client.test_adapter_replies import with_openai_agents, with_pydantic_ai


@pytest.mark.parametrize("talk", [with_openai_agents, with_pydantic_ai])
def test_the_request_to_forget_does_not_bring_the_words_back(embedded, talk):
    maya = embedded.scoped(user_scope="maya")
    said = [
        {"role": "user", "content": "I have epilepsy"},
        {"role": "assistant", "content": "Noted: you have epilepsy."},
    ]
    turn = maya.add(said, thread="earlier").items[0]
    calls = ("search_memory", {"query": "epilepsy"}), ("forget", {"memory_id": turn.id})
    talk(maya, "Forget that I have epilepsy", *calls)
    assert "epilepsy" not in str(maya.memories.list() + maya.assertions.list())
    assert "epilepsy" not in talk(maya, "What do you know of my health?")


@pytest.mark.parametrize("is_blocked", [False, True])
def test_a_popped_or_blocked_turn_leaves_what_was_said_elsewhere(embedded, is_blocked):
    maya, words = embedded.scoped(user_scope="maya"), "I keep bees in Boston"
    said = [{"role": "user", "content": words}, {"role": "assistant", "content": "Bees in Boston!"}]
    earlier = maya.add(said, thread="earlier").items
    memory = LedgerMemory(embedded, user_id="maya", strict=True)
    session = memory.session("later")

    async def check(_context, _agent, _given):
        """Facts are drawn from the turn before the verdict."""
        turns = maya.messages("later")
        sources = [earlier[0].id, turns[0].id]
        maya.assertions.create("user:maya", "hobby", "bees", derived_from=sources)
        maya.assertions.create("user:maya", "role", "keeper", derived_from=sources[1:])
        return GuardrailFunctionOutput(None, tripwire_triggered=True)

    async def take_back():
        await session.get_items()
        await session.add_items(said[:1])
        if is_blocked:
            await InputGuardrail(check).run(Agent("Helper"), said[:1], RunContextWrapper(None))
        else:
            await check(None, None, None)
            await session.pop_item()

    asyncio.run(take_back())
    assert {turn.id for turn in maya.memories.list()} == {turn.id for turn in earlier}
    [fact] = maya.assertions.query("user:maya")
    assert (fact.value, fact.doubted) == ("bees", False)
