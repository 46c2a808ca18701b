import pytest

from tests.support.receiver import Receiver
from tests.support.site import Site


@pytest.fixture(scope="package")
def _allowing_site(new_database):
    allowed = "127.0.0.1,receiver.test"
    with new_database() as place, Site(*place, webhook_allowed_hosts=allowed) as site:
        yield site


@pytest.fixture
def site(_allowing_site):
    _allowing_site.clock.micros = None
    yield _allowing_site
    # The job serves every tenant, and this test's receivers are gone.
    with _allowing_site.ledger.database.write() as connection:
        connection.execute("DELETE FROM webhooks")


@pytest.fixture
def receiver():
    with Receiver() as receiver:
        yield receiver


@pytest.fixture(autouse=True)
def _quick_job(monkeypatch):
    monkeypatch.setattr("ledger.service.webhooks.deliveries._LOOK_AGAIN_SECONDS", 0.01)
