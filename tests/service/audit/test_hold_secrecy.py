"""Telling someone of a legal hold may defeat it, so its id leads nowhere for them."""

import pytest

from tests.support.console import Console
from tests.support.decisions import decision, record

READERS = {
    "held user": lambda api: api.with_key(user_id="ines"),
    "backend": lambda api: api.with_key(),
    "admin as the user": lambda api: api.scoped("ines"),
}


@pytest.mark.parametrize("who", READERS)
def test_a_hold_cannot_be_read_or_cited_by_its_id(api, who):
    hold = api.post("/v1/holds", {"user_id": "ines", "reference": "fraud-case"})["id"]
    record(api, decision(user_id="ines", evidence=[hold]))
    reader = READERS[who](api)
    replay = reader.send("GET", "/v1/decisions/d1/replay")
    assert replay.is_success and "fraud-case" not in replay.text
    record(reader, decision("d2", evidence=[hold]), status=422)
    reader.believe("user:ines", "p", 1, 422, derived_from=[hold])
    if not reader.headers:
        assert Console(reader).get(f"/records/{hold}").status_code == 404
    assert "fraud-case" in Console(api).read(f"/records/{hold}")
