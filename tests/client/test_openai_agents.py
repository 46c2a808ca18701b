"""The adapter, in real runs of the OpenAI Agents SDK with a scripted model."""

import asyncio
import json
import random

import agents
import httpx
import pytest
from agents import Agent, RunConfig, Runner, SQLiteSession, function_tool
from agents.testing import ScriptedModel, assistant_message, function_call

import ledger
from ledger.openai_agents import LedgerMemory
from ops.postgres import free_port
from tests.support.embedders import Words

agents.set_tracing_disabled(True)


@function_tool
def weather(city: str) -> str:
    return "drizzle \0 ☂"


def calls(name, **arguments):
    return [function_call(name, arguments, call_id=f"call_{name}")]


def talk(memory, said, *steps, session=None, streamed=False):
    """Gives what the model was sent in its last call."""
    model = ScriptedModel([[assistant_message(one)] if type(one) is str else one for one in steps])
    agent = Agent(name="a", instructions="Be brief.", tools=[*memory.tools, weather], model=model)
    config = RunConfig(call_model_input_filter=memory.add_context)
    options = {"session": session or memory.session("t"), "run_config": config}

    async def run():
        if not streamed:
            return await Runner.run(agent, said, **options)
        result = Runner.run_streamed(agent, said, **options)
        async for _event in result.stream_events():
            pass
        return result

    assert asyncio.run(run()).final_output == steps[-1]
    return model.last_call


def turns(client, thread="t"):
    return [(one.role, one.content) for one in client.messages(thread, user_id="maya")]


def answer_to(memory, tool, **arguments):
    return talk(memory, "ok", calls(tool, **arguments), "Done").input[-1]["output"]


@pytest.mark.parametrize("streamed", [False, True])
def test_context_goes_in_and_only_what_was_said_is_stored(remote, streamed):
    remote.assertions.create("user:maya", "allergy", "peanuts")
    remote.assertions.create("user:tom", "allergy", "shellfish")
    memory = LedgerMemory(remote, user_id="maya")
    search = calls("search_memory", query="allergy")
    talk(memory, "yes", search, "Dal?", streamed=streamed)
    told = talk(memory, "yes", "Dal?", streamed=streamed).system_instructions
    assert told.startswith("Be brief.") and told.count("peanuts") == 1 and "shellfish" not in told
    assert turns(remote) == [("user", "yes"), ("assistant", "Dal?")] * 2


def test_tool_calls_are_verbatim_in_the_session_and_nowhere_else():
    words = Words()
    with ledger.open(":memory:", embedder=words, jobs=False) as client:
        memory, theirs = LedgerMemory(client, user_id="maya"), SQLiteSession("t")
        for session in memory.session("t"), theirs:
            talk(memory, "Is it wet?", calls("weather", city="Bergen"), "It is", session=session)
        ours = asyncio.run(LedgerMemory(client, user_id="maya").session("t").get_items())
        assert ours == asyncio.run(theirs.get_items()) and len(ours) == 4
        theirs.close()
        hits = [hit for query in ("wet", "Bergen", "drizzle") for hit in client.recall(query)]
        assert hits and all(hit.memory for hit in hits)
        context = client.users.context("maya", query="Is it wet?")
        assert (len(context.ids), context.omitted) == (2, 0)
        assert client.users.identify("maya").memories == []
        assert "It is" in words.seen and not [one for one in words.seen if "call_weather" in one]
        assert asyncio.run(LedgerMemory(client, user_id="tom").session("t").get_items()) == []


def test_an_extractor_is_not_shown_the_sessions_items():
    prompts = []

    def extractor(messages):
        prompts.append(str(messages))
        return '{"facts": []}'

    with ledger.open(":memory:", extractor=extractor, jobs=False) as client:
        talk(LedgerMemory(client, user_id="maya"), "Wet?", calls("weather", city="Bergen"), "Yes")
        client.add("I keep bees", user_id="maya", thread="t", wait=True)
    shown = "".join(prompts)
    assert "I keep bees" in shown and "Bergen" not in shown and "agent_session" not in shown


def test_the_session_answers_as_the_sdks_own_does(embedded):
    chance = random.Random(18)
    items = [
        {"role": "user", "content": "yes"},
        {"role": "system", "content": "Be brief."},
        {"type": "function_call_output", "call_id": "c", "output": 'é"\\\0' * 9000},
    ]

    async def compare(ours, theirs):
        for _ in range(50):
            name, *given = chance.choice(
                [("add_items", chance.choices(items, k=chance.randrange(4)))] * 5
                + [("get_items", chance.choice([None, 0, 1, 2, 5]))] * 4
                + [("pop_item",)] * 2
                + [("clear_session",)]
            )
            assert await getattr(ours, name)(*given) == await getattr(theirs, name)(*given)
        theirs.close()

    memory = LedgerMemory(embedded, user_id="maya", strict=True)
    asyncio.run(compare(memory.session("t"), SQLiteSession("t")))


def test_popping_takes_a_turn_back_erasing_takes_its_copy_and_clearing_takes_none(embedded):
    memory = LedgerMemory(embedded, user_id="maya")
    session = memory.session("t")
    talk(memory, "I keep bees", "Nice")
    talk(memory, "I play cello", "Oops")
    asyncio.run(session.pop_item())
    embedded.audit.erase(id=embedded.recall("bees", reinforce=False)[0].id)
    left = json.dumps(asyncio.run(session.get_items()))
    assert "cello" in left and "bees" not in left and "Oops" not in left
    asyncio.run(session.clear_session())
    assert turns(embedded) == [("user", "I play cello")]
    assert not embedded.recall("cello")[0].outdated


def test_the_tools_reach_one_user_and_spare_what_a_person_set(embedded):
    toms = embedded.memories.create("Keeps wasps", user_id="tom")
    pinned = embedded.assertions.create("user:maya", "plan", "gold", pinned=True)
    memory = LedgerMemory(embedded.scoped(user_scope="maya"), strict=True)
    takes = {tool.name: [*tool.params_json_schema["properties"]] for tool in memory.tools}
    assert takes == {"search_memory": ["query"], "remember": ["text"], "forget": ["memory_id"]}
    answer_to(memory, "remember", text="Keeps bees")
    [found] = json.loads(answer_to(memory, "search_memory", query="keeps"))
    assert found["text"] == "Keeps bees"
    for refused in toms.id, pinned.id, "", "../keys":
        assert answer_to(memory, "forget", memory_id=refused).startswith("Refused")
    assert answer_to(memory, "forget", memory_id=found["id"]) == "Forgotten."
    assert [hit.id for hit in embedded.recall("keeps", all_users=True)] == [toms.id]
    with pytest.raises(ledger.ValidationError, match="user_id"):
        LedgerMemory(embedded)


def test_the_tools_find_and_forget_a_relationship(embedded):
    embedded.relationships.create("user:maya", "org:quillworks", "works_at")
    memory = LedgerMemory(embedded, user_id="maya", strict=True)
    [found] = json.loads(answer_to(memory, "search_memory", query="quillworks"))
    assert found["text"] == "user:maya works_at org:quillworks"
    assert answer_to(memory, "forget", memory_id=found["id"]) == "Forgotten."
    assert answer_to(memory, "search_memory", query="quillworks") == "[]"


def test_erasing_a_thread_takes_its_tool_calls_too(embedded):
    sessions = []
    for user, thread in ("maya", "t"), ("maya", "other"), ("tom", "t"):
        memory = LedgerMemory(embedded, user_id=user)
        sessions.append(memory.session(thread))
        talk(memory, "Wet?", calls("weather", city="Bergen"), "Yes", session=sessions[-1])
    asyncio.run(sessions[0].pop_item())
    embedded.audit.erase(user_id="maya", thread="t")
    assert [len(asyncio.run(one.get_items())) for one in sessions] == [0, 4, 4]
    assert embedded.audit.disclosure("maya").past_facts == []


def test_a_rule_for_turns_takes_the_sessions_items_and_one_for_beliefs_does_not(api, clock):
    with ledger.Client(api.url, api.key) as client:
        memory = LedgerMemory(client, user_id="maya")
        talk(memory, "No nuts", calls("weather", city="Bergen"), "Noted")
        source = client.messages("t", user_id="maya")[0].id
        belief = client.assertions.create("user:maya", "allergy", "nuts", derived_from=[source])
        clock.advance(days=31)
        talk(memory, "Hi", "Hello")
        trial = client.retention.run(dry_run=True, rule={"kind": "belief", "days": 30})
        assert trial.items[0].records == 1
        client.retention.set("turn", 30)
        assert client.retention.run().items[0].by_kind == {"memory": 2, "belief": 4}
        left = asyncio.run(memory.session("t").get_items())
        assert len(left) == 2 and left[0]["content"] == "Hi"
        assert client.assertions.query("user:maya")[0].id == belief.id


def test_the_access_document_shows_a_session_in_words_and_not_as_facts(embedded):
    memory = LedgerMemory(embedded, user_id="maya")
    talk(memory, "Tromsø <b>?", calls("weather", city="Bergen" * 6000), "Yes")
    embedded.assertions.create("odd", "agent_session.item", 7, user_id="maya")
    page = embedded.audit.disclosure_html("maya").decode()
    assert "Current facts <span>0<" in page and "with its tools <span>6<" in page
    assert "content: Tromsø &lt;b&gt;?; role: user" in page and "BergenBergen" in page


def test_a_model_is_told_of_its_wrong_arguments(embedded):
    memory = LedgerMemory(embedded, user_id="maya", strict=True)
    assert answer_to(memory, "remember", note="Keeps bees").startswith("Refused")


def test_a_strict_tools_failure_ends_the_run():
    client = ledger.Client(f"http://127.0.0.1:{free_port()}", retry={"max_retries": 0})
    model = ScriptedModel([calls("remember", text="Keeps bees"), [assistant_message("Done")]])
    tools = LedgerMemory(client, user_id="maya", strict=True).tools
    with pytest.raises(agents.UserError) as raised:
        asyncio.run(Runner.run(Agent(name="a", tools=tools, model=model), "Hi"))
    assert isinstance(raised.value.__cause__, ledger.NetworkError)


def test_a_character_that_cannot_be_stored_costs_neither_context_nor_turn(embedded):
    embedded.assertions.create("user:maya", "allergy", "peanuts")
    memory = LedgerMemory(embedded, user_id="maya", strict=True)
    assert "peanuts" in talk(memory, "a\0b\ud83d", "Dal?").system_instructions
    assert turns(embedded) == [("user", "a\ufffdb\ufffd"), ("assistant", "Dal?")]


async def never_answer(_request):
    await asyncio.Event().wait()


@pytest.mark.parametrize("transport", [None, httpx.MockTransport(never_answer)])
def test_a_ledger_that_is_down_or_hangs_stops_only_a_strict_agent(transport, caplog):
    url = f"http://127.0.0.1:{free_port()}"
    client = ledger.AsyncClient(url, transport=transport, retry={"max_retries": 0})
    memory = LedgerMemory(client, user_id="maya", timeout=0.1)
    assert "unavailable" in answer_to(memory, "remember", text="Keeps bees")
    assert "A turn waits in" in caplog.text
    told = talk(memory, "Hi", "Hello")
    assert (told.system_instructions, told.input[0]["content"]) == ("Be brief.", "ok")
    assert "this chat may be missing" in told.input[-1]["content"]
    with pytest.raises(ledger.NetworkError):
        talk(LedgerMemory(client, user_id="maya", timeout=0.1, strict=True), "Hi", "Hello")
    asyncio.run(client.close())


@function_tool
def log_in(password: str) -> str:
    return json.dumps({"api_key": "k3y-of-the-hive", "user": "maya"})


def test_a_sessions_items_are_masked_and_a_rewrite_doubles_no_turn(remote):
    memory, said = LedgerMemory(remote, user_id="maya"), "My password is hunter22"
    call = calls("log_in", password="hunter22")
    agent = Agent(name="a", tools=[log_in], model=ScriptedModel([call, [assistant_message("In")]]))
    session = memory.session("t")
    asyncio.run(Runner.run(agent, said, session=session))
    stored = str(remote.assertions.query("agent_session:t"))
    assert stored.count("[masked]") == 3 and "hunter22" not in stored and "k3y" not in stored
    _, asked, answered, _ = asyncio.run(session.get_items())
    assert json.loads(asked["arguments"]) == {"password": "[masked]"}
    assert asked["call_id"] == answered["call_id"] == "call_log_in"

    asyncio.run(session.clear_session())
    asyncio.run(session.add_items([{"role": "user", "content": said}]))
    assert turns(remote) == [("user", "My password is [masked]"), ("assistant", "In")]


def test_one_setting_keeps_items_in_the_clear_and_they_are_masked_once_it_is_on(tmp_path):
    item, off = {"role": "user", "content": "My password is hunter22"}, {"mask_secrets": False}
    with ledger.open(tmp_path, jobs=False, embedder=Words(), settings=off) as client:
        session = LedgerMemory(client, user_id="maya").session("t")
        asyncio.run(session.add_items([item]))
        assert asyncio.run(session.get_items()) == [item]
    with ledger.open(tmp_path, jobs=False, embedder=Words()) as client:
        [shown] = asyncio.run(LedgerMemory(client, user_id="maya").session("t").get_items())
        assert shown["content"] == "My password is [masked]"
