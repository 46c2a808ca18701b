"""A session loses what is taken out of memory, and stays valid for the provider."""

import asyncio
import json

import pytest

from ledger.client.session_items import assertions_of
from ledger.openai_agents import LedgerMemory


def said(role, text):
    return {"role": role, "content": text, "id": f"id of {text}"}


def thought(name):
    return {"type": "reasoning", "id": name, "summary": []}


def call(name, tool="weather"):
    return {"type": "function_call", "id": name, "call_id": name, "name": tool, "arguments": "{}"}


def output(name, text="drizzle"):
    return {"type": "function_call_output", "call_id": name, "output": text}


def unnamed(item):
    return {name: value for name, value in item.items() if name != "id"}


@pytest.fixture
def maya(embedded):
    return embedded.scoped(user_scope="maya")


def session_of(client, *steps):
    session = LedgerMemory(client, strict=True).session("t")
    for step in steps:
        asyncio.run(session.add_items(step))
    return session


def items(session, limit=None):
    return asyncio.run(session.get_items(limit))


def stored(client):
    return str(client.assertions.query("agent_session:t"))


def test_tool_items_and_reasoning_are_erased_with_the_records_that_they_hold(maya, embedded):
    note, fact = maya.memories.create("Has gout"), maya.assertions.create("user:maya", "pet", "eel")
    question, reply = said("user", "Well?"), said("assistant", "Yes")
    search = [call("a", "search_memory"), output("a", json.dumps([{"id": fact.id, "text": "eel"}]))]
    kept = [call("c", "remember"), output("c", f"Remembered as {note.id}.")]
    step = [thought("r1"), search[0], call("b"), search[1], output("b")]
    session = session_of(maya, [question], step, kept, [thought("r2"), reply])
    assert items(session) == [question, *step, *kept, thought("r2"), reply]
    assert items(session, 3) == [kept[1], thought("r2"), reply]
    asked, answered = maya.messages("t")
    for record in fact, note, answered:
        embedded.audit.erase(id=record.id)
    assert items(session) == [question, unnamed(call("b")), output("b")]
    assert "reasoning" not in stored(maya) and "eel" not in stored(maya)
    embedded.audit.erase(id=asked.id)
    assert stored(maya) == "[]"


@pytest.mark.parametrize("erases", [False, True])
def test_a_result_goes_if_its_record_went_before_it_arrived(maya, embedded, erases):
    note = maya.memories.create("Has gout")
    if erases:
        embedded.audit.erase(id=note.id)
    else:
        maya.memories.retract(note.id)
    found = [call("a", "search_memory"), output("a", json.dumps([{"id": note.id}]))]
    assert items(session_of(maya, [*found, call("b"), output("b")])) == [call("b"), output("b")]


def test_popping_a_tools_output_takes_back_no_record(maya):
    note = maya.memories.create("Has gout")
    step = [call("c", "remember"), output("c", f"Remembered as {note.id}.")]
    session = session_of(maya, [said("user", "Note it")], step)
    assert [asyncio.run(session.pop_item()) for _item in step] == step[::-1]
    assert len(maya.memories.list()) == 2


def test_an_output_that_waited_for_approval_goes_with_its_call(maya, embedded):
    assert len(items(session_of(maya, [said("user", "Wet?")], [call("b")]))) == 2
    session = session_of(maya, [output("b")])
    assert len(items(session)) == 3
    embedded.audit.erase(id=maya.messages("t")[0].id)
    assert items(session) == []


HISTORY = [
    said("user", "Wet?"),
    thought("r1"),
    said("assistant", "Wait"),
    call("a"),
    output("a"),
    thought("r2"),
    call("b"),
    output("b"),
    thought("r3"),
    said("assistant", "Yes"),
]


@pytest.mark.parametrize(
    ("erased", "gone", "without_id"),
    [
        (2, [1, 2], [3]),
        (3, [3, 4], []),
        (6, [5, 6, 7], []),
        (7, [5, 6, 7], []),
        (9, [8, 9], []),
    ],
)
def test_a_session_stored_without_links_stays_valid(maya, embedded, erased, gone, without_id):
    texts = enumerate(map(json.dumps, HISTORY))
    parts = [part for name, text in texts for part in assertions_of("t", str(name), text, (), ())]
    embedded.audit.erase(id=maya.assertions.create_many(parts)[erased].id)
    assert items(session_of(maya)) == [
        unnamed(item) if place in without_id else item
        for place, item in enumerate(HISTORY)
        if place not in gone
    ]
