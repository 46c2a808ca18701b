"""Moving in from mem0, the MCP memory server and cognitive-memory."""

import json
from pathlib import Path

import pytest

from ledger.wire.time import Time

SAMPLES = Path(__file__).with_name("samples")
MEM0, GRAPH, LOG = (
    SAMPLES / name for name in ("mem0.json", "mcp-memory.jsonl", "cognitive-memory.jsonl")
)
sqlite_only = pytest.mark.parametrize("new_database", ["sqlite"], indirect=True)


def memories(api, *names):
    return [tuple(one[name] for name in names) for one in api.items("/v1/memories")[::-1]]


def links(api):
    first, *_ = api.items("/v1/memories")
    return [one["strength"] for one in api.items(f"/v1/memories/{first['id']}/links")]


def results(*rows, **more):
    return json.dumps({"results": rows, **more})


def test_mem0_memories_keep_their_dates_owners_and_details(api):
    summary = api.cli_json("import", MEM0, "--user", "odo")
    assert (summary["format"], summary["kinds"]) == ("mem0", {"memories": 2})
    assert memories(api, "content", "occurred_at", "user_id", "agent_id", "thread", "tags") == [
        ("Keeps bees in São Paulo", "2025-03-04T17:30:00.123456Z", "ines", "scout", "call-1", []),
        ("Is allergic to peanuts", "2025-05-06T16:45:00.000000Z", "tomas", None, None, ["health"]),
    ]
    assert memories(api, "utc_offset_minutes") == [(None,), (None,)]
    [(metadata,)] = memories(api.scoped("ines"), "metadata")
    assert metadata["topic"] == "hobbies" and metadata["mem0"]["id"] == "7b1e0c52"
    assert metadata["mem0"]["updated_at"] == "2025-04-01T10:00:00-07:00"


@sqlite_only
@pytest.mark.parametrize("around", ["[{}]", "{}", '{{"count": 1, "next": null, "results": [{}]}}'])
def test_mem0_rows_are_read_in_any_wrapping_and_from_its_javascript_library(api, file, around):
    row = {"id": "a", "memory": "Tea", "createdAt": "2025-01-02T03:04:05Z", "userId": 7}
    assert api.cli_json("import", file(around.format(json.dumps(row))))["warnings"] == []
    assert memories(api, "user_id", "occurred_at") == [("7", "2025-01-02T03:04:05.000000Z")]


@sqlite_only
@pytest.mark.parametrize(
    ("count", "more", "warning"),
    [
        (20, {}, "exactly 20"),
        (100, {}, "exactly 100"),
        (21, {}, None),
        (1, {"next": "page=2"}, "one page of several"),
    ],
)
def test_a_mem0_file_that_may_be_incomplete_gets_a_warning(api, file, count, more, warning):
    path = file(results(*({"id": n, "memory": f"Fact {n}"} for n in range(count)), **more))
    result = api.cli("import", path, "--dry-run")
    assert f"Would import: {count} (memories: {count})" in result.stdout and api.position == 0
    assert warning in result.stderr if warning else "Warning" not in result.stderr


@sqlite_only
def test_mem0s_graph_relations_are_counted_as_left_out(api, file):
    relation = {"source": "a", "relationship": "r", "target": "b"}
    path = file(results({"id": 1, "memory": "Tea"}, relations=[relation]))
    assert "Left out: 1 (graph relations" in api.cli("import", path).stdout


def test_new_text_replaces_a_memory_but_no_file_undoes_a_change_or_an_erasure(api, file):
    def version(text):
        row = {"id": "a", "memory": text, "user_id": "ines"}
        return api.cli_json("import", file(results(row, row)))["imported"]

    assert [version("Lives in Porto"), version("Lives in Faro")] == [1, 1]
    assert version("Lives in Porto") == 0 and memories(api, "content") == [("Lives in Faro",)]
    api.post(f"/v1/memories/{memories(api, 'id')[0][0]}/retract", {})
    assert version("Lives in Braga") == 0
    api.post("/v1/erasures", {"user_id": "ines"})
    assert version("Lives in Tomar") == 0 and memories(api) == []


@sqlite_only
def test_a_bad_item_of_a_document_is_named_by_its_place(api, file):
    path = file(results({"id": "a", "memory": "Tea"}, {"id": "b", "memory": None}, 3))
    report = api.cli("import", path, exits=1).stderr
    assert "item 2: memory: " in report and "item 3: " in report and api.position == 0
    assert api.cli_json("import", path, "--skip-invalid")["imported"] == 1


def test_a_knowledge_graph_becomes_beliefs_and_relationships_of_the_given_owner(api):
    summary = api.cli_json("import", GRAPH, "--user", "ines", "--agent", "scout")
    assert summary["kinds"] == {"beliefs": 4, "relationships": 2}
    ines = api.scoped("ines", "scout")
    assert ines.values("Żaneta", predicate="entity_type") == ["person"]
    observed = ines.values("Żaneta", predicate="observation", valid_at="1999-01-01")
    assert observed == ["Keeps bees", "Speaks Polish, and some Czech"]
    edges = ines.items("/v1/relationships", from_subject="Żaneta")
    assert [(e["relationship_type"], e["to_subject"], e["valid_from"]) for e in edges] == [
        ("knows", "Odo", None),
        ("works_at", "Apiary", None),
    ]
    for other in (api.scoped("tomas"), api.scoped("ines", "clerk")):
        assert other.values("Żaneta") == other.items("/v1/relationships") == []
    assert api.cli_json("import", GRAPH, "--user", "tomas")["imported"] == 6


@sqlite_only
def test_a_graph_that_has_grown_adds_only_what_is_new(api, file):
    api.cli("import", GRAPH)
    grown = GRAPH.read_text("utf-8").replace('["Keeps bees"', '["Sells honey","Keeps bees"')
    rows = [json.loads(line) for line in grown.splitlines()]
    for row in rows:
        del row["type"]
    as_read = json.dumps({"entities": rows[:2], "relations": rows[2:]}, indent=2)
    assert [api.cli_json("import", file(text))["imported"] for text in (grown, as_read)] == [1, 0]


def test_a_cognitive_memory_log_gives_the_last_state_of_each_memory_and_link(api):
    api.cli("import", LOG)
    assert memories(api, "content", "memory_type", "user_id", "importance", "stability") == [
        ("Keeps bees in São Paulo", "semantic", "ines", 0.7, 0.5),
        ("Lost a swarm", "episodic", "ines", 0.4, 0.3),
    ]
    assert memories(api, "occurred_at", "last_accessed_at", "access_count")[0] == (
        "2025-03-04T09:30:00.000000Z",
        "2025-04-01T10:00:00.000000Z",
        4,
    )
    assert links(api) == [0.4]


@sqlite_only
def test_an_imported_memory_fades_from_its_last_use_and_goes_on_counting(api, clock):
    api.cli("import", LOG)
    # 0.5 * (1 + 2 * 0.7) * (1 + 0.1 * ln 5) * 90 days
    lifetime_days = 125.382
    clock.micros = api.ledger.clock() + 10**6
    days = (clock.micros - Time.of("2025-04-01T10:00:00Z").micros) / 86_400e6
    assert memories(api, "retention")[0][0] == pytest.approx(
        2.718282 ** (-days / lifetime_days), 1e-3
    )
    api.post("/v1/recall", {"query": "bees", "user_id": "ines"})
    assert memories(api, "access_count")[0] == (5,)


@sqlite_only
def test_a_replaced_memory_is_linked_again(api, file):
    api.cli("import", LOG)
    changed = file(LOG.read_text("utf-8").replace("Lost a swarm", "Caught a swarm"))
    assert api.cli_json("import", changed)["kinds"] == {"memories": 1, "links": 1}
    assert memories(api, "content")[1:] == [("Caught a swarm",)] and links(api) == [0.4]


@sqlite_only
def test_a_link_that_comes_later_is_a_total_and_not_an_addition(api, file):
    lines = LOG.read_text("utf-8").splitlines(keepends=True)
    api.cli("import", file("".join(line for line in lines if '"link' not in line)))
    (first,), (second,) = memories(api, "id")
    api.post(f"/v1/memories/{first}/links", {"to": second, "strength": 0.1})
    api.cli("import", LOG)
    assert links(api) == [0.4]


@sqlite_only
def test_what_a_cognitive_memory_import_leaves_out_is_told(api, file):
    def line(memory_id, **fields):
        memory = {"id": memory_id, "content": memory_id, "createdAt": 1741080600000, **fields}
        return json.dumps({"type": "memory", "memory": memory}) + "\n"

    file("", "log.jsonl.1741080000000.0")
    text = (
        line("a", category="core") + line("b", isSuperseded=True) + line("c", createdAt=1741080600)
    )
    path = file(text + '{"type": "link", "a": "a", "b": "b", "strength": 1}', "log.jsonl")
    summary = api.cli_json("import", path, "--skip-invalid", "--user", "ines")
    assert memories(api, "content", "pinned", "user_id") == [("a", True, "ines")]
    assert [(bad["line"], "createdAt" in bad["cause"]) for bad in summary["invalid"]] == [(3, True)]
    older, superseded = summary["warnings"]
    assert "log.jsonl.1741080000000.0" in older and "Superseded" in superseded
    assert summary["left_out_reasons"]["links without a memory at each end"] == 1


@pytest.mark.parametrize("sample", sorted(SAMPLES.iterdir()), ids=lambda path: path.name)
def test_a_second_import_adds_nothing_even_after_an_erasure_and_a_rebuild(api, sample):
    def run(*options):
        return api.cli_json("import", sample, "--user", "ines", *options)

    count = run("--dry-run")["imported"]
    assert count > 0 and api.position == 0
    assert run()["imported"] == count
    assert (run()["imported"], run()["skipped"]) == (0, count)
    before = api.position
    api.post("/v1/erasures", {"user_id": "ines"})
    api.cli("rebuild", "imports")
    assert (run()["skipped"], api.position) == (count, before + 1)
