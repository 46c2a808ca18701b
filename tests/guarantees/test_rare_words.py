"""A rare word that came in by any door is gone however it is removed, and nothing else is."""

import asyncio
import json
import random
from typing import NamedTuple

import pytest
from agents.testing import function_call

import ledger
from ledger.langgraph import LedgerStore
from ledger.openai_agents import LedgerMemory
from tests.client import test_typescript
from tests.client.test_openai_agents import answer_to, talk
from tests.client.test_pydantic_ai_turns import agent_of
from tests.guarantees.test_erasure import dump, files_with
from tests.support.assistant import over_http
from tests.support.console import Console, field_in
from tests.support.extractor import fact, new_texts, proposing, scripted_model
from tests.support.site import Site

SEED = 27
THREAD = "private"
SENTENCES = ["My sister was given {}", "The clinic put my sister on {}", "{} is what she takes"]
REPLIES = ["Noted: {}.", "I will remember that it is {}", "Sorry to hear that. Is {} helping?"]
ECHOES = ["You mentioned {} once.", "Mind the {} when you plan meals", "There is {}, of course"]
IN_NODE = """
    import { generateText, wrapLanguageModel } from "ai";
    import { LedgerClient } from "cognition-ledger";
    import { LedgerMemory } from "cognition-ledger/ai";
    import { scripted } from "./build/examples/scripted.js";
    const client = new LedgerClient();
    for (const [door, userId, thread, prompt, reply] of JSON.parse(process.argv[1])) {
      if (door === "by_typescript") {
        const turns = [{ role: "user", content: prompt }, { role: "assistant", content: reply }];
        await client.add(turns, { userId, thread });
      } else {
        const { middleware } = new LedgerMemory(client, { userId, thread, strict: true });
        const model = wrapLanguageModel({ model: scripted(reply), middleware });
        await generateText({ model, prompt, experimental_telemetry: { isEnabled: false } });
      }
    }
"""

built = test_typescript.built


class Case(NamedTuple):
    """One user, who says one rare word."""

    api: object
    client: object
    chance: random.Random
    user: str
    word: str

    @property
    def subject(self):
        return f"person:sister{self.user}"

    def worded(self, templates):
        return self.chance.choice(templates).format(self.word)

    def exchange(self):
        return [said("user", self.worded(SENTENCES)), said("assistant", self.worded(REPLIES))]

    def turn_or_its_fact(self):
        turn = self.client.messages(THREAD, user_id=self.user)[0]
        drawn = self.client.assertions.create(
            self.subject, "medicine", self.word, derived_from=[turn.id], user_id=self.user
        )
        return self.chance.choice([turn.id, drawn.id])

    def session(self):
        return LedgerMemory(self.client, user_id=self.user, strict=True).session(THREAD)

    def shown(self):
        """All that a model can be given."""
        query = f"{self.word} sister medicine bees"
        return repr(
            [
                [hit.content for hit in self.client.recall(query, user_id=self.user)],
                self.client.users.context(self.user).text,
                self.client.users.context(self.user, query=query).text,
                [turn.content for turn in self.client.messages(THREAD, user_id=self.user)],
                asyncio.run(self.session().get_items()),
                LedgerStore(self.client).search(("notes", self.user)),
            ]
        )


def said(role, content, **more):
    return {"role": role, "content": content, **more}


def by_the_sdk(case):
    case.client.add(case.exchange(), user_id=case.user, thread=THREAD)
    return case.turn_or_its_fact()


def by_an_edited_turn(case):
    for text in (f"{case.word} iz it", case.worded(SENTENCES)):
        turns = [said("user", text, id="m1"), said("assistant", case.worded(REPLIES))]
        case.client.add(turns, user_id=case.user, thread=THREAD)
    return case.turn_or_its_fact()


def by_openai_agents(case):
    memory = LedgerMemory(case.client, user_id=case.user, strict=True)
    note = [function_call("remember", {"text": f"Her sister takes {case.word}"}, call_id="1")]
    talk(memory, case.worded(SENTENCES), note, case.worded(REPLIES), session=case.session())
    return case.turn_or_its_fact()


def by_pydantic_ai(case):
    agent = agent_of(case.client, case.worded(REPLIES))
    asyncio.run(agent.run(case.worded(SENTENCES), user_id=case.user, conversation_id=THREAD))
    return case.turn_or_its_fact()


def by_the_extractor(case):
    turns = [
        said("user", f"For the record Sister{case.user} takes {case.word}"),
        case.exchange()[1],
    ]
    [item] = case.client.add(turns, user_id=case.user, thread=THREAD, wait=True).facts
    assert item.status == "accepted"
    return item.belief_id


def by_langgraph(case):
    store = LedgerStore(case.client.scoped(user_scope=case.user))
    store.put(("notes", case.user), "sister", {"takes": case.word})
    return case.client.recall(case.word, user_id=case.user)[0].id


def by_mcp(case):
    with over_http(case.api.with_key(user_id=case.user), path="/mcp/memory") as assistant:
        assistant("remember", text=case.worded(SENTENCES))
    return case.client.recall(case.word, user_id=case.user)[0].id


def by_import(case):
    rows = case.api.ledger.settings.home.with_name(f"{case.user}.csv")
    rows.write_text(
        f"subject,predicate,value,user_id\n{case.subject},medicine,{case.word},{case.user}\n"
    )
    case.api.cli("import", rows)
    return case.client.recall(case.word, user_id=case.user)[0].id


def by_a_chats_export(case):
    asked, reply = (turn["content"] for turn in case.exchange())
    turns = [
        {"uuid": sender, "sender": sender, "text": text, "created_at": "2025-03-04T09:30:00Z"}
        for sender, text in (("human", asked), ("assistant", reply))
    ]
    chats = case.api.ledger.settings.home.with_name(f"{case.user}.json")
    chats.write_text(json.dumps([{"uuid": THREAD, "name": "Family", "chat_messages": turns}]))
    case.api.cli("import", chats, "--user", case.user)
    return case.turn_or_its_fact()


def by_typescript(case):
    """Node has stored the turns already, for all of its cases at once."""
    return case.turn_or_its_fact()


def by_the_ai_middleware(case):
    return case.turn_or_its_fact()


def forget(case, record_id):
    case.client.forget(record_id)


def forget_by_retracting(case, record_id):
    if record_id.startswith("mem_"):
        case.client.memories.retract(record_id, with_facts=True)
    else:
        case.client.memory.forget(record_id)


def forget_by_an_adapters_tool(case, record_id):
    memory = LedgerMemory(case.client, user_id=case.user, strict=True)
    assert answer_to(memory, "forget", memory_id=record_id) == "Forgotten."


def forget_by_mcp(case, record_id):
    with over_http(case.api.with_key(user_id=case.user), path="/mcp/memory") as assistant:
        assistant("forget", id=record_id)


def forget_in_the_console(case, record_id):
    console, path = Console(case.api), f"/corrections/{record_id}"
    seen = field_in(console.get(path, remedy="forget").text, "seen")
    console.post(path, remedy="forget", seen=seen, reason="asked")


def erase_record(case, record_id):
    case.client.audit.erase(id=record_id)


def erase_thread(case, _record_id):
    case.client.audit.erase(user_id=case.user, thread=THREAD)


def erase_subject(case, _record_id):
    case.client.audit.erase(subject=case.subject)


def erase_user(case, _record_id):
    case.client.audit.erase(user_id=case.user)


def erase_under_a_hold(case, record_id):
    hold = case.client.holds.create("case-1", user_id=case.user)
    assert case.client.audit.erase(id=record_id).records == 0
    assert case.word in case.shown()
    case.client.holds.release(hold.id)


FORGETS = [
    forget,
    forget_by_retracting,
    forget_by_an_adapters_tool,
    forget_by_mcp,
    forget_in_the_console,
]
FOR_ANY = [*FORGETS, erase_record, erase_user, erase_under_a_hold]
FOR_A_CHAT = [*FOR_ANY, erase_thread, erase_subject]
WAYS = {
    by_the_sdk: FOR_A_CHAT,
    by_an_edited_turn: FOR_A_CHAT,
    by_openai_agents: FOR_A_CHAT,
    by_pydantic_ai: FOR_A_CHAT,
    by_a_chats_export: FOR_A_CHAT,
    by_the_extractor: FOR_A_CHAT,
    by_langgraph: FOR_ANY,
    by_mcp: FOR_ANY,
    by_import: [*FOR_ANY, erase_subject],
}
WAYS_IN_NODE = {by_typescript: FOR_A_CHAT, by_the_ai_middleware: FOR_A_CHAT}


def extract(call):
    quotes = [text for text in new_texts(call) if text.startswith("For the record")]
    named = ((quote, *quote.split()[-3::2]) for quote in quotes)
    return proposing(
        *(
            fact(quote, word, "medicine", subject=f"person:{who.lower()}")
            for quote, who, word in named
        )
    )


@pytest.fixture
def api(new_database):
    with scripted_model() as model, new_database() as place:
        model.answer = extract
        with Site(*place, extractor="small", extractor_url=f"{model.url}/v1") as site:
            yield site.tenant()


def plant(case, door):
    """The word, a later chat's echo of it, and records that have nothing to do with it."""
    client, user = case.client, case.user
    bees = [said("user", "I keep bees"), said("assistant", "How many hives?")]
    others = {turn.id for turn in client.add(bees, user_id=user, thread="bees").items}
    record_id = door(case)
    others.add(client.assertions.create(f"user:{user}", "hobby", "bees").id)
    seen = client.users.context(user, query=case.word)
    echo = said("assistant", case.worded(ECHOES), evidence=seen.ids, seen_position=seen.position)
    asked, _echo = client.add([said("user", "Any tips?"), echo], user_id=user, thread="later").items
    assert case.word in seen.text
    return record_id, {*others, asked.id}


def standing(client, user):
    records = [*client.memories.list(user_id=user), *client.assertions.query(f"user:{user}")]
    return {record.id for record in records}


def cases_of(api, client, ways_by_door):
    chance = random.Random(SEED)
    pairs = [(door, way) for door, ways in ways_by_door.items() for way in ways]
    chance.shuffle(pairs)
    for number, (door, way) in enumerate(pairs):
        word = "".join(chance.choice("bdfgkpvz") + chance.choice("aiou") for _ in range(5))
        yield Case(api, client, chance, f"u{number}", word), door, way


def check(api, cases):
    planted = [
        (f"{door.__name__}, {way.__name__}", case, way, *plant(case, door))
        for case, door, way in cases
    ]
    for name, case, way, record_id, _others in planted:
        assert case.word in case.shown(), name
        way(case, record_id)

    stored = dump(api) + api.cli("export").stdout
    for name, case, way, _record_id, others in planted:
        assert case.word not in case.shown(), name
        assert (case.word in stored) == (way in FORGETS), name
        assert way in FORGETS or files_with(api, case.word) == [], name
        assert standing(case.client, case.user) >= others or way is erase_user, name
    api.cli("verify")


def test_a_planted_word_is_gone_and_all_else_stands(api):
    with ledger.Client(api.url, api.key) as client:
        check(api, list(cases_of(api, client, WAYS)))


def test_so_is_one_that_came_from_node(api, built, tmp_path):
    with ledger.Client(api.url, api.key) as client:
        cases = list(cases_of(api, client, WAYS_IN_NODE))
        chats = [
            [door.__name__, case.user, THREAD, *(turn["content"] for turn in case.exchange())]
            for case, door, _way in cases
        ]
        script = ("--input-type=module", "-e", IN_NODE, json.dumps(chats))
        test_typescript.node(*script, folder=built, tenant=api, LEDGER_HOME=str(tmp_path))
        check(api, cases)
