import json
from random import Random

import pytest

from ledger.wire.secret_items import mask_item
from ledger.wire.secrets import mask
from tests.support.secrets import HARMLESS, MARKED, PRIVATE_KEY, clear, jumbles, masked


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


def test_an_item_loses_its_secrets_and_stays_valid_for_the_provider():
    opaque = "q7Zt3XKb9LmW2vRc8NfJ5hYd1GsP6aUe"
    arguments = {"password": "a 'b", "pin": 4821, "pem": PRIVATE_KEY, "file_id": opaque, "n": 1}
    items = [
        {"type": "function_call", "call_id": opaque, "arguments": json.dumps(arguments)},
        {"type": "function_call_output", "output": '{"data":  ["no secret"]}'},
        {"type": "reasoning", "encrypted_content": opaque, "content": [{"text": "PIN 4821"}]},
        {"content": [{"text": f"Use {opaque}"}, {"image_url": f"data:image/png;base64,+{opaque}"}]},
    ]
    (call, result, reasoning, message), count = masked_items = mask_item(items)
    hidden = dict.fromkeys(("password", "pin", "pem"), "[masked]")
    assert json.loads(call["arguments"]) == arguments | hidden and call["call_id"] == opaque
    assert result == items[1] and reasoning == items[2] | {"content": []}
    assert message["content"] == [{"text": "Use [masked]"}, items[3]["content"][1]]
    assert count == 5 and mask_item(masked_items[0]) == (masked_items[0], 0)
