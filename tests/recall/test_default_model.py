"""The real model, which is fetched from Hugging Face unless it is cached."""

import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest

from ledger.recall.embedders import FEW_TEXTS, Onnx
from ledger.service.search import embeddings
from ops.installation import wait_until
from tests.support.api import Api
from tests.support.memories import found, recall, remember, remember_all
from tests.support.site import Site

FACTS = [
    "User is allergic to shellfish",
    "User went hiking at Mount Rainier on March 12",
    "User prefers dark roast coffee",
    "User runs every morning at 6am",
    "User works as a nurse",
    "User has a golden retriever",
]


@pytest.fixture(scope="module")
def site(new_database, files, tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    for source, name in zip(files, ("model.onnx", "tokenizer.json"), strict=True):
        shutil.copy(source, folder / name)
    with new_database() as place, Site(*place, embedder=str(folder)) as site:
        yield site


def embedded(api, contents, **fields):
    made = remember_all(api, contents, **fields)
    embeddings.catch_up(api.ledger, api.tenant_id)
    return made


def test_a_question_finds_its_fact_without_a_word_in_common(api):
    embedded(api, FACTS)
    assert found(api, "can they eat seafood?") == [FACTS[0]]
    assert found(api, "what food allergies does the user have?")[0] == FACTS[0]
    assert found(api, "pet dog") == [FACTS[5]]


def test_unrelated_queries_return_and_strengthen_nothing(api):
    embedded(api, FACTS)
    for query in (
        "quantum chromodynamics",
        "dark matter in distant galaxy clusters",
        "the user's PIN",
        "?",
    ):
        assert recall(api, query) == [], query
    assert api.position == len(FACTS)


def test_an_old_allergy_comes_before_200_fresh_notes(api):
    remember(api, FACTS[0], occurred_at="2020-01-01")
    embedded(api, [f"User had lunch with Odo and talked about project {n}" for n in range(200)])
    assert found(api, "what food allergies does the user have?")[0] == FACTS[0]


def test_consolidation_groups_by_meaning(api, clock):
    coffee = [
        "User grinds fresh coffee for espresso",
        "User brews coffee in a moka pot",
        "User buys coffee beans from Kenya",
        "User takes coffee without sugar",
        "User prefers dark roast coffee",
    ]
    others = ["User has a cat", "User lives in Ghent", "User plays cello", "User likes jazz"]
    others += [f"Alice likes {one}" for one in ("cats", "sailing", "chess", "opera", "maths")]
    made = embedded(api, [*coffee, *others, *FACTS[:2], *FACTS[3:]])
    clock.advance(days=100)
    [group] = api.post("/v1/consolidate")["compressed"]
    assert group["original_ids"] == [one["id"] for one in made[:5]]


def test_a_server_with_default_settings_embeds_behind_the_writes(installation, files):
    del installation.env["LEDGER_EMBEDDER"]
    key = installation.key()
    with installation.serving() as server:
        api = Api(server.url, key)
        assert api.get("/v1/status")["embedder"]["state"] == "idle"
        remember_all(api, FACTS)
        wait_until(
            lambda: api.get("/v1/status")["projections"]["embeddings"]["state"] == "live", "vectors"
        )
        assert found(api, "seafood") == [FACTS[0]]


def test_the_command_embeds_what_waits_once(installation, files):
    assert "LEDGER_EMBEDDER" in installation.run("embed", exits=1).stderr
    with Site(installation.home, installation.database_url) as site:
        remember_all(site.tenant("default"), FACTS)
    del installation.env["LEDGER_EMBEDDER"]
    counts = [json.loads(installation.run("embed", "--json").stdout) for _ in range(2)]
    assert counts == [{"embedded": len(FACTS)}, {"embedded": 0}]


def test_what_was_written_since_the_last_recall_is_found_by_meaning(api):
    embedded(api, FACTS[1:])
    assert found(api, "seafood") == []
    remember(api, FACTS[0])
    assert found(api, "seafood") == [FACTS[0]]


def test_a_script_that_ends_while_the_model_is_built_waits_for_that(tmp_path, files):
    """Python ends a daemon thread by unwinding it, which aborts the process if that meets C++."""
    code = """
import atexit, sys, threading, time
building, built = threading.Event(), []
atexit.register(lambda: print(built))
import ledger, onnxruntime
Session = onnxruntime.InferenceSession
def slow_session(*arguments):
    building.set()
    time.sleep(4)
    built.append("built")
    return Session(*arguments)
onnxruntime.InferenceSession = slow_session
ledger.open(sys.argv[1], embedder=sys.argv[2]).add("I keep bees", user_id="ada")
assert building.wait(60)
"""
    for source, name in zip(files, ("model.onnx", "tokenizer.json"), strict=True):
        shutil.copy(source, tmp_path / name)
    command = [sys.executable, "-c", code, tmp_path / "home", tmp_path]
    env = {**os.environ, "ORT_DISABLE_TELEMETRY": "1"}
    ended = subprocess.run(command, env=env, capture_output=True, text=True, timeout=120)
    assert (ended.returncode, ended.stdout, ended.stderr) == (0, "['built']\n", "")


def test_a_backlog_that_is_spread_over_cores_gives_each_text_the_vector_that_it_has_alone(files):
    model, texts = Onnx(*files), [f"{fact}, said {n} times" for n in range(6) for fact in FACTS]
    assert len(texts) > FEW_TEXTS
    assert np.array_equal(model(texts), [model([text])[0] for text in texts])
