from random import Random

import pytest

from ledger.wire.secrets import mask
from tests.support.secrets import HARMLESS, MARKED, clear, jumbles, masked


@pytest.mark.parametrize("text", MARKED)
def test_all_of_a_secret_is_masked_and_nothing_else(text):
    assert mask(clear(text)) == masked(text)


@pytest.mark.parametrize("text", HARMLESS)
def test_talk_of_secrets_code_and_other_numbers_are_left_alone(text):
    assert mask(text) == (text, 0)


def test_masking_twice_changes_nothing():
    for text in jumbles(Random(1), 1000):
        once, _ = mask(text)
        assert mask(once) == (once, 0)
        assert once != "[masked]" or len(text.split()) < 12
