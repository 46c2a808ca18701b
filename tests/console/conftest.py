"""Chromium, and a server on SQLite alone for what does not depend on the database."""

import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

from ledger.service import demo
from tests.support.desk import JWT_SETTINGS, Desk
from tests.support.extractor import scripted_model
from tests.support.site import Site

# Nothing but the server under test can be reached.
_OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@pytest.fixture(scope="session")
def _lite_site(tmp_path_factory):
    with Site(tmp_path_factory.mktemp("console"), None) as site:
        yield site


@pytest.fixture
def lite(_lite_site):
    _lite_site.clock.micros = None
    return _lite_site


@pytest.fixture(scope="session")
def story(_lite_site):
    """The demo's tenant. Tests share it, and so only read it."""
    _lite_site.clock.set("2026-03-31T12:00:00Z")
    demo.load(_lite_site.ledger, _lite_site.ledger.local("story", create=True))
    _lite_site.clock.micros = None
    return _lite_site.tenant("story")


# Playwright keeps an event loop running in this thread, so it must not outlive its module.
@pytest.fixture(scope="module")
def browser():
    program = os.environ.get("LEDGER_TEST_CHROMIUM") or shutil.which("chromium")
    if program is None:
        reason = "Chromium was not found; install it or set LEDGER_TEST_CHROMIUM"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=_OFFLINE)


@pytest.fixture
def tab(browser, lite):
    """The test fails if the browser reports a fault, or asks another host for anything."""
    context = browser.new_context(base_url=lite.url, timezone_id="Asia/Kathmandu")
    page, faults = context.new_page(), []
    page.on("console", lambda said: said.type in ("error", "warning") and faults.append(said.text))
    page.on("pageerror", faults.append)
    page.on("request", lambda sent: sent.url.startswith(lite.url) or faults.append(sent.url))
    yield page
    context.close()
    assert faults == []


@pytest.fixture(scope="session")
def _model():
    with scripted_model() as model:
        yield model


@pytest.fixture(scope="session")
def full_site(new_database, _model):
    """On each database, with JWT, an extractor, and webhooks to loopback."""
    extractor = {"extractor": "tiny", "extractor_url": f"{_model.url}/v1"}
    settings = {**JWT_SETTINGS, **extractor, "webhook_allowed_hosts": "127.0.0.1"}
    with new_database() as place, Site(*place, **settings) as site:
        yield site


@pytest.fixture
def desk(browser, full_site, _model):
    """A new tenant, whose admin has signed in with a JWT. Live must equal rebuilt afterwards."""
    with Desk(browser, full_site.tenant(), _model) as desk:
        yield desk
    assert desk.faults == [] and desk.api.differences() == []
