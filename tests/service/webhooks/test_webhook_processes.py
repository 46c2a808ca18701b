"""Webhooks with real servers, kills and restores."""

import runpy
import shutil

import ledger
from ledger.service.capabilities import CAPABILITIES
from ledger.service.engine.ledger import Ledger
from ledger.settings import Settings
from ops.installation import wait_until
from tests.docs.pages import ROOT
from tests.support.api import HTTP, Api


def test_a_server_that_is_killed_in_mid_delivery_sends_that_message_again(installation, receiver):
    token = "t" * 16
    installation.env |= {"LEDGER_WEBHOOK_ALLOWED_HOSTS": "127.0.0.1", "LEDGER_METRICS_TOKEN": token}
    installation.env["LEDGER_LOG_REQUESTS"] = "all"
    key = installation.key()
    receiver.answering.clear()
    with installation.serving() as killed:
        api = Api(killed.url, key)
        webhook = api.post("/v1/webhooks", {"url": receiver.url, "types": ["belief.*"]})
        a, b = (api.believe(subject, "p", "v")["id"] for subject in "ab")
        wait_until(lambda: receiver.requests, "the first attempt")
        metrics = HTTP.get(f"{killed.url}/metrics", headers={"Authorization": f"Bearer {token}"})
        [lag] = [
            line
            for line in metrics.text.splitlines()
            if line.startswith("ledger_subscription_lag_events") and webhook["id"] in line
        ]
        assert lag.endswith(" 2.0")
        killed.kill()
    receiver.answering.set()
    settings = Settings(home=installation.home, database_url=installation.database_url)
    with Ledger(settings, CAPABILITIES) as direct, direct.database.write() as connection:
        connection.execute("DELETE FROM leases")  # As if the dead server's had run out.
    with installation.serving() as server:
        wait_until(lambda: len(receiver.requests) == 3, "the rest")
    assert [message["data"]["id"] for message in receiver.verified(webhook["secret"])] == [a, a, b]
    assert webhook["secret"][6:] not in killed.output + server.output


def test_a_restore_does_not_bring_back_a_deleted_webhook(tmp_path, receiver):
    def opened():
        settings = {"webhook_allowed_hosts": "127.0.0.1"}
        return ledger.open(tmp_path, jobs=False, embedder=None, settings=settings)

    with opened() as client:
        deleted, kept = (client.webhooks.create(receiver.url, ["*"]) for _ in range(2))
    shutil.copy(tmp_path / "ledger.db", tmp_path / "backup")
    with opened() as client:
        client.webhooks.delete(deleted.id)
    shutil.copy(tmp_path / "backup", tmp_path / "ledger.db")
    with opened() as client:
        assert [webhook.id for webhook in client.webhooks.list()] == [kept.id]


def test_the_example_hears_of_its_conflict(capsys):
    runpy.run_path(str(ROOT / "examples/webhook_receiver.py"), run_name="__main__")
    assert capsys.readouterr().out == "user:ines location: Ghent or Tartu?\n"
