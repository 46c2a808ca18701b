from urllib.parse import parse_qsl, urlsplit

from playwright.sync_api import expect

from tests.mcp.test_oauth import App
from tests.support.desk import press
from tests.support.endpoints import serving
from tests.support.site import Site


def test_a_person_sees_whose_memory_a_key_connects_and_allows_it(browser, tmp_path):
    with Site(tmp_path, None) as site, serving(lambda _call: (200, "")) as back:
        app, page = App(site.url, redirect_uris=[f"{back.url}/back"]), browser.new_page()
        api = site.tenant()
        for holder, told in (
            (api.with_key("auditor"), "Not connected: this key names no user"),
            (api.with_key("reader", user_id="ines"), "It can read it,"),
            (api.with_key(user_id="ines"), "It can read and change it,"),
        ):
            page.goto(app.authorize().headers["location"])
            page.get_by_label("Your ledger key").fill(holder.key)
            press(page, "Continue")
            expect(page.locator("main")).to_contain_text(told)
        expect(page.locator("main")).to_contain_text("the memory of ines")
        page.get_by_role("button", name="Allow").click()
        page.wait_for_url(f"{back.url}/back?*")
        code = dict(parse_qsl(urlsplit(page.url).query))["code"]
        assert app.gets_in(app.redeem(code).json())
