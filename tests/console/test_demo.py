import re

import pytest

from ledger.service import demo
from ledger.service.demo import story as script
from ledger.wire.errors import ConflictError
from ops.installation import Installation, Process
from ops.postgres import free_port
from tests.support.api import Api
from tests.support.console import Console


def test_the_demo_runs_twice_and_a_first_serve_still_prints_its_key(tmp_path):
    installation, positions = Installation(tmp_path, None), []
    for said in ("is now", "was already"):
        port = free_port()
        server = Process(
            [*installation.program, "demo", "--port", str(port)], installation.env, port
        )
        try:
            server.wait_until_ready()
            key = re.search(rf"{server.url}/console/sign-in#key=(\w+)", server.output)[1]
            api = Api(server.url, key)
            assert f"The story {said} in the tenant demo" in server.output
            assert "By boat to Mill Pond" in Console(api).read("/")
            positions.append(api.position)
        finally:
            server.stop()
    assert positions[0] == positions[1]
    installation.env["LEDGER_FIRST_KEY"] = "false"
    with installation.serving() as server:
        assert "LEDGER_API_KEY" not in server.output
    del installation.env["LEDGER_FIRST_KEY"]
    with installation.serving() as server:
        api = Api(server.url, re.search(r"LEDGER_API_KEY=(\w+)", server.output)[1])
        assert (api.get("/v1/status")["tenant"], api.position) == ("default", 0)


def test_the_demo_refuses_a_tenant_that_has_a_key_or_an_event(lite):
    with_key = lite.tenant()
    with pytest.raises(ConflictError, match="is in use"):
        demo.load(lite.ledger, with_key.caller)
    with_key.believe("hive", "queen", "marked")
    assert "--tenant" in with_key.cli("demo", "--port", free_port(), exits=1).stderr
    assert with_key.position == 1


def test_an_interrupted_demo_leaves_nothing_and_can_be_run_again(site, monkeypatch):
    def interrupt(_story):
        raise KeyboardInterrupt

    caller = site.ledger.local("interrupted", create=True)
    with monkeypatch.context() as patch:
        patch.setattr(script._Story, "put_it_right", interrupt)
        with pytest.raises(KeyboardInterrupt):
            demo.load(site.ledger, caller)
    assert demo.load(site.ledger, caller)
    assert site.tenant("interrupted").differences() == []


def test_the_storys_wrong_decision_was_one_that_its_policy_had_earned(story):
    decision = story.get("/v1/decisions/birthday-cake")
    then = {"as_of": decision["decided_at"], "policy": decision["policy"]}
    earned = story.get("/v1/reflex-policy", **then)["thresholds"][decision["question"]]
    assert earned["threshold"] <= decision["confidence"] and not decision["verdict"]["correct"]
