"""Documents, those who follow the log, and the calibrated curve."""

from concurrent.futures import ThreadPoolExecutor

from playwright.sync_api import expect

from ledger.console.wording import share
from ledger.service.webhooks import deliveries
from tests.console.test_console_browser import MARKUP, link
from tests.support.desk import on_postgres, on_sqlite
from tests.support.receiver import Receiver


@on_postgres
def test_documents_are_listed_and_read_by_those_who_see_them(desk):
    api = desk.api
    text = "".join(f"# Rule {number}\nKeep rule {number}.\n\n" for number in range(51))
    handbook = {"text": text, "title": "Handbook", "visibility": "public"}
    api.call("PUT", "/v1/documents/notes", handbook)
    api.call("PUT", "/v1/documents/notes", {"text": "Bees", "title": MARKUP, "user_id": "ines"})

    tab = desk.open("documents")
    expect(tab.locator(".rows li")).to_contain_text([MARKUP, "51 passages"])
    link(tab, MARKUP).click()
    expect(tab.get_by_role("article")).to_have_count(1)
    tab.get_by_role("link", name="Passage of").click()
    expect(link(tab, "Forget")).to_be_visible()
    link(tab, MARKUP).click()
    expect(tab.get_by_role("article")).to_contain_text("Bees")

    stranger = desk.open("documents", "reader", user_id="odo")
    expect(stranger.locator(".rows li")).to_have_count(1)
    link(stranger, "Handbook").click()
    expect(stranger.get_by_role("article")).to_have_count(50)
    stranger.get_by_role("link", name="Further").click()
    expect(stranger.get_by_role("article")).to_contain_text("Keep rule 50.")


@on_sqlite
def test_the_status_says_who_is_behind_and_why(desk):
    api = desk.api
    with Receiver() as receiver:
        receiver.answers = [500]
        hook = api.post("/v1/webhooks", {"url": receiver.url, "types": ["belief.*"]})
        desk.callback(api.call, "DELETE", f"/v1/webhooks/{hook['id']}")
        api.call("PUT", "/v1/subscriptions/warehouse", {})
        api.call(
            "PATCH", "/v1/subscriptions/warehouse", {"after": 0, "position": 0, "error": MARKUP}
        )
        api.believe("hive", "queen", "marked")
        api.believe("user:ines", "hobby", "bees")
        api.post("/v1/erasures", {"user_id": "ines", "reference": "e-1"})
        api.call("PUT", "/v1/subscriptions/mirror", {"after": api.position})
        with ThreadPoolExecutor() as elsewhere:  # Playwright has this thread's event loop.
            elsewhere.submit(list, deliveries.deliver(api.ledger)).result()
        tab = desk.open("status")

    mirror, warehouse = (tab.locator("#subscriptions li").nth(place) for place in (0, 1))
    expect(tab.locator("#subscriptions li")).to_have_count(2)
    expect(mirror).to_contain_text("up to date")
    for words in (MARKUP, f"{api.position} events behind", "1 erasure not yet handled"):
        expect(warehouse).to_contain_text(words)
    for words in (receiver.url, "retrying", "500", "1 erasure not yet handled"):
        expect(tab.locator("#webhooks")).to_contain_text(words)
    assert hook["secret"] not in tab.content()

    auditor, writer = desk.open("status", "auditor"), desk.open("status", "writer", user_id="odo")
    expect(auditor.locator("#subscriptions")).to_contain_text(hook["id"])
    assert receiver.url not in auditor.content() and "warehouse" not in writer.content()


@on_sqlite
def test_the_curve_has_the_bounds_that_an_agent_is_told_and_weak_bands_are_left_out(desk):
    api = desk.api
    made = [(0.99, True)] * 900 + [(0.9, True)] * 10 + [(0.9, False)] + [(0.8, True)] * 60
    decisions = [
        {"id": f"d{n}", "question": "refund", "choice": "yes", "confidence": confidence}
        for n, (confidence, _) in enumerate(made)
    ]
    outcomes = [
        {"id": f"o{n}", "decision_id": f"d{n}", "correct": right}
        for n, (_, right) in enumerate(made)
    ]
    api.post("/v1/decisions", {"decisions": decisions})
    api.post("/v1/decisions", {"outcomes": outcomes})
    tab = desk.open("calibration", "reader")
    expect(tab.get_by_role("img", name="Calibrated curve").locator("rect")).to_have_count(3)
    tab.get_by_text("Show the curve as a table").click()
    told = api.get("/v1/calibration/estimate", question="refund", confidence=0.9)
    bounds = f"{share(told['low'])}–{share(told['high'])}"
    row = tab.get_by_role("region", name="Calibrated curve").get_by_role("row", name="90%–95%")
    expect(row.get_by_role("cell")).to_have_text(["90%–95%", "11", "87.5%", bounds])
    expect(tab.locator("#page")).to_contain_text("It must still ask at 90%–95%")
    expect(tab.locator("rect.weak")).to_have_attribute("x", "90.0%")
