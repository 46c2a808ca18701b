"""What the adapters send, through each framework's own client to a mock of the provider."""

import asyncio
import json
from itertools import pairwise
from os.path import commonprefix
from statistics import mean

import agents
import httpx2
import pydantic_ai
import pytest
from agents.testing import ScriptedModel, assistant_message, function_call
from pydantic_ai.models.anthropic import AnthropicModel
from pydantic_ai.providers.anthropic import AnthropicProvider

import ledger
from ledger import openai_agents
from ledger import pydantic_ai as pydantic_adapter

agents.set_tracing_disabled(True)

QUESTIONS = [f"How is hive {turn} of my hives?\n" for turn in range(50)]
QUESTIONS[0] += "My password is hunter22"


@pytest.fixture
def maya():
    with ledger.open(":memory:", embedder=None, jobs=False) as client:
        maya = client.scoped(user_scope="maya")
        maya.assertions.create("user:maya", "allergy", "peanuts")
        maya.add("My hives stand by the orchard", thread="earlier")
        yield maya


def uses_a_tool(turn):
    return turn % 10 == 1


def check(client, requests, history):
    """A request is its instructions and then its blocks."""
    texts = []
    for instructions, *blocks in requests:
        [relevant] = [block for block in blocks if "From memory" in json.dumps(block)]
        assert "peanuts" in str(instructions) and "orchard" not in str(instructions)
        assert "orchard" in str(relevant)
        assert "How is" not in str(relevant) and "looks well" not in str(relevant)
        assert "How is" not in str(blocks[blocks.index(relevant) :])
        blocks.remove(relevant)
        texts.append("".join(map(json.dumps, [instructions, *blocks])))
    repeated = mean(len(commonprefix(pair)) / len(pair[0]) for pair in pairwise(texts))  # noqa: RUF071
    print(f"repeated: {repeated:.1%} over {len(texts)} requests")
    assert repeated >= 0.9
    turns = client.messages("t")
    assert len(turns) == 2 * len(QUESTIONS) and "From memory" not in f"{turns} {history}"


def test_an_openai_agents_request_repeats_the_one_before(maya):
    memory = openai_agents.LedgerMemory(maya, strict=True)
    config, requests = agents.RunConfig(call_model_input_filter=memory.add_context), []

    async def chat():
        for turn, question in enumerate(QUESTIONS):
            search = [function_call("search_memory", {"query": "zebra"}, call_id=f"c{turn}")]
            reply = [assistant_message(f"Hive {turn} looks well.", item_id=f"m{turn}")]
            model = ScriptedModel([search, reply] if uses_a_tool(turn) else [reply])
            agent = agents.Agent("a", instructions="Be brief.", tools=memory.tools, model=model)
            session = memory.session("t")
            result = await agents.Runner.run(agent, question, session=session, run_config=config)
            requests.extend([call.system_instructions, *call.input] for call in model.calls)
        return result.to_input_list(), await session.get_items()

    check(maya, requests, asyncio.run(chat()))


def test_nothing_is_added_to_a_history_that_the_provider_keeps(maya):
    memory = openai_agents.LedgerMemory(maya, strict=True)
    search = function_call("search_memory", {"query": "zebra"}, call_id="c")
    model = ScriptedModel([[search], [assistant_message("Well")]])
    agent = agents.Agent("a", tools=memory.tools, model=model)
    config = agents.RunConfig(call_model_input_filter=memory.add_context)
    asyncio.run(agents.Runner.run(agent, "My hives?", conversation_id="c", run_config=config))
    for call in model.calls:
        assert len(call.input) == 1 and "orchard" in call.system_instructions


def test_a_pydantic_ai_request_repeats_the_one_before_up_to_its_breakpoint(maya):
    requests, script = [], []

    def provider(request):
        body = json.loads(request.content)
        assert {message["role"] for message in body["messages"]} <= {"user", "assistant"}
        *_, marked, relevant = body["messages"][-1]["content"]
        assert marked.pop("cache_control") and "From memory" in relevant["text"]
        blocks = [block for message in body["messages"] for block in message["content"]]
        requests.append([body["system"], *blocks])
        usage = {"input_tokens": 1, "output_tokens": 1}
        reply = {"id": "m", "type": "message", "role": "assistant", "model": body["model"]}
        return httpx2.Response(200, json=reply | {"content": [script.pop()], "usage": usage})

    async def chat():
        async with httpx2.AsyncClient(transport=httpx2.MockTransport(provider)) as http:
            mock = AnthropicProvider(api_key="k", base_url="http://mock.test", http_client=http)
            agent = pydantic_ai.Agent(
                AnthropicModel("claude-mock", provider=mock),
                instructions="Be brief.",
                model_settings={"anthropic_cache_messages": True, "max_tokens": 100},
                capabilities=[pydantic_adapter.LedgerMemory(maya, strict=True)],
            )
            history = []
            for turn, question in enumerate(QUESTIONS):
                script.append({"type": "text", "text": f"Hive {turn} looks well."})
                if uses_a_tool(turn):
                    search = {"name": "search_memory", "input": {"query": "zebra"}}
                    script.append({"type": "tool_use", "id": f"c{turn}", **search})
                result = await agent.run(question, message_history=history, conversation_id="t")
                history = result.all_messages()
        return result.all_messages_json()

    check(maya, requests, asyncio.run(chat()))
