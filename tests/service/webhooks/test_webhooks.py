"""Registering webhooks, and delivering to a receiver on loopback."""

import base64
import ssl
import subprocess
from contextlib import closing

import pytest

from ledger.service.webhooks import deliveries, receivers
from ledger.service.webhooks.webhooks import MOST_WEBHOOKS
from ops.installation import wait_until
from tests.support.decisions import judge
from tests.support.receiver import Receiver

PATH = "/v1/webhooks"
sqlite_only = pytest.mark.parametrize("new_database", ["sqlite"], indirect=True)


def register(api, receiver, *types, **fields):
    return api.post(PATH, {"url": receiver.url, "types": types or ["belief.*"], **fields}, 201)


def deliver(api):
    for _step in deliveries.deliver(api.ledger):
        pass


def standing(api, *names):
    [webhook] = api.items(PATH)
    return tuple(webhook[name] for name in names)


def believe(api, count, **fields):
    items = [{"subject": f"s{n}", "predicate": "p", "value": "Ghent"} for n in range(count)]
    made = api.post("/v1/assertions/batch", {"items": [item | fields for item in items]})
    return [belief["id"] for belief in made["items"]]


def test_wanted_events_arrive_signed_in_order_and_without_text(api, receiver):
    api.believe("earlier", "p", "v")
    webhook = register(api, receiver)
    api.post("/v1/memories", {"content": "Not asked for"})
    ids = believe(api, 120, user_id="ines")
    deliver(api)
    first, *_ = received = receiver.verified(webhook["secret"])
    assert [message["data"]["id"] for message in received] == ids
    assert first == {
        "type": "belief.asserted",
        "timestamp": api.get(f"/v1/assertions/{ids[0]}")["recorded_at"],
        "data": {"id": ids[0], "position": 3, "record": 3},
    }
    assert len({request.headers["webhook-id"] for request in receiver.requests}) == 120
    assert standing(api, "state", "position", "lag") == ("live", api.position, 0)


def test_a_failure_holds_back_later_messages_until_a_retry_succeeds(api, receiver, clock):
    clock.advance(seconds=0)
    webhook = register(api, receiver)
    a, b, c = believe(api, 3)
    no_date = {"retry-after": "Fri, 01 Jan 99999 00:00:00 GMT"}
    receiver.answers = [200, (500, no_date), (429, {"retry-after": "60"})]
    for seconds in (0, 0.5, 0.5, 59):
        clock.advance(seconds=seconds)
        deliver(api)
    assert [record for _type, record in receiver.told] == [a, b, b]
    assert standing(api, "state", "failures", "lag") == ("retrying", 2, 2)
    shown = api.get("/v1/status")["subscriptions"][f"webhook:{webhook['id']}"]
    assert (shown["lag"], shown["error"]) == (2, "the receiver answered 429")

    clock.advance(seconds=1)
    deliver(api)
    assert [record for _type, record in receiver.told] == [a, b, b, b, c]
    assert len({request.headers["webhook-id"] for request in receiver.requests[1:4]}) == 1
    assert standing(api, "state", "failures", "error", "retry_at") == ("live", 0, None, None)


@sqlite_only
def test_a_redirect_is_a_failure_and_410_is_the_end(api, receiver, clock):
    clock.advance(seconds=0)
    register(api, receiver)
    believe(api, 1)
    receiver.answers = [(307, {"location": f"{receiver.url}/moved"}), 410]
    deliver(api)
    assert "redirects are not followed" in standing(api, "error")[0]
    for _ in range(2):
        clock.advance(days=1)
        deliver(api)
    assert [request.path for request in receiver.requests] == ["/hook", "/hook"]
    assert standing(api, "state", "retry_at") == ("gone", None)


@sqlite_only
def test_a_receiver_that_hangs_holds_up_no_other_and_no_stop(api, receiver, clock, monkeypatch):
    clock.advance(seconds=0)
    receiver.answering.clear()
    with Receiver() as other:
        register(api, receiver)
        quick = register(api, other)
        believe(api, 2)
        with closing(deliveries.deliver(api.ledger)) as job:
            wait_until(lambda: next(job) or len(other.requests) == 2, "the other's messages")
        api.call("DELETE", f"{PATH}/{quick['id']}")
    assert standing(api, "state", "lag") == ("live", 2)
    monkeypatch.setattr(receivers, "TIMEOUT_SECONDS", 0.05)
    deliver(api)
    assert standing(api, "error", "lag") == ("no reply within 0.05 seconds", 2)


def test_an_erasure_is_always_told_and_leaves_no_id_to_send(api, receiver):
    webhook = register(api, receiver, "decision.recorded")
    judge(api, 0.9, unresolved=1, user_id="ines")
    erasure = api.post("/v1/erasures", {"user_id": "ines"})
    assert erasure["subscriptions_behind"] == [f"webhook:{webhook['id']}"]
    deliver(api)
    recorded, erased = receiver.verified(webhook["secret"])
    assert recorded["data"] == {"id": None, "position": 1, "record": 1}
    assert (erased["type"], erased["data"]["positions"]) == ("log.erased", [[1, 1]])


def test_a_deleted_webhook_is_sent_nothing_and_another_tenants_events_never(site, api, receiver):
    webhook = register(api, receiver)
    believe(site.tenant(), 1)
    deliver(api)
    believe(api, 1)
    api.call("DELETE", f"{PATH}/{webhook['id']}")
    deliver(api)
    assert receiver.requests == [] == api.items(PATH)
    assert not api.get("/v1/status")["subscriptions"]
    api.call("DELETE", f"{PATH}/{webhook['id']}", status=404)


def test_the_secret_is_given_once_and_a_copy_calls_nobody(site, api, receiver, tmp_path):
    body, once = {"url": receiver.url, "types": ["*"]}, {"Idempotency-Key": "k"}
    first, again = (api.post(PATH, body, headers=once) for _ in range(2))
    assert again == first | {"secret": None} and api.items(PATH) == [again]
    [belief] = believe(api, 1)
    api.cli("export", "-o", path := tmp_path / "log.jsonl")
    copy = site.tenant()
    copy.cli("import", path)
    believe(copy, 2)
    deliver(api)
    assert copy.items(PATH) == [] and receiver.told == [("belief.asserted", belief)]
    shown = first["secret"].removeprefix("whsec_")
    kept = path.read_text() + repr(api.sql("SELECT * FROM receipts"))
    assert shown not in kept and base64.b64decode(shown).hex() not in kept
    assert receiver.url not in path.read_text() + str(api.get("/v1/status"))


@sqlite_only
@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"url": "ftp://example.org/"}, "url: expected a URL"),
        ({"url": "https://xn--/"}, "url: "),
        ({"url": "https://ada:pw@example.org/"}, "no user or password"),
        ({"url": "https://example.org:99999/"}, "port"),
        ({"url": "http://localhost/"}, "LEDGER_WEBHOOK_ALLOWED_HOSTS"),
        ({"types": []}, "types: "),
        ({"types": ["beliefs.*"]}, "names no type"),
    ],
)
def test_a_bad_registration_is_refused_with_its_cause(api, receiver, change, cause):
    assert cause in api.post(PATH, {"url": receiver.url, "types": ["*"]} | change, 422)["detail"]
    assert api.items(PATH) == []


@sqlite_only
def test_only_an_admin_registers_and_only_so_many(api, receiver):
    body = {"url": receiver.url, "types": ["*"]}
    api.with_key("auditor").post(PATH, body, 403)
    for _ in range(MOST_WEBHOOKS):
        api.post(PATH, body)
    assert "the limit" in api.post(PATH, body, 409)["detail"]


@pytest.fixture
def lookups(monkeypatch):
    """Every name is at 127.0.0.1, and no resolver is asked."""
    asked = []

    async def look_up(host):
        asked.append(host)
        return ["127.0.0.1"]

    monkeypatch.setattr(receivers, "look_up", look_up)
    return asked


@sqlite_only
def test_the_rule_holds_at_delivery_and_the_checked_address_is_called(
    api, receiver, lookups, clock, monkeypatch
):
    clock.advance(seconds=0)
    host = f"elsewhere.test:{receiver.server_port}"
    register(api, receiver, url=f"http://{host}/hook?token=t")
    believe(api, 2)
    with monkeypatch.context() as changed:
        changed.setattr(api.ledger.settings, "webhook_allowed_hosts", None)
        deliver(api)
    assert receiver.requests == [] and "is not public" in standing(api, "error")[0]

    clock.advance(seconds=1)
    deliver(api)
    assert [(r.headers["host"], r.path) for r in receiver.requests] == [(host, "/hook?token=t")] * 2
    assert lookups == ["elsewhere.test"] * 2


@sqlite_only
def test_a_certificate_must_fit_the_name_in_the_url(api, lookups, clock, tmp_path, monkeypatch):
    clock.advance(seconds=0)
    pem = tmp_path / "receiver.pem"
    make = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=receiver.test"
    names = ["-addext", "subjectAltName=DNS:receiver.test", "-keyout", pem, "-out", pem]
    subprocess.run([*make.split(), *names], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(pem)
    monkeypatch.setattr(receivers, "_tls", lambda: ssl.create_default_context(cafile=pem))
    with Receiver(tls) as receiver:
        for name in ("receiver.test", "other.test"):
            register(api, receiver, url=f"https://{name}:{receiver.server_port}/{name}")
        believe(api, 1)
        deliver(api)
    assert [request.path for request in receiver.requests] == ["/receiver.test"]
    assert "certificate" in str([webhook["error"] for webhook in api.items(PATH)])


def test_a_conflict_is_told_while_it_waits(api, receiver):
    register(api, receiver, "conflict.waiting")
    api.call("PUT", "/v1/predicates/city", {"cardinality": "one"})
    for subject in ("ines", "odo"):
        facts = [{"subject": subject, "predicate": "city", "value": v} for v in ("Ghent", "Oslo")]
        api.post("/v1/intake", {"agent_id": "a", "correlation_id": subject, "candidates": facts})
    waiting, settled = api.items("/v1/intake/pending")
    api.post(f"/v1/intake/{settled['id']}/resolve", {"action": "keep"})
    deliver(api)
    assert receiver.told == [("conflict.waiting", waiting["id"])]


def test_each_turn_to_cooling_is_told_once_however_late(api, receiver, clock):
    register(api, receiver, "signals.cooling")
    turns, was = [], {}
    for user, mood in zip("ababaaaaaaaaaaaa", "++-+-++++-------", strict=True):
        clock.advance(minutes=1)
        kind = "gratitude" if mood == "+" else "frustration"
        signal = api.post("/v1/signals", {"user_id": user, "type": kind, "content": "x"})
        now = api.get("/v1/signals", user_id=user)["trajectory"]
        if now == "cooling" and was.get(user) != now:
            turns.append(("signals.cooling", signal["id"]))
        was[user] = now
    clock.advance(days=30)
    deliver(api)
    assert receiver.told == turns and len(turns) == 2


def test_each_suspension_is_told_for_the_target_that_is_watched(api, receiver):
    with Receiver() as strict:
        webhook = register(api, receiver, "reflex.suspended", reflex_target=0.8)
        register(api, strict, "reflex.suspended")
        for _ in range(2):
            judge(api, 0.99, right=80, policy="triage")
            judge(api, 0.99, wrong=30, policy="triage")
        deliver(api)
    assert strict.requests == []
    earlier, later = receiver.verified(webhook["secret"])
    policy = api.get("/v1/reflex-policy", policy="triage", target=0.8)
    assert earlier["timestamp"] < later["timestamp"]
    assert later["timestamp"] == policy["thresholds"]["refund"]["suspended_at"]
    assert api.get(f"/v1/decisions/{later['data']['id']}")["policy"] == "triage"
