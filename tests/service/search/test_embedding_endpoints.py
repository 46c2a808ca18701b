"""An endpoint's refusal of a text or a batch holds up nothing, and its outage skips nothing."""

import itertools
import os
import random
import subprocess
import sys
from contextlib import ExitStack

import pytest

from ledger.service.operations.jobs import jobs_of
from ledger.service.search import embeddings
from tests.support.embedders import Words, embed_all, state_of
from tests.support.endpoints import serving, set_proxies
from tests.support.memories import found, remember, remember_all
from tests.support.site import Site

NOTES = [f"note{number}" for number in range(39)]
LIVE = ("live", 0, "ready")


@pytest.fixture
def endpoint():
    """OpenAI's protocol, answered out of order as that allows. `refuse` gives a status, or None."""

    def answer(call):
        texts = call.body["input"]
        if status := server.refuse(texts):
            return status, {"error": texts}, *server.headers
        server.accepted += texts
        data = [{"index": n, "embedding": one.tolist()} for n, one in enumerate(Words()(texts))]
        return 200, {"data": data[::-1]}

    with serving(answer) as server:
        server.refuse, server.accepted, server.headers = lambda _texts: None, [], []
        yield server


def settings_of(url):
    return {"embedder": "small", "embedder_url": url, "embedder_api_key": "hush"}


@pytest.fixture
def start(new_database, endpoint):
    """Starts the server, or starts it again, and gives its one tenant."""
    with new_database() as place, ExitStack() as running:

        def start(**settings):
            running.close()
            settings = settings_of(f"{endpoint.url}/v1/") | settings
            return running.enter_context(Site(*place, **settings)).tenant("one")

        yield start


def poison(status):
    return lambda texts: status if any("poison" in text for text in texts) else None


def error_of(api):
    return api.get("/v1/status")["projections"]["embeddings"]["error"]


def resume(api):
    """Without the wait that follows a failure."""
    api.ledger.embedder.stalled.clear()
    embed_all(api)


@pytest.mark.parametrize("status", [400, 500])
def test_a_refused_text_is_named_and_the_rest_go_on(start, endpoint, status):
    endpoint.refuse, api = poison(status), start()
    bad = remember_all(api, [*NOTES[:20], "poison ivy", *NOTES[20:], "red car"])[20]
    embed_all(api)
    assert state_of(api) == LIVE and set(NOTES) < set(endpoint.accepted)
    assert (found(api, "automobile"), found(api, "ivy")) == (["red car"], ["poison ivy"])
    assert bad["id"] in error_of(api) and "poison" not in str(api.get("/v1/status"))

    api, endpoint.calls = start(), []
    remember(api, "a doctor")
    embed_all(api)
    assert bad["id"] in error_of(api) and found(api, "physician") == ["a doctor"]
    assert "poison" not in str([call.body for call in endpoint.calls])


def test_a_refused_record_is_named_to_its_owner_until_it_is_retracted_or_erased(start, endpoint):
    endpoint.refuse, api = poison(422), start()
    belief = api.believe("ines", "fears", "poison", user_id="ines")
    memory = remember(api, "poison ivy", user_id="odo")
    embed_all(api)
    assert belief["id"] in error_of(api) and memory["id"] in error_of(api)
    seen = error_of(api.with_key(user_id="odo"))
    assert memory["id"] in seen and belief["id"] not in seen
    api.post(f"/v1/assertions/{belief['id']}/retract", {})
    api.post("/v1/erasures", {"user_id": "odo"})
    assert error_of(api) is None and state_of(api) == LIVE
    assert api.sql("SELECT record FROM embeddings") == [(belief["position"],)]


@pytest.mark.parametrize("way", ["job", "command"])
def test_a_refused_text_is_offered_again_later(start, endpoint, way):
    endpoint.refuse, api = poison(400), start()
    remember_all(api, ["poison car", "green tea"])
    embed_all(api)
    assert found(api, "automobile") == []
    endpoint.refuse = lambda _texts: None
    if way == "job":
        [job] = [job for job in jobs_of(api.ledger) if job.name == "refused_embeddings"]
        list(job.steps(api.ledger))
    else:
        assert embeddings.catch_up(api.ledger, api.tenant_id) == 1
    assert (found(api, "automobile"), error_of(api)) == (["poison car"], None)


@pytest.mark.parametrize(("status", "limit"), [(400, 10), (413, 1), (500, 10)])
def test_a_batch_limit_is_found_and_kept_to(start, endpoint, status, limit):
    endpoint.refuse, api = lambda texts: status if len(texts) > limit else None, start()
    remember_all(api, [*NOTES[:15], "red car"])
    assert found(api, "automobile") == ["red car"]
    remember_all(api, NOTES * 4)
    embed_all(api)
    assert state_of(api) == LIVE and error_of(api) is None
    assert sum(len(call.body["input"]) > limit for call in endpoint.calls) <= 7


def test_a_recall_goes_on_past_a_refused_query_or_waiting_text(start, endpoint):
    endpoint.refuse, api = poison(400), start()
    remember_all(api, ["poison ivy", "red car"])
    assert found(api, "poison") == ["poison ivy"]
    assert found(api, "automobile") == ["red car"]


def test_a_text_that_is_refused_only_after_it_has_its_vector_holds_up_nothing(start, endpoint):
    api = start()
    remember(api, "poison car")
    embed_all(api)
    endpoint.refuse, api = poison(400), start()
    remember(api, "green tea")
    embed_all(api)
    assert state_of(api) == LIVE and found(api, "automobile") == ["poison car"]


def test_a_function_that_raises_on_one_text_holds_up_nothing(start):
    words = Words()
    words.before = lambda texts: 1 / ("poison" not in texts)
    api = start(embedder=words)
    bad, _ = remember_all(api, ["poison", "red car"])
    embed_all(api)
    assert bad["id"] in error_of(api) and found(api, "automobile") == ["red car"]


def test_what_is_written_while_it_is_down_is_embedded_after_a_restart(start, endpoint):
    api = start()
    remember_all(api, ["red car", *NOTES])
    for status in (400, 401, 404, 429, 500, 503):
        endpoint.refuse, endpoint.calls = lambda _texts, status=status: status, []
        resume(api)
        assert state_of(api) == ("failed", 40, "failed") and str(status) in error_of(api)
        assert len(endpoint.calls) <= 2
    assert found(api, "car") == ["red car"]
    endpoint.refuse, endpoint.calls, api = lambda _texts: None, [], start()
    embed_all(api)
    assert len(endpoint.calls) <= 4
    assert found(api, "automobile") == ["red car"] and state_of(api) == LIVE
    sent = {(one.path, one.headers["Authorization"], one.body["model"]) for one in endpoint.calls}
    assert sent == {("/v1/embeddings", "Bearer hush", "small")}


def test_an_outage_that_comes_and_goes_skips_nothing(start, endpoint):
    api, chance = start(), random.Random(13)
    brief = [[500] * length + [None] * 99 for length in range(1, 6)]
    in_turn = [[500, None], [500, 500, None], [500, 500, None, None]]
    for answers in [*brief, *in_turn, [chance.choice([500, None, None]) for _ in range(99)]]:
        turns = itertools.cycle(answers)
        endpoint.refuse, endpoint.accepted = lambda _texts, turns=turns: next(turns), []
        remember_all(api, NOTES[:5])
        for _ in range(20):
            resume(api)
        assert state_of(api) == LIVE and error_of(api) is None
        assert set(NOTES[:5]) <= set(endpoint.accepted)


def test_a_rate_limit_is_waited_out_and_what_was_embedded_before_it_is_kept(start, endpoint):
    def refuse(texts):
        return 400 if len(texts) > 10 else 429 if "note12" in texts else None

    endpoint.refuse, endpoint.headers, api = refuse, [("Retry-After", "120")], start()
    remember_all(api, [*NOTES, "red car"])
    embed_all(api)
    assert state_of(api)[0] == "failed"
    assert 40 - state_of(api)[1] == len(set(NOTES) & set(endpoint.accepted)) > 0
    fault = api.ledger.embedder.stalled[api.tenant_id]
    assert fault._replace(until=fault.until - 60).is_fresh


@pytest.mark.parametrize("path", ["/small", "/small/", "/small/embeddings"])
def test_a_query_stays_at_the_end_of_the_url(tmp_path, endpoint, path):
    with Site(
        tmp_path, None, **settings_of(f"{endpoint.url}{path}?api-version=2024-10-21")
    ) as site:
        remember(api := site.tenant(), "red car")
        embed_all(api)
    assert {call.path for call in endpoint.calls} == {"/small/embeddings?api-version=2024-10-21"}


def test_loopback_goes_direct_and_a_proxy_is_named(start, endpoint, monkeypatch):
    with serving(lambda _call: (502, "")) as proxy:
        set_proxies(monkeypatch, HTTP_PROXY=proxy.url)
        remember(api := start(), "red car")
        assert (found(api, "automobile"), proxy.calls) == (["red car"], [])
        embed_all(api := start(embedder_url="http://embedder.invalid/v1"))
        assert f"502 through the proxy {proxy.url} of HTTP_PROXY" in error_of(api)


@pytest.mark.parametrize(
    ("key", "error"), [(" hush\n", None), ("hu\nsh", "LEDGER_EMBEDDER_API_KEY")]
)
def test_a_key_is_trimmed_or_refused_by_name(start, key, error):
    remember(api := start(embedder_api_key=key), "red car")
    embed_all(api)
    assert error in error_of(api) if error else state_of(api) == LIVE


def test_a_model_is_fetched_as_the_proxy_variables_say(tmp_path, monkeypatch):
    def fetch(hub):
        script = "from ledger.recall.embedders import files_of; files_of('some/model')"
        own = {name: text for name, text in os.environ.items() if not name.startswith("HF_")}
        own |= {"HF_ENDPOINT": hub, "HF_HOME": str(tmp_path)}
        run = subprocess.run(
            [sys.executable, "-c", script], env=own, capture_output=True, text=True
        )
        return run.stderr

    with serving(lambda _call: (403, "")) as hub, serving(lambda _call: (407, "")) as proxy:
        set_proxies(monkeypatch, HTTP_PROXY=proxy.url, NO_PROXY="127.0.0.1")
        assert "the proxy" not in fetch(hub.url) and hub.calls and proxy.calls == []
        set_proxies(monkeypatch, HTTP_PROXY=proxy.url)
        assert f"through the proxy {proxy.url}" in fetch(hub.url) and proxy.calls
