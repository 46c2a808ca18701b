"""Words, pieces, excerpts and dates."""

import random
from datetime import date, timedelta

import pytest

from ledger.recall.dates import periods_in
from ledger.recall.excerpts import excerpt
from ledger.recall.pieces import pieces_of, sentences_of
from ledger.recall.terms import further_terms
from ledger.recall.words import words_of

EPOCH, WEDNESDAY = date(1970, 1, 1), date(2024, 1, 10)


def test_sentences_add_up_to_the_text_and_an_excerpt_is_a_part_that_fits():
    rng = random.Random(1)
    for _ in range(200):
        bits = ["bee", "hive ", ". ", "\n", "猫。", "x" * 300, " ", "?"]
        text, most = "".join(rng.choices(bits, k=rng.randrange(60))), rng.randrange(400)
        assert "".join(sentences_of(text)) == text
        assert all(len("".join(piece)) <= 250 for piece in pieces_of(text))
        part = excerpt(text, "hive", most)
        assert len(part) <= most and part.strip("…") in text


def test_an_excerpt_has_the_rarest_word_of_the_query_and_marks_its_cuts():
    filler = "The budget was discussed. " * 40
    part = excerpt(f"{filler}Odo's budget is for peanuts. {filler}", "peanut budget", 60)
    assert part == "…Odo's budget is for peanuts. The budget was discussed.…"


@pytest.mark.parametrize(
    ("query", "first", "last"),
    [
        ("last week", "2024-01-01", "2024-01-07"),
        ("last month", "2023-12-01", "2023-12-31"),
        ("2 months ago", "2023-11-01", "2023-11-30"),
        ("in the past three days", "2024-01-07", "2024-01-10"),
        ("last Wednesday", "2024-01-03", "2024-01-03"),
        ("what did I do this weekend", "2024-01-06", "2024-01-07"),
        ("the day before yesterday", "2024-01-08", "2024-01-08"),
        ("the Friday of last week before 4 May 2023", "2023-05-04", "2023-05-04"),
        ("29 February", "2024-02-29", "2024-02-29"),
        ("on 25/12/2023", "2023-12-25", "2023-12-25"),
        ("2023-02", "2023-02-01", "2023-02-28"),
        ("in 2021", "2021-01-01", "2021-12-31"),
    ],
)
def test_a_period_is_read(query, first, last):
    [period] = periods_in(query, [2023, 2024], (WEDNESDAY - EPOCH).days)
    assert [str(EPOCH + timedelta(day)) for day in period] == [first, last]


@pytest.mark.parametrize(
    "query",
    ["may I ask Jan", "on 31 February 2023", "0000-00-00", "port 2022", "What shall I cook today?"],
)
def test_words_that_only_look_like_dates_name_none(query):
    assert periods_in(query, [2023], 0) == []


def test_plain_text_has_the_same_words_and_terms_as_text_with_an_accent():
    """Plain text takes a quicker way."""
    rng = random.Random(1)
    bits = ["getUser", "won't", "1,250", "C++", "F#", "a_b", "10.0.1", "Will", "5k", *" \t\n-,.'x"]
    for _ in range(500):
        text = "".join(rng.choices(bits, k=rng.randrange(12)))
        assert words_of(f"{text} é") == [*words_of(text), "e"]


@pytest.mark.parametrize("token", ["getUser", "get_user", "5k", "mp3", "a.b", "XMLHttp", "to/from"])
def test_an_identifier_has_its_terms_wherever_it_stands(token):
    alone = further_terms(token)
    assert alone
    assert further_terms(f"{token} so ({token}), or\n{token}") == alone * 3
