"""Reading a model's reply, and the checks that need no ledger."""

import pytest

from ledger.domain.extraction.replies import UnreadableError, facts_in
from ledger.domain.intake import quotes
from ledger.wire.secrets import names_a_secret, spans

ANSWER = '{"facts": [{"quote": "a ``` </think> {"}]}'


@pytest.mark.parametrize(
    "reply",
    [
        ANSWER,
        f"```json\n{ANSWER}\n```",
        f"Here they are {{as asked}}:\n```\n{ANSWER}\n```\nAnything else?",
        f'<think>Maybe {{"facts": []}} or {{"facts": [</think>\n```json\n{ANSWER}```',
        f"so that is all</think>{ANSWER}",
    ],
)
def test_the_answer_is_found_in_a_fence_or_after_thinking(reply):
    assert facts_in(reply, 10) == [{"quote": "a ``` </think> {"}]


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "Sorry, no.",
        "{}",
        '{"facts": null}',
        ANSWER[:-2],
        '<think>{"facts": []}',
        '{"a":' * 9999,
    ],
    ids=lambda reply: reply[:20],
)
def test_what_cannot_be_read_is_not_taken_for_no_facts(reply):
    with pytest.raises(UnreadableError):
        facts_in(reply, 10)


def test_a_quote_may_differ_in_case_spacing_and_marks_alone():
    said = quotes.folded("I\u2019m at the \u201cCafe\u0301\u201d\n now")
    assert quotes.is_in("i'm  at the 'caf\u00e9' now", said)
    assert not any(quotes.is_in(one, said) for one in ("", " ", "''", "I am at", "at the ... now"))


@pytest.mark.parametrize(
    ("quote", "value", "expected"),
    [
        ("to Denver's east side", "east denver", True),
        ("it costs $1,200.50", 1200.5, True),
        ("I am 35", 5, False),
        ("I weigh 3.5", 35, False),
        ("it was -5", 5, False),
        ("I like cartoons", "art", False),
        ("I write C++", "C#", False),
        ("tea and mate", ["tea", "cola"], False),
        ("hello", [" "], False),
        ("hello", {"takes drugs": None}, False),
        ("yes I am", True, False),
        ("我住在北京", "北京", True),
        ("मैं दिल्ली में रहता हूँ।", "दिल्ली", True),
        ("मैं दिल्ली में रहता हूँ।", "दाल", False),
    ],
)
def test_a_value_is_made_of_the_quotes_words_and_numbers(quote, value, expected):
    assert quotes.Words(quote).support(value) is expected


@pytest.mark.parametrize(
    "text",
    [
        "My wifi password is swordfish",
        "the password for my bank account: opensesame",
        "I use hunter2 as my password",
        "PIN 4821",
        "Mein Passwort ist hunter2!x",
        "我的密码是abc12345",
        "my token is a8f3k29dk3",
        "the card number is 1234 5678 9012 3456",
        "OPENAI_API_KEY=abc",
        "use sk-proj-" + "a1" * 12,
        "card 4111 1111 1111 1111 12/29",
        "postgresql://ana:pw@host/db",
    ],
)
def test_secrets_are_found(text):
    assert spans(text)


@pytest.mark.parametrize(
    "text",
    [
        "I keep my passwords in a password manager",
        "Bitwarden is my password manager",
        "My secret is more butter, and the key is patience",
        "order 4111 1111 1111 1112, call +1 415 555 0100",
        "Ich habe mein Passwort seit 2020 nicht geändert",
        "Spinning is my sport, and I use sk-learn",
    ],
)
def test_talk_of_such_things_is_no_secret(text):
    assert not spans(text)


def test_a_predicate_can_name_a_secret():
    assert all(map(names_a_secret, ("wifi_password", "apiKey", "pin_code", "password_for_bank")))
    assert not any(map(names_a_secret, ("password_manager", "opinion", "favourite_key")))
