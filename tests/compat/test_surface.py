"""A program written against a release keeps working in every later one."""

import json
from copy import deepcopy

import pytest

import ledger
from tests.compat.record import RELEASES
from tests.compat.surface import breaks, snapshot


@pytest.fixture(scope="module")
def today():
    return json.loads(json.dumps(snapshot()))


def test_this_version_has_been_recorded():
    assert (RELEASES / ledger.__version__).is_dir(), "run: python -m tests.compat.record"


@pytest.mark.parametrize("release", sorted(RELEASES.iterdir()), ids=lambda path: path.name)
def test_nothing_released_is_removed_or_narrowed(today, release):
    assert breaks(json.loads((release / "surface.json").read_text()), today) == []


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
