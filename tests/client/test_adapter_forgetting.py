"""A user asks an agent to forget something, and no later prompt has it."""

import pytest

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
