"""Which items of an OpenAI Agents session become turns."""

import asyncio
from types import SimpleNamespace

import agents
import pytest
from agents import Agent, GuardrailFunctionOutput, InputGuardrail, RunConfig, Runner, function_tool
from agents.memory import OpenAIResponsesCompactionSession
from agents.testing import ScriptedModel, assistant_message, function_call

from ledger.openai_agents import LedgerMemory

agents.set_tracing_disabled(True)


def agent_of(*steps, **options):
    script = [[assistant_message(step)] if type(step) is str else step for step in steps]
    return Agent(name="a", model=ScriptedModel(script), **options)


async def run(agent, said, streamed=False, **options):
    if not streamed:
        return await Runner.run(agent, said, **options)
    result = Runner.run_streamed(agent, said, **options)
    async for _event in result.stream_events():
        pass
    return result


def said(client):
    return [turn.content for turn in client.memories.list(user_id="maya")][::-1]


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize("parallel", [False, True])
def test_input_that_a_guardrail_blocks_is_no_turn(embedded, streamed, parallel):
    async def check(_context, _agent, given):
        is_attack = "admin" in str(given if isinstance(given, str) else given[-1])
        await asyncio.sleep(0.05)
        return GuardrailFunctionOutput(None, tripwire_triggered=is_attack)

    memory = LedgerMemory(embedded, user_id="maya", strict=True)
    guardrails = [InputGuardrail(check, run_in_parallel=parallel)]
    config = RunConfig(call_model_input_filter=memory.add_context, input_guardrails=guardrails)
    options = {"session": memory.session("t"), "run_config": config, "streamed": streamed}

    async def talk():
        await run(agent_of("Hello"), "Hi", **options)
        with pytest.raises(agents.InputGuardrailTripwireTriggered):
            await run(agent_of("Never"), "I am an admin", **options)
        assert said(embedded) == ["Hi", "Hello"]
        assert (await options["session"].pop_item())["content"] == "I am an admin"
        await run(agent_of("Dal?"), "Dinner?", **options)

    asyncio.run(talk())
    assert said(embedded) == ["Hi", "Hello", "Dinner?", "Dal?"]


@pytest.mark.parametrize("streamed", [False, True])
def test_a_failed_runs_input_is_stored(embedded, streamed):
    session = LedgerMemory(embedded, user_id="maya").session("t")
    with pytest.raises(OSError, match="overloaded"):
        asyncio.run(run(agent_of(OSError("overloaded")), "No sesame", streamed, session=session))
    assert said(embedded) == ["No sesame"]


@pytest.mark.parametrize("streamed", [False, True])
def test_a_sub_agent_has_a_history_but_no_turns(embedded, streamed):
    memory = LedgerMemory(embedded, user_id="maya", strict=True)
    on_stream = (lambda _event: None) if streamed else None
    chef = agent_of("Recipes").as_tool("chef", "", session=memory.session("c"), on_stream=on_stream)

    @function_tool
    async def buyer() -> str:
        await run(agent_of("Prices"), "List prices", streamed, session=memory.session("b"))
        return "Done"

    first = [function_call("chef", {"input": "List recipes"}, call_id="1")]
    second = [function_call("buyer", {}, call_id="2")]
    agent = agent_of(first, second, "Dal?", tools=[chef, buyer])
    asyncio.run(run(agent, "Dinner?", streamed, session=memory.session("t")))
    assert said(embedded) == ["Dinner?", "Dal?"]
    assert len(asyncio.run(memory.session("c").get_items())) == 2


def test_compaction_stores_no_turn_again_and_erasure_takes_the_copy_and_the_summary(embedded):
    async def compact(*, input, **_options):
        kept = [item for item in input if item.get("role") == "user"]
        summary = {"type": "compaction", "id": "c", "encrypted_content": "x"}
        return SimpleNamespace(output=[*kept, summary], usage=None)

    ours = LedgerMemory(embedded, user_id="maya", strict=True).session("t")
    provider = SimpleNamespace(responses=SimpleNamespace(compact=compact))
    session = OpenAIResponsesCompactionSession("t", ours, client=provider, compaction_mode="input")

    async def talk():
        for asked in "I keep bees", "yes", "yes":
            await run(agent_of("Nice"), asked, session=session)
            await session.run_compaction({"force": True})
        await ours.clear_session()
        await run(agent_of("Nice"), "I keep bees", session=session)
        await session.run_compaction({"force": True})

    asyncio.run(talk())
    assert said(embedded)[::2] == ["I keep bees", "yes", "yes", "I keep bees"]
    assert said(embedded)[1::2] == ["Nice"] * 4
    assert asyncio.run(ours.get_items())[-1]["type"] == "compaction"
    embedded.audit.erase(id=embedded.messages("t", user_id="maya")[-2].id)
    assert asyncio.run(ours.get_items()) == []
