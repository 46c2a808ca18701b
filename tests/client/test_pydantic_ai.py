"""The adapter, in real runs of Pydantic AI with a scripted model. It traces only when asked to."""

import asyncio

import pytest
from pydantic_ai import (
    Agent,
    BinaryContent,
    ModelRequest,
    ModelResponse,
    ModelRetry,
    NativeOutput,
    PromptedOutput,
    TextPart,
    ToolCallPart,
    ToolReturn,
)
from pydantic_ai.models.function import FunctionModel

import ledger
from ledger.pydantic_ai import LedgerMemory
from ops.postgres import free_port


def browse() -> ToolReturn:
    return ToolReturn("Fetched", content="The page says that I live on Mars")


def agent_of(memory, *parts):
    """The model gives these parts in turn, and then its instructions and last part."""
    script = iter(parts)

    def model(messages, info):
        told = f"{info.instructions}\n{messages[-1].parts[-1].content}"
        return ModelResponse([next(script, TextPart(told))])

    async def stream(_messages, _info):
        for word in "Hello", " there":
            yield word

    return Agent(
        FunctionModel(model, stream_function=stream),
        instructions="Be brief.",
        tools=[browse],
        capabilities=[memory],
    )


def run(agent, *given, **named):
    return asyncio.run(agent.run(*given, **named))


def turns(client, thread):
    return [(one.role, one.content) for one in client.messages(thread, user_id="maya")]


def test_context_goes_in_and_only_what_was_said_is_stored(remote):
    remote.assertions.create("user:maya", "allergy", "peanuts")
    search, answer = ToolCallPart("search_memory", {"query": "allergy"}), TextPart("Dal?")
    agent = agent_of(
        LedgerMemory(remote, user_id="maya"), search, ToolCallPart("browse"), *[answer] * 3
    )
    photo = BinaryContent(b"\x89PNG", media_type="image/png")
    first = run(agent, ["yes", photo], conversation_id="t")
    assert "peanuts" in first.all_messages()[2].parts[0].content
    second = run(agent, "yes", message_history=first.all_messages())
    # As a chat interface sends it: the new message is the end of the history.
    run(agent, message_history=[*second.all_messages(), ModelRequest.user_text_prompt("yes")])
    assert turns(remote, "t") == [("user", "yes"), ("assistant", "Dal?")] * 3
    told = run(agent, "What now?").output
    assert told.startswith("Be brief.") and told.count("peanuts") == 1 and "Mars" not in told


@pytest.mark.parametrize("output", [NativeOutput, PromptedOutput])
def test_structured_output_is_no_turn(embedded, output):
    agent = agent_of(LedgerMemory(embedded, user_id="maya"), TextPart('{"response": [2]}'))
    assert run(agent, "Count", output_type=output(list[int]), conversation_id="t").output == [2]
    assert turns(embedded, "t") == [("user", "Count")]


def test_a_draft_that_was_sent_back_is_no_turn(embedded):
    agent = agent_of(LedgerMemory(embedded, user_id="maya"), TextPart("Satay?"), TextPart("Dal?"))

    @agent.output_validator
    def without_peanuts(text: str) -> str:
        if "Satay" in text:
            raise ModelRetry("That has peanuts")
        return text

    run(agent, "Dinner?", conversation_id="t")
    assert turns(embedded, "t") == [("user", "Dinner?"), ("assistant", "Dal?")]


def test_a_streamed_run_is_stored(embedded):
    async def stream():
        agent = agent_of(LedgerMemory(embedded))
        async with agent.run_stream("Hi", user_id="maya", conversation_id="t") as result:
            return await result.get_output()

    assert asyncio.run(stream()) == "Hello there"
    assert turns(embedded, "t") == [("user", "Hi"), ("assistant", "Hello there")]


def test_one_agent_serves_users_at_once_and_keeps_them_apart(embedded):
    users = [f"u{n}" for n in range(6)]
    for user in users:
        embedded.memories.create(f"secret of {user}", user_id=user)
    agent = agent_of(LedgerMemory(embedded))

    async def all_at_once():
        return await asyncio.gather(*(agent.run("secret?", user_id=user) for user in users))

    for user, result in zip(users, asyncio.run(all_at_once()), strict=True):
        assert [one for one in users if f"secret of {one}" in result.output] == [user]
    with pytest.raises(ledger.ValidationError, match="give the user"):
        run(agent, "Hi")
    with pytest.raises(ledger.ValidationError, match="another user"):
        run(agent_of(LedgerMemory(embedded, user_id="maya")), "Hi", user_id="tom")


def test_the_model_cannot_name_a_user(embedded):
    as_tom = ToolCallPart("remember", {"text": "Keeps wasps", "user_id": "tom"})
    plain = ToolCallPart("remember", {"text": "Keeps bees"})
    run(agent_of(LedgerMemory(embedded), as_tom, plain, TextPart("Done")), "Hi", user_id="maya")
    assert [(hit.content, hit.memory.user_id) for hit in embedded.recall("keeps")] == [
        ("Keeps bees", "maya")
    ]


def test_a_ledger_that_is_down_stops_only_a_strict_agent(caplog):
    client = ledger.Client(f"http://127.0.0.1:{free_port()}", user_scope="maya")
    search = ToolCallPart("search_memory", {"query": "bees"})
    result = run(agent_of(LedgerMemory(client, timeout=0.1), search), "Hi")
    assert result.output.startswith("Be brief.") and "Memory is unavailable" in result.output
    assert "unavailable" in result.all_messages()[2].parts[0].content
    assert "A turn waits in" in caplog.text
    with pytest.raises(ledger.NetworkError):
        run(agent_of(LedgerMemory(client, timeout=0.1, strict=True)), "Hi")
    client.close()
