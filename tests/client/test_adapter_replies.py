"""Each adapter stores a reply with what its model was given."""

import asyncio

import agents
import httpx
import pydantic_ai
import pytest
from agents.testing import ScriptedModel, assistant_message, function_call
from pydantic_ai.models.function import FunctionModel

import ledger
from ledger import openai_agents
from ledger import pydantic_ai as pydantic_adapter
from ledger.client import outbox
from ledger.client.user_memory import UserMemory

agents.set_tracing_disabled(True)


def with_openai_agents(client, said, *calls, streamed=False):
    """Makes the tool calls, and then replies. Gives the last request as text."""
    memory = openai_agents.LedgerMemory(client, max_tokens=200)
    steps = [[function_call(tool, given, call_id=tool)] for tool, given in calls]
    model = ScriptedModel([*steps, [assistant_message("A leek soup")]])
    model.model = "cook-1"
    agent = agents.Agent("a", tools=memory.tools, model=model)
    config = agents.RunConfig(call_model_input_filter=memory.add_context)
    options = {"session": memory.session("t"), "run_config": config}

    async def run():
        if streamed:
            async for _event in agents.Runner.run_streamed(agent, said, **options).stream_events():
                pass
        else:
            await agents.Runner.run(agent, said, **options)

    asyncio.run(run())
    return f"{model.last_call.system_instructions} {model.last_call.input}"


def with_openai_agents_streamed(*given):
    return with_openai_agents(*given, streamed=True)


def with_pydantic_ai(client, said, *calls):
    steps, requests = (pydantic_ai.ToolCallPart(*call) for call in calls), []

    def model(messages, info):
        requests.append(f"{info.instructions} {messages}")
        return pydantic_ai.ModelResponse([next(steps, pydantic_ai.TextPart("A leek soup"))])

    memory = pydantic_adapter.LedgerMemory(client, max_tokens=200)
    agent = pydantic_ai.Agent(FunctionModel(model, model_name="cook-1"), capabilities=[memory])
    asyncio.run(agent.run(said, conversation_id="t"))
    return requests[-1]


@pytest.fixture(params=[with_openai_agents, with_openai_agents_streamed, with_pydantic_ai])
def talk(request):
    return request.param


def cited(client, reply):
    return {cited.id for cited in client.memories.replay(reply.id).evidence}


def test_a_reply_cites_its_context_and_its_tools_results(embedded, talk):
    maya = embedded.scoped(user_scope="maya")
    fact = maya.assertions.create("user:maya", "allergy", "peanuts")
    too_long = maya.memories.create(f"Walrus{'s' * 900} walrus")
    calls = ("search_memory", {"query": "walrus"}), ("remember", {"text": "Likes leeks"})
    talk(maya, "Dinner?", *calls)
    [note] = [memory for memory in maya.memories.list() if memory.content == "Likes leeks"]
    assert note.metadata == {"made_in_thread": "t"}
    asked, reply = maya.messages("t")
    assert cited(maya, reply) - {asked.id} == {fact.id, too_long.id, note.id}
    assert reply.model == "cook-1" and note.position <= reply.seen_position < reply.position


def test_a_reply_that_waited_cites_what_was_seen_then(api, talk, tmp_path, monkeypatch):
    monkeypatch.setenv("LEDGER_HOME", str(tmp_path))
    monkeypatch.setattr(outbox, "FIRST_PAUSE_SECONDS", 3600)
    is_busy = False

    class Way(httpx.HTTPTransport):
        def handle_request(self, request):
            if is_busy and request.method != "GET":
                return httpx.Response(503)
            reply = super().handle_request(request)
            return httpx.Response(reply.status_code, headers=reply.headers, content=reply.read())

    with Way() as way:
        options = {"transport": httpx.MockTransport(way.handle_request), "user_scope": "maya"}
        with ledger.Client(api.url, api.key, retry={"max_retries": 0}, **options) as maya:
            fact = maya.assertions.create("user:maya", "allergy", "peanuts")
            is_busy = True
            talk(maya, "Dinner?")
            assert maya.messages("t") == []
            is_busy = False
            maya.assertions.create("user:maya", "plan", "gold")
            asyncio.run(UserMemory(maya, None, 200, 60, True).flush())
            reply = maya.messages("t")[-1]
            assert cited(maya, reply) == {fact.id}
            assert (reply.model, reply.seen_position) == ("cook-1", fact.position)


def test_the_step_after_a_forget_lacks_the_fact(embedded, talk):
    maya = embedded.scoped(user_scope="maya")
    fact = maya.assertions.create("user:maya", "allergy", "peanuts")
    told = talk(maya, "Drop that", ("forget", {"memory_id": fact.id}))
    assert "Forgotten." in told and "peanuts" not in told


def test_a_chat_that_goes_on_after_a_forget_lacks_the_words(embedded, talk):
    maya = embedded.scoped(user_scope="maya")
    talk(maya, "I keep axolotls", ("remember", {"text": "Keeps axolotls"}))
    assert "axolotls" in talk(maya, "Pets?", ("search_memory", {"query": "axolotls"}))
    talk(maya, "Drop that", ("forget", {"memory_id": maya.messages("t")[0].id}))
    told = talk(maya, "What next?")
    assert "Drop that" in told and "axolotls" not in told
