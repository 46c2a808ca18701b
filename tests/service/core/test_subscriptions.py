"""The positions of subscriptions, and where their lag shows."""

from ledger.service.core import subscriptions
from ledger.service.operations.metrics import scrape
from ledger.wire.time import SECOND

COPY = "/v1/subscriptions/copy"


def test_lag_shows_in_the_status_and_the_metrics_until_an_erasure_is_passed(api, clock):
    auditor = api.with_key("auditor")
    api.believe("user:ines", "role", "cook")
    auditor.call("PUT", COPY, {"types": "belief.*"})
    clock.micros = api.ledger.clock() + SECOND
    erasure = api.post("/v1/erasures", {"user_id": "ines"})
    clock.micros += 60 * SECOND
    auditor.call("PUT", "/v1/subscriptions/later", {"after": 2})

    def standing():
        found = api.get("/v1/status")["subscriptions"]["copy"]
        labels = f'{{subscription="copy",tenant_id="{api.tenant_id}"}} '
        lines = scrape(api.ledger).decode().splitlines()
        gauges = [float(line.partition(labels)[2]) for line in lines if labels in line]
        behind = api.items("/v1/subscriptions", behind=erasure["position"])
        return found["lag"], found["pending_erasures"], gauges, [row["name"] for row in behind]

    assert erasure["subscriptions_behind"] == ["copy"]
    assert standing() == (2, 1, [2, 60], ["copy"])
    again = {"user_id": "ines", "dry_run": True}
    assert api.post("/v1/erasures", again)["subscriptions_behind"] == ["copy"]
    auditor.call("PATCH", COPY, {"after": 0, "position": 2})
    assert standing() == (0, 0, [0, 0], []) and api.position == 2
    assert api.post("/v1/erasures", again)["subscriptions_behind"] == []
    assert api.with_key(user_id="odo").get("/v1/status")["subscriptions"] == {}


def test_the_erase_command_names_those_that_are_behind(api):
    api.believe("user:ines", "role", "cook")
    api.call("PUT", COPY, {})
    assert "copy has not yet" in api.cli("erase", "--user", "ines", "--yes").stdout


def test_a_process_cannot_undo_a_new_start_or_a_deletion(api):
    for value in range(3):
        api.believe("s", "p", value)
    api.call("PUT", COPY, {})
    for _retry in range(2):
        api.call("PATCH", COPY, {"after": 0, "position": 2})
    assert api.call("PUT", COPY, {})["position"] == 2
    api.call("PUT", COPY, {"after": 0})
    api.call("PATCH", COPY, {"after": 2, "position": 3}, 409)
    api.with_key("auditor").call("DELETE", COPY, status=403)
    assert api.call("DELETE", COPY)["position"] == 0
    api.call("PATCH", COPY, {"after": 0, "position": 3}, 404)


def test_bad_positions_names_and_filters_are_refused(api, monkeypatch):
    api.believe("s", "p", 1)
    api.call("PUT", COPY, {"user_id": "ines", "types": "memory.*,belief.*"})
    api.call("PUT", COPY, {"user_id": "ines", "types": "belief.*, memory.*"})
    api.call("PUT", COPY, {"user_id": "odo", "types": "belief.*,memory.*"}, 409)
    api.call("PUT", COPY, {"after": 2}, 422)
    api.call("PATCH", COPY, {"after": 0, "position": 2}, 422)
    api.call("PATCH", COPY, {"after": 1, "position": 0}, 422)
    api.call("PUT", "/v1/subscriptions/webhook:x", {}, 422)
    api.with_key("writer").call("PUT", COPY, {}, 403)
    monkeypatch.setattr(subscriptions, "MOST_SUBSCRIPTIONS", 1)
    api.call("PUT", "/v1/subscriptions/another", {}, 409)
