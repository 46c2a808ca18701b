"""Events that were stored one and two versions ago give the same ledger as today's.

No event has a second version yet, so here a turn is given a past: today's format counts as
version 3, and the log is written as releases with versions 1 and 2 would have written it.
"""

import json

import pytest
from msgspec import field
from msgspec.structs import asdict, replace

from ledger.domain.memories.memory_events import TurnRecorded
from ledger.projections.memories.memories import MEMORIES
from ledger.store.log import log
from ledger.wire.codec import encode
from tests.support.chats import add, chat
from tests.support.site import Site


class TurnV2(TurnRecorded, kw_only=True):
    """Its text was a list of words."""

    VERSION = 2
    content: list[str] = field(name="words")

    def upcast(self):
        return TurnRecorded(**asdict(self) | {"content": " ".join(self.content)})


class TurnV1(TurnV2, kw_only=True):
    """Its importance was a percentage, too."""

    VERSION = 1

    def upcast(self):
        return TurnV2(**asdict(self) | {"importance": self.importance / 100})


def as_stored_in(version, turn):
    fields = asdict(turn) | {"content": turn.content.split(" ")}
    if version == 1:
        return TurnV1(**fields | {"importance": turn.importance * 100})
    return TurnV2(**fields) if version == 2 else turn


@pytest.fixture
def api(new_database, monkeypatch):
    """A tenant with one turn of each version. Its live read models never saw an old one."""
    monkeypatch.setattr(TurnRecorded, "VERSION", 3)
    monkeypatch.setattr(MEMORIES, "events", [*MEMORIES.events, TurnV1, TurnV2])
    seal = log.seal

    def seal_as_then(tenant_id, entries, _bodies):
        old = [replace(entry, event=as_stored_in(entry.position, entry.event)) for entry in entries]
        return seal(tenant_id, old, [encode(entry.event) for entry in old])

    with new_database() as place, Site(*place) as site:
        api = site.tenant()
        with monkeypatch.context() as earlier:
            earlier.setattr(log, "seal", seal_as_then)
            add(api, chat("U1 A1 U2"))
        assert [line["version"] for line in lines_of(api)] == [1, 2, 3]
        yield api


def lines_of(api):
    return api.get("/v1/events")["items"]


def turns_of(api):
    return api.items("/v1/messages", thread="t")


def test_old_versions_are_rebuilt_replayed_exported_and_imported_whole(api, tmp_path):
    turns, lines, path = turns_of(api), lines_of(api), tmp_path / "export.jsonl"
    expected = [(turn["id"], turn["content"], turn["importance"]) for turn in turns]

    def facts(records):
        return sorted((turn["id"], turn["content"], turn["importance"]) for turn in records)

    assert api.differences() == []
    api.cli("rebuild", "memories")
    assert facts(turns_of(api)) == expected

    api.cli("export", "--output", path)
    assert api.cli_json("verify", path)["events"] == 3
    for source in ([], ["--file", path]):
        assert facts(api.cli_json("replay", *source)["memories"]) == expected

    with Site(tmp_path / "elsewhere", None) as elsewhere:
        copy = elsewhere.tenant()
        copy.cli("import", path)
        assert facts(turns_of(copy)) == expected
        assert lines_of(copy)[:3] == lines_of(api) == lines
    assert "words" in json.loads(lines[0]["body"])


def test_an_old_version_is_erased_and_a_resend_does_not_bring_it_back(api):
    first, _its_reply, *others = turns_of(api)
    assert api.post("/v1/erasures", {"id": first["id"]})["records"] == 2
    add(api, chat("U1 A1 U2"))
    assert [turn["id"] for turn in turns_of(api)] == [turn["id"] for turn in others]
    assert api.differences() == []
