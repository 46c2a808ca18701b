"""A record comes back from its `state` column as it went in."""

import pytest
from msgspec import msgpack

from ledger.projections.beliefs.beliefs import BELIEFS
from ledger.store.states import pack
from ledger.wire.beliefs import Belief
from ledger.wire.codec import decode, encode


@pytest.mark.parametrize(
    "value", [2**63, 2**64, -(2**63) - 1, {"a": [10**30]}, 1.0, -0.0, True, "{", "é😀", [[], {}]]
)
def test_a_value_is_read_back_exactly(api, value):
    made = api.believe("s", "p", value)
    assert encode(api.get(f"/v1/assertions/{made['id']}")["value"]) == encode(value)


def test_a_state_from_before_a_field_was_added_gets_its_default(api):
    belief = decode(Belief, encode(api.believe("s", "p", "v")))
    fields = msgpack.decode(pack(belief))
    assert BELIEFS.decode(msgpack.encode(fields[:-1])) == belief


def test_a_state_takes_under_half_the_bytes_of_its_json(api):
    belief = decode(Belief, encode(api.believe("s", "p", "v")))
    assert len(pack(belief)) < len(encode(belief)) / 2
    assert BELIEFS.decode(pack(belief)) == BELIEFS.decode(encode(belief)) == belief
