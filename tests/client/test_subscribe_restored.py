"""Subscriptions and webhooks after a restore, when new events take the positions of lost ones."""

import sqlite3
from contextlib import closing

import pytest

import ledger
from ledger.service.webhooks import deliveries
from tests.client.test_subscribe import Copy, believe
from tests.service.audit.test_restore import Shop
from tests.support.receiver import Receiver
from tests.support.site import Site

LOST = "has lost events.*empty any copy.*`after` 0"


@pytest.fixture
def shop(new_database):
    with new_database() as place, new_database() as backup:
        if "search_path" in (place[1] or ""):
            pytest.skip("replaces a whole database, and LEDGER_TEST_DATABASE_URL lends only one")
        made = Shop(place, backup)
        with made.running:
            yield made


def client_of(shop, api):
    return shop.running.enter_context(ledger.Client(api.url, api.key))


@pytest.mark.parametrize("begins_before_the_backup", [True, False])
def test_a_subscription_that_read_lost_events_stops_until_it_starts_again(
    shop, begins_before_the_backup
):
    copy = Copy(client_of(shop, shop.start()))
    believe(copy.client, "ada")
    if begins_before_the_backup:
        copy.run()
    copy.client = client_of(shop, shop.back_up())
    believe(copy.client, "odo", "ines")
    position = copy.run()

    api = shop.restore()
    copy.client = client_of(shop, api)
    for new in ((), ("tom", "eve", "kim")):
        believe(copy.client, *new)
        for after in (None, position):
            with pytest.raises(ledger.ConflictError, match=LOST):
                copy.run(after=after)
    api.call("PATCH", "/v1/subscriptions/copy", {"after": 1, "position": 4}, 409)
    assert copy.seen == [1, 2, 3]

    copy.rows = {}
    copy.run(after=0)
    believe(copy.client, "lee")
    copy.run()
    assert [*copy.rows.values()] == ["ada", "tom", "eve", "kim", "lee"]


def test_one_that_had_not_read_the_lost_events_goes_on(shop):
    copy = Copy(client_of(shop, shop.start()))
    believe(copy.client, "ada")
    copy.run()
    believe(client_of(shop, shop.back_up()), "odo")
    copy.client = client_of(shop, shop.restore())
    believe(copy.client, "tom")
    assert (copy.run(), copy.rows) == (2, {1: "ada", 2: "tom"})


def test_a_running_one_stops_although_it_had_saved_no_position(tmp_path):
    def copy_over(source, target):
        with closing(sqlite3.connect(source)) as old, closing(sqlite3.connect(target)) as new:
            old.backup(new)

    def restore_meanwhile(event):
        seen.append(event.data.value)
        copy_over(tmp_path / "backup", tmp_path / "ledger.db")
        with ledger.open(tmp_path, embedder=None, jobs=False) as restored:
            believe(restored, "tom", "eve")

    seen = []
    with ledger.open(tmp_path, embedder=None, jobs=False) as client:
        Copy(client).run()
        copy_over(tmp_path / "ledger.db", tmp_path / "backup")
        believe(client, "odo")
        with pytest.raises(ledger.ConflictError, match=LOST):
            Copy(client).run(on_event=restore_meanwhile, follow=True)
    assert seen == ["odo"]


def test_a_webhook_that_was_sent_lost_events_ends_and_says_what_to_do(shop):
    def serve():
        shop.running.close()
        site = Site(*shop.place, webhook_allowed_hosts="127.0.0.1")
        return shop.running.enter_context(site).tenant("shop")

    with Receiver() as told, Receiver() as spared:
        api = serve()
        api.post("/v1/webhooks", {"url": told.url, "types": ["belief.*"]})
        api.post("/v1/webhooks", {"url": spared.url, "types": ["memory.*"]})
        shop.back_up()
        api = serve()
        lost = api.believe("user:odo", "p", 1)
        list(deliveries.deliver(api.ledger))
        shop.roll_back()
        api = serve()
        api.believe("user:tom", "p", 1)
        note = api.post("/v1/memories", {"content": "bees"})
        list(deliveries.deliver(api.ledger))
    assert told.told == [("belief.asserted", lost["id"])]
    assert spared.told == [("memory.recorded", note["id"])]
    live, ended = api.items("/v1/webhooks")
    assert (live["state"], ended["state"]) == ("live", "gone")
    assert "has lost events" in ended["error"] and "register it again" in ended["error"]
