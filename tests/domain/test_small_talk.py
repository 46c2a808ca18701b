import pytest

from ledger.domain.search.small_talk import answers, is_small_talk


@pytest.mark.parametrize(
    "text",
    ["I will. Have a good one!", "ok thx", "Good morning!", "Wow, that's so nice to hear 😊"],
)
def test_a_courtesy_is_small_talk(text):
    assert is_small_talk(text)


@pytest.mark.parametrize(
    "text",
    [
        "Thanks! I'm deaf.",
        "I can't hear well",
        "Great, 42",
        "Denver",
        "Я живу в Тарту",
        "我住在东京",
    ],
)
def test_one_fact_is_enough_to_say_something(text):
    assert not is_small_talk(text)


def test_yes_answers_only_a_real_question():
    assert answers("Yes", "Do you smoke?") and answers("I do", "Do you smoke?")
    assert not answers("Thanks!", "Do you smoke?")
    assert not answers("No", "Is there anything else I can help with?")
