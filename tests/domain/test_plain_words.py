import re

import pytest

from ledger.api.openapi import document
from ledger.domain.core.input_errors import in_plain_words
from ledger.domain.core.inputs import from_values
from ledger.wire.errors import ValidationError
from ledger.wire.signals import NewSignal
from ops.wiring import ROUTES

SIGNAL = {"type": "concern", "content": "hm"}


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"content": "hm"}, "missing the required field `type`"),
        ({**SIGNAL, "colour": 1}, "unknown field `colour`"),
        ({**SIGNAL, "content": ""}, "content: must not be empty"),
        ({**SIGNAL, "content": None}, "content: must be text, not null"),
        ({**SIGNAL, "user_id": 7}, "user_id: must be text, not a number"),
        ({**SIGNAL, "intensity": 2}, "intensity: must be at most 1"),
        ({**SIGNAL, "intensity": "high"}, "intensity: must be a number, not text"),
        ({**SIGNAL, "type": "worry"}, "type: must be one of .*concern, .*, not 'worry'"),
        ([], "must be an object, not a list"),
    ],
)
def test_a_refusal_names_the_field_and_what_it_must_be(given, message):
    with pytest.raises(ValidationError) as refusal:
        from_values(NewSignal, given)
    assert re.fullmatch(message, str(refusal.value))


def patterns_in(schema):
    if isinstance(schema, dict) and isinstance(schema.get("pattern"), str):
        yield schema["pattern"]
    elif isinstance(schema, dict | list):
        for part in schema.values() if isinstance(schema, dict) else schema:
            yield from patterns_in(part)


def test_every_pattern_of_the_api_has_words():
    patterns = set(patterns_in(document(ROUTES)))
    assert patterns
    for pattern in patterns:
        assert "[" not in in_plain_words(f"Expected `str` matching regex {pattern!r}", str, "")
