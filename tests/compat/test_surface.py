"""A program that follows a release's user docs keeps working in every later one.

The routes, tools, commands and settings document themselves, in `/schema`, the tool list, `--help`
and the page of settings. Of the Python API, only the names in `shown/` are held.
"""

import json
from copy import deepcopy

import pytest

import ledger
from tests.compat.record import RELEASES, SHOWN
from tests.compat.surface import breaks, shown_names, snapshot

# Each has its upgrade step in the changelog.
WITHDRAWN = (
    "GET /v1/assertions/{id} query valid_at",
    "GET /v1/relationships/{id} query valid_at",
    "client.assertions.get takes valid_at",
    "client.relationships.get takes valid_at",
)


@pytest.fixture(scope="module")
def today():
    return json.loads(json.dumps(snapshot()))


def test_this_version_has_been_recorded():
    assert (RELEASES / ledger.__version__).is_dir(), "run: python -m tests.compat.record"
    assert (SHOWN / f"{ledger.__version__}.txt").is_file()


@pytest.mark.parametrize("shown", sorted(SHOWN.iterdir()), ids=lambda path: path.stem)
def test_nothing_documented_is_removed_or_narrowed(today, shown):
    released = json.loads((RELEASES / shown.stem / "surface.json").read_text())
    released["python"] = {name: released["python"][name] for name in shown.read_text().split()}
    found = {change.partition(" as ")[0] for change in breaks(released, today)}
    assert found - {f"removed: {place}" for place in WITHDRAWN} == set()


def test_a_name_is_shown_only_if_the_manuals_code_has_all_its_parts(tmp_path):
    (tmp_path / "README.md").write_text("Call `client.keys`, then revoke.\n```\ncreate()\n```")
    names = ["client.keys.create", "client.keys.revoke", "Key.create"]
    assert shown_names(names, tmp_path) == ["client.keys.create"]


def schema(surface, name):
    return surface["http"]["components"]["schemas"][name]


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (lambda s: s["http"]["paths"].pop("/v1/outcomes"), "GET /v1/outcomes"),
        (lambda s: schema(s, "Belief")["properties"].pop("tags"), "201.tags"),
        (lambda s: schema(s, "Belief")["properties"].update(subject={"type": "null"}), "be null"),
        (lambda s: schema(s, "Assertion")["required"].append("project"), "needs project"),
        (lambda s: schema(s, "NewKey")["properties"]["role"]["enum"].remove("reader"), "as reader"),
        (lambda s: schema(s, "NewSignal")["properties"]["intensity"].update(maximum=0.9), "0.9"),
        (lambda s: s["roles"].update({"GET /v1/status": "admin"}), "role admin"),
        (lambda s: s["tools"]["ko_write"]["properties"].pop("pinned"), "ko_write.pinned"),
        (lambda s: s["commands"]["ledger rebuild"]["takes"].remove("--check"), "--check"),
        (lambda s: s["settings"].remove("pool_size"), "pool_size"),
        (lambda s: s["python"]["client.assertions.create"]["takes"].remove("tags"), "takes tags"),
        (lambda s: s["python"]["Client"]["needs"].append("headers"), "needs headers"),
    ],
)
def test_a_removal_or_a_narrowing_is_found_and_an_addition_is_not(today, change, named):
    changed = deepcopy(today)
    change(changed)
    assert named in " ".join(breaks(today, changed))
    if "null" not in named and "role" not in named:
        assert breaks(changed, today) == []
