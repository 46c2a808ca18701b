"""`client.add` takes messages in the types of OpenAI, Anthropic and LangChain."""

import asyncio

import anthropic.types as anthropic
import pytest
from agents import Agent, RunConfig, Runner
from agents.models.chatcmpl_converter import Converter
from agents.testing import ScriptedModel
from langchain_core import messages as langchain
from langchain_core.load import dumpd
from openai.types import chat as openai
from openai.types import responses

import ledger
from ledger.client.messages import messages_of

ASKED, ANSWERED = "What is in this hive?", "Bees, mostly."
_USAGE = {"input_tokens": 1, "output_tokens": 1}
_CALL = {"id": "c", "type": "function", "function": {"name": "look", "arguments": "{}"}}
_USE = {"type": "tool_use", "id": "c", "name": "look", "input": {}}
_RESULT = {"type": "tool_result", "tool_use_id": "c", "content": "bees"}

_OPENAI = [
    openai.ChatCompletionDeveloperMessageParam(role="developer", content="Be brief."),
    openai.ChatCompletionUserMessageParam(
        role="user",
        content=[{"type": "text", "text": ASKED}, {"type": "image_url", "image_url": {"url": "x"}}],
    ),
    openai.ChatCompletionMessage(role="assistant", tool_calls=[_CALL]),
    openai.ChatCompletionToolMessageParam(role="tool", tool_call_id="c", content="\0 binary"),
    openai.ChatCompletionMessage(role="assistant", content=ANSWERED),
]
_RESPONSES = [
    responses.EasyInputMessage(role="user", content=[{"type": "input_text", "text": ASKED}]),
    responses.ResponseReasoningItem(id="r", type="reasoning", summary=[]),
    responses.ResponseFunctionToolCall(type="function_call", call_id="c", name="f", arguments=""),
    {"type": "function_call_output", "call_id": "c", "output": "bees"},
    responses.ResponseOutputMessage(
        id="m",
        type="message",
        role="assistant",
        status="completed",
        content=[{"type": "output_text", "text": ANSWERED, "annotations": []}],
    ),
]
_ANTHROPIC = [
    {"role": "user", "content": [anthropic.TextBlockParam(type="text", text=ASKED)]},
    {"role": "assistant", "content": [anthropic.ToolUseBlock(**_USE)]},
    {"role": "user", "content": [anthropic.ToolResultBlockParam(**_RESULT)]},
    anthropic.Message(
        id="m",
        type="message",
        role="assistant",
        model="any",
        usage=_USAGE,
        content=[
            anthropic.ThinkingBlock(type="thinking", thinking="Hmm", signature="s"),
            anthropic.TextBlock(type="text", text=ANSWERED),
        ],
    ),
]
_LANGCHAIN = [
    langchain.SystemMessage("Be brief."),
    langchain.HumanMessage([ASKED, {"type": "image", "url": "x"}]),
    langchain.AIMessage("", tool_calls=[{"id": "c", "name": "look", "args": {}}]),
    langchain.ToolMessage("bees", tool_call_id="c"),
    langchain.RemoveMessage("gone"),
    langchain.AIMessageChunk("Bees, ", id="m") + langchain.AIMessageChunk("mostly."),
]


def dumped(messages):
    return [one if isinstance(one, dict) else one.model_dump() for one in messages]


SHAPES = {
    "OpenAI": _OPENAI,
    "OpenAI's responses": _RESPONSES,
    "Anthropic": _ANTHROPIC,
    "LangChain": _LANGCHAIN,
}
SHAPES |= {f"{name}, dumped": dumped(messages) for name, messages in SHAPES.items()}
SHAPES |= {
    "LangChain, to_dict": langchain.messages_to_dict(_LANGCHAIN),
    "LangChain, serialised": dumpd(_LANGCHAIN),
    "LangChain, pairs": [("system", "Be brief."), ("human", ASKED), ("ai", ANSWERED)],
    "LangChain, roles": [ASKED, langchain.ChatMessage(ANSWERED, role="assistant")],
}


def test_every_shape_gives_the_same_turns_and_is_a_resend_of_any_other(client):
    for name, messages in SHAPES.items():
        added = client.add(iter(messages), user_id="maya", thread=name)
        turns = [(one.role, one.content) for one in client.messages(name)]
        assert turns == [("user", ASKED), ("assistant", ANSWERED)], name
        assert (len(added.items), added.skipped) == (2, len(messages) - 2), name
        again = client.add([*_OPENAI, "Thanks"], user_id="maya", thread=name)
        assert [turn.content for turn in again.items] == ["Thanks"], name


@pytest.mark.parametrize(
    "one",
    [ASKED, {"role": "user", "content": ASKED}, ("user", ASKED), langchain.HumanMessage(ASKED)],
)
def test_one_message_needs_no_list(embedded, one):
    [turn] = embedded.add(one, user_id="maya").items
    assert (turn.role, turn.speaker, turn.content) == ("user", "user", ASKED)


def test_ids_names_times_and_owners_are_kept(embedded):
    own = {"role": "user", "content": "Hi", "id": 7, "user_id": "bo", "occurred_at": "2025-03-04"}
    first, second = embedded.add([langchain.HumanMessage("Hi", id="a", name="Ana"), own]).items
    assert (first.message_id, first.speaker) == ("a", "Ana")
    assert (second.message_id, second.user_id, second.occurred_at.day) == ("7", "bo", 4)


@pytest.mark.parametrize(
    "bad",
    [
        None,
        b"bytes",
        [{"content": "no role"}],
        [{"role": "user", "parts": ["another shape"]}],
        [{"type": "text", "text": "a part"}],
        [{"role": "robot", "content": "Hi"}],
        [{"role": "user", "content": {"words": "Hi"}}],
        "half an emoji \ud83d",
    ],
)
def test_what_is_no_message_is_refused_and_not_skipped(embedded, bad):
    with pytest.raises(ledger.ValidationError, match=r"messages\[0\]"):
        embedded.add(bad)


def test_a_single_part_is_read_as_a_list_of_one(embedded):
    [turn] = embedded.add([{"role": "user", "content": {"text": "Hi"}}]).items
    assert turn.content == "Hi"


def test_replies_with_the_placeholder_id_each_stay_under_their_question(embedded):
    history, said = [], ["The dose?", "Take 5 mg.", "And when?", "At dawn.", "With food?", "Yes."]
    for asked, answered in zip(said[::2], said[1::2], strict=True):
        reply = openai.ChatCompletionMessage(role="assistant", content=answered)
        model = ScriptedModel([Converter.message_to_output_items(reply)])
        run = Runner.run(
            Agent(name="a", model=model),
            [*history, {"role": "user", "content": asked}],
            run_config=RunConfig(tracing_disabled=True),
        )
        history = asyncio.run(run).to_input_list()
        embedded.add(history, user_id="ada", thread="whole")
        embedded.add(history[-2:], user_id="ada", thread="new")
    for thread in "whole", "new":
        assert [turn.content for turn in embedded.messages(thread, user_id="ada")] == said


def test_what_langchain_wrote_in_the_users_role_is_no_turn(embedded):
    notice = langchain.add_notification_metadata(langchain.HumanMessage("Done"), source="task")
    summary = langchain.HumanMessage("Here is a summary of the conversation to date:\n\nBees.")
    written = [notice, dumpd(notice), langchain.message_to_dict(notice), summary]
    added = embedded.add([*written, langchain.HumanMessage(ASKED)], user_id="ada")
    assert ([turn.content for turn in added.items], added.skipped) == ([ASKED], 4)


@pytest.mark.parametrize("kind", [dict, anthropic.TextBlock])
def test_content_may_be_a_single_part(kind):
    message = {"role": "user", "content": kind(type="text", text=ASKED)}
    assert messages_of(message) == [{"role": "user", "content": ASKED}]
