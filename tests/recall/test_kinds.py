"""Kinds of question that people ask of a memory, with the default model and with none."""

import json
from datetime import date, timedelta

import pytest

from ledger.service.search import embeddings, meanings
from ledger.settings import Settings
from ledger.wire.codec import decode, encode
from ledger.wire.memories import Memory
from tests.support.data import public_data
from tests.support.memories import found, recall, remember, remember_all
from tests.support.site import Site

TODAY = date(2031, 6, 18)  # A Wednesday.
BACKGROUND = [
    "Plays the oboe in a wind quintet",
    "Her brother works in Lisbon and lives by the river",
    "Grows tomatoes on the balcony",
    "Cannot stand coriander",
    "The dentist is called Dr Varga",
    "Has a tortoise named Biscuit",
]
MINUTES = """The board met in the small room, since the hall was being painted. The treasurer said
that subscriptions are up by a tenth. Two quotes for the roof have come in, and a third is awaited.
It was agreed to move the website to a cheaper host. The auditors want the ledgers by the end of
the quarter. Nobody has yet volunteered to edit the newsletter. The insurance premium rose again,
so a broker will be asked. Parking permits are now issued by the council. The archive boxes must
leave the cellar before it floods. A complaint about noise was noted and answered. The chair thanked
the outgoing secretary for six years of service. The printer lease ends in the autumn. """
PREAMBLE = """You are the support agent of a travel company. Today's date is 2022-03-01. Be brief,
and never promise a refund. Does the customer seem upset? Then apologise once. Use the booking tool
before you quote a price, and hand over to a person if the matter is legal or medical. Keep to plain
text, without tables, and sign each reply with the company's name. """


@pytest.fixture(scope="module")
def sites(files, tmp_path_factory):
    model = Settings.model_fields["embedder"].default
    with (
        Site(tmp_path_factory.mktemp("model"), None, embedder=model) as with_model,
        Site(tmp_path_factory.mktemp("none"), None) as without,
    ):
        yield {True: with_model, False: without}


@pytest.fixture
def given(sites):
    def given(memories, beliefs=(), *, embedder=True, background=BACKGROUND):
        sites[embedder].clock.set(f"{TODAY}T12:00:00Z")
        given.whole = whole = sites[embedder].tenant()
        api, made = whole.scoped("maya"), []
        remember_all(api, background, occurred_at="2022-03-01")
        for memory in memories:
            fields = {"content": memory} if isinstance(memory, str) else dict(memory)
            if "days_ago" in fields:
                fields["occurred_at"] = f"{TODAY - timedelta(fields.pop('days_ago'))}T11:00:00Z"
            made.append(remember(api, **fields))
        for belief in map(dict, beliefs):
            if "from_memory" in belief:
                belief["derived_from"] = [made[belief.pop("from_memory")]["id"]]
            api.post("/v1/assertions", {"subject": "user:maya", **belief})
        if embedder:
            embeddings.catch_up(whole.ledger, whole.tenant_id)
        return api

    return given


def assert_first(api, answers, within=1):
    hits = {query: found(api, query)[:within] for query in answers}
    assert {q: own for q, own in hits.items() if not any(answers[q] in one for one in own)} == {}


@pytest.mark.parametrize("number", range(14))
def test_a_kind_that_users_reported(given, number):
    data = json.loads(public_data("recall-cases.json").read_bytes())
    case = data["cases"][number]
    api = given(
        case["memories"],
        case.get("beliefs", ()),
        embedder=case.get("embedder", True),
        background=data["background"],
    )
    for asked in case["questions"]:
        if asked["expect"] is None:
            assert found(api, asked["query"]) == []
        else:
            assert_first(api, {asked["query"]: asked["expect"]}, asked["within"])


def test_beliefs_are_asked_for_in_the_first_person(given):
    held = {"home_city": "Graz", "age": 41, "spouse": "Ilse", "university": "Purdue", "car": "Kia"}
    beliefs = [{"predicate": predicate, "value": value} for predicate, value in held.items()]
    api = given([], [*beliefs, {"subject": "person:odo", "predicate": "age", "value": 7}])
    asked = {"Where do I live?": "Graz", "How old am I?": "41", "Who am I married to?": "Ilse"}
    assert_first(api, asked | {"Where did I study?": "Purdue", "What do I drive?": "Kia"})
    assert found(api, "What is my PIN?") == []


@pytest.mark.parametrize("embedder", [True, False])
def test_a_date_is_enough_and_may_count_back_from_today(given, embedder):
    days = {"soup": 0, "pizza": 1, "sushi": 2, "curry": 4, "tacos": 8, "pasta": 35, "stew": 300}
    meals = [{"content": f"Ate {meal}", "days_ago": ago} for meal, ago in days.items()]
    assert_first(
        given(meals, embedder=embedder),
        {
            "Anything from 10 June?": "tacos",
            "2031/06/16": "sushi",
            "What went on in May?": "pasta",
            "What did I eat today?": "soup",
            "What happened last night?": "pizza",
            "What did I eat the day before yesterday?": "sushi",
            "What did I eat four days ago?": "curry",
            "What did I eat on Monday?": "sushi",
            "What did I do last weekend?": "curry",
            "What did I eat last month?": "pasta",
            "What was new last year?": "stew",
        },
    )


@pytest.mark.parametrize(
    ("fact", "query"),
    [
        ("Smoking is forbidden on the terrace.", "Can I have a cigarette outside?"),
        ("The defibrillator hangs beside the lift.", "What do we do in a cardiac emergency?"),
        ("Ruth cannot eat gluten.", "Is there anything about gluten that the cook needs to know?"),
    ],
)
def test_a_sentence_is_found_deep_in_a_long_text(given, fact, query):
    api = given([f"{MINUTES}{fact} The meeting closed at nine."])
    assert_first(api, {query: fact}, within=3)
    [long] = [one for one in api.items("/v1/memories") if fact in one["content"]]
    whole, memories = given.whole, [decode(Memory, encode(long))]
    parts = meanings.excerpts(whole.ledger, whole.caller, query, memories)
    assert fact in (part := parts[long["id"]](300)) and len(part) <= 300


@pytest.mark.parametrize("embedder", [True, False])
def test_the_question_in_a_long_prompt_is_what_is_answered(given, embedder):
    api = given(["Asked for a refund of the booking price"], embedder=embedder)
    asked = {
        f"{PREAMBLE}What is my tortoise's name?": "Biscuit",
        f"{PREAMBLE}Who is my dentist? Answer in one line.": "Varga",
        f"{PREAMBLE}Tell me what grows on the balcony.": "tomatoes",
        f"Do I like coriander? {PREAMBLE}": "coriander",
    }
    assert_first(api, asked, within=2)


def test_near_copies_leave_room_for_the_rest(given):
    verbs = ("Likes", "Loves", "Enjoys", "Really likes", "Prefers", "She likes")
    copies = [f"{verb} running in the morning{end}" for verb in verbs for end in ("", "s")]
    api = given([*copies, "The physio said to stop running until her knee heals"])
    assert_first(api, {"When should I go running?": "knee"}, within=3)


def test_copies_in_a_large_scope_leave_room_for_the_rest(given):
    api = given(["Told to give up green tea, which upsets her stomach badly"], embedder=False)
    remember_all(api, ["Likes green tea"] * 1000)
    assert_first(api, {"green tea": "stomach"}, within=2)


@pytest.mark.parametrize("fields", [{}, {"thread": "t", "speaker": "user"}])
def test_a_plain_fact_comes_before_chatter(given, fields):
    chatter = "On Friday I told Ann, Raj and Bo that we should really change the door code, ha"
    api = given([{"content": one, **fields} for one in ("door code: 4471", chatter)])
    assert_first(api, {"door code": "4471", "What is the door code?": "4471"})


@pytest.mark.parametrize("embedder", [True, False])
def test_names_numbers_and_identifiers_are_told_apart(given, embedder):
    asked = {
        "Will fixed the gate": ["Who is Will?", "Will's job"],
        "Haven is the new neighbour": ["who is haven"],
        "Asked IT for a laptop": ["What about IT?"],
        "Runs version 2.10.1": ["2.10.1"],
        "Runs version 2.1.10": ["v2.1.10"],
        "The deposit was 12500": ["12,500"],
        "Ticket OPS-4412 is open": ["ops4412", "OPS-4412"],
        "The proxy is http://10.2.3.4:8080/x": ["10.2.3.4"],
        "The printer is 10.4.3.2": ["10.4.3.2"],
        "parse_http_header is slow": ["parseHttpHeader", "ParseHTTPHeader"],
        "Saw an XMLSyntaxError": ["syntax error"],
        "The solver is in F#": ["what is in F#?"],
        "The driver is in C": ["what is in C?"],
        "The game is in C++": ["c++"],
        "Is asthmatic": ["asthma"],
        "Has epilepsy": ["epileptic"],
    }
    others = ["She will call, but I don't know when and haven't asked", "Will you water it?"]
    api = given([*asked, *others], embedder=embedder)
    assert_first(api, {query: text for text, queries in asked.items() for query in queries})


def test_scripts_that_the_model_does_not_know_go_by_their_words(given):
    asked = {
        "Η γάτα μου κοιμάται πολύ": "γάτες",
        "Купила новые книги": "книга",
        "ذهبت إلى السوق": "سوق",
        "他每天早上喝茶": "她喜欢茶吗",
        "犬を飼っています": "犬は好き?",
        "개를 키워요": "개 이름",
    }
    api = given(asked)
    for text, query in asked.items():
        assert found(api, query) == [text], query
    for query in ("φορολογική δήλωση", "ремонт машины 2024", "تأمين صحي", "税务申报", "세금 신고"):
        assert found(api, query) == [], query


def test_the_user_outranks_the_assistant_unless_that_is_asked_about(given):
    turns = [
        {"role": "user", "content": "I'm saving for a trip to Peru, and have 900 so far"},
        {"role": "assistant", "content": "For a trip to Peru I recommend saving in a new account."},
        {"role": "assistant", "content": "Which sport do you do at the weekend?"},
        {"role": "user", "content": "Fencing, mostly."},
    ]
    api = given([])
    named = [one | {"name": "Maya" if one["role"] == "user" else "Jo"} for one in turns]
    api.post("/v1/messages", {"messages": named, "thread": "t"})
    asked = {"saving for the Peru trip": "900", "What did you recommend for Peru?": "account"}
    assert_first(api, asked | {"Jo on the Peru trip": "account", "Which sport do I do?": "Fencing"})


@pytest.mark.parametrize(
    ("query", "statement", "background"),
    [
        ("Where do I live?", "We moved to Denver last week", []),
        ("Where do I live?", "We bought a flat in Leeds", []),
        ("Where do I work?", "I started at Medtronic on Monday", []),
        ("Where do I live?", "We moved to Denver last week", BACKGROUND),
        ("Where do I live?", "We moved to Denver last week", ["I live in Austin"]),
    ],
)
def test_a_statement_that_only_implies_the_answer_is_found(given, query, statement, background):
    api = given([{"content": statement, "speaker": "user", "thread": "t"}], background=background)
    assert statement in found(api, query)[:2]
    assert found(api, "What is the capital of Peru?") == found(api, "tax return") == []


def test_a_message_finds_the_conversation_that_it_carries_on(given):
    threads = {
        "garden": ["The compost is ready", "Slugs ate the lettuce", "The plan has three steps"],
        "taxes": ["The receipts are in a box", "The return is due soon", "The plan has two steps"],
    }
    turns = [
        {"content": content, "thread": thread, "speaker": "user"}
        for thread, contents in threads.items()
        for content in contents
    ]
    api = given(turns, embedder=False)
    for message, plan in {
        "I spread the compost. The slugs are back. What is next in the plan?": "three",
        "I found the receipts. The return can go out. What is next in the plan?": "two",
    }.items():
        assert plan in next(hit for hit in found(api, message) if "plan" in hit)


def test_a_message_prefers_a_recent_thread_and_pushes_no_belief_down(given):
    turns = [
        {"content": f"The budget is {amount}", "thread": amount, "days_ago": days_ago}
        for amount, days_ago in (("900", 1), ("700", 30))
    ]
    api = given(turns, [{"predicate": "budget", "value": "800"}], embedder=False)
    hits = recall(api, "Hello. It is me. And the budget?", explain=True, retention_weight=0)
    aged = [hit["content"] for hit in hits if "thread_age" in hit["explanation"]]
    assert len(hits) == 3 and aged == ["The budget is 700"]
    [belief] = [hit for hit in hits if hit["kind"] == "belief"]
    assert "thread_off_topic" not in belief["explanation"]
