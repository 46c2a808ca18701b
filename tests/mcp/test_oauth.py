from base64 import urlsafe_b64encode
from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256
from urllib.parse import parse_qsl, urlsplit

import pytest
from mcp.client.auth import OAuthClientProvider
from mcp.shared.auth import AuthorizationCodeResult, OAuthClientMetadata

from ledger.service.access import identity
from ledger.service.access.identity import local_user
from tests.support.api import HTTP, Api
from tests.support.assistant import over_http
from tests.support.site import Site

BACK = "https://app.example/callback"
VERIFIER = "v" * 50
WRITE = {"subject": "hive", "predicate": "is", "object_value": "calm"}


@pytest.fixture
def ines(api):
    return api.with_key(user_id="ines")


def answer_of(reply, back=BACK):
    """What the browser would carry back to the app. It is never followed."""
    location = reply.headers["location"]
    assert location.startswith(back + "?")
    return dict(parse_qsl(urlsplit(location).query))


class Storage:
    tokens = client = None

    async def get_tokens(self):
        return self.tokens

    async def set_tokens(self, tokens):
        self.tokens = tokens

    async def get_client_info(self):
        return self.client

    async def set_client_info(self, client):
        self.client = client


class App:
    """A client that takes each step by hand."""

    def __init__(self, url, **metadata):
        self.url = url
        metadata = {"redirect_uris": [BACK], "token_endpoint_auth_method": "none", **metadata}
        self.id = HTTP.post(f"{url}/register", json=metadata).json()["client_id"]

    def authorize(self, **changes):
        challenge = urlsafe_b64encode(sha256(VERIFIER.encode()).digest()).decode().rstrip("=")
        asked = {"client_id": self.id, "response_type": "code", "code_challenge": challenge}
        return HTTP.get(f"{self.url}/authorize", params={**asked, "state": "s", **changes})

    def consent(self, **form):
        return HTTP.post(self.authorize().headers["location"], data=form)

    def redeem(self, code, verifier=VERIFIER, **form):
        return self.post(
            "token", grant_type="authorization_code", code=code, code_verifier=verifier, **form
        )

    def connect(self, key):
        return self.redeem(answer_of(self.consent(key=key))["code"]).json()

    def refresh(self, tokens, **form):
        return self.post(
            "token", grant_type="refresh_token", refresh_token=tokens["refresh_token"], **form
        )

    def post(self, path, **form):
        return HTTP.post(f"{self.url}/{path}", data={"client_id": self.id, **form})

    def gets_in(self, tokens):
        status = Api(self.url, tokens["access_token"]).send("GET", "/mcp").status_code
        return {405: True, 401: False}[status]


@pytest.mark.parametrize(
    ("method", "path", "mode"),
    [
        ("none", "/mcp/memory", "auto"),
        ("client_secret_post", "/mcp", "auto"),
        ("client_secret_basic", "/mcp", "legacy"),
    ],
)
def test_the_official_client_finds_registers_consents_refreshes_and_revokes(
    api, ines, method, path, mode
):
    storage, answers = Storage(), []

    async def browse(url):
        page = HTTP.get(url).headers["location"]
        assert "Hive helper" in HTTP.get(page).text
        answers.append(answer_of(HTTP.post(page, data={"key": ines.key})))

    async def come_back():
        return AuthorizationCodeResult(**answers[-1])

    metadata = OAuthClientMetadata(
        client_name="Hive helper", redirect_uris=[BACK], token_endpoint_auth_method=method
    )
    auth = OAuthClientProvider(api.url + path, metadata, storage, browse, come_back)
    with over_http(api, auth, path, mode=mode) as say:
        assert say("recall", query="hive") == "Nothing found."
        first = storage.tokens
        auth.context.token_expiry_time = 1
        ines.post("/v1/knowledge", WRITE)
        assert "calm" in say("recall", query="hive")
    assert len(answers) == 1 and storage.tokens.refresh_token != first.refresh_token

    client, last = storage.client, Api(api.url, storage.tokens.access_token)
    form = {"client_id": client.client_id, "client_secret": client.client_secret, "token": last.key}
    basic = (client.client_id, client.client_secret) if method.endswith("basic") else None
    assert last.send("GET", "/mcp").status_code == 405
    assert HTTP.post(f"{api.url}/revoke", data=form, auth=basic).status_code == 200
    assert last.send("GET", "/mcp").status_code == 401


def test_a_token_has_no_more_rights_than_its_key_and_opens_only_mcp(api, ines):
    ines.post("/v1/knowledge", WRITE)
    app = App(api.url)
    reader = Api(api.url, app.connect(api.with_key("reader", user_id="odo").key)["access_token"])
    with over_http(reader.scoped("ines")) as say:
        say("ko_resume")
        assert "needs the role writer" in say.refused("ko_write", **WRITE)
        assert say("ko_stats").startswith("Total: 0")
    admin = Api(api.url, app.connect(api.key)["access_token"])
    admin.get("/v1/keys", 401)
    admin.get("/api/me", 401)


@pytest.mark.parametrize("end", ["revoke the key", "erase the user", "let the key expire"])
def test_tokens_end_with_their_key(api, clock, end):
    clock.set("2030-01-01")
    key = api.post("/v1/keys", {"user_id": "ines", "expires_at": "2030-01-01T00:10:00Z"})
    app = App(api.url)
    tokens = app.connect(key["key"])
    assert app.gets_in(tokens)
    {
        "revoke the key": lambda: api.post(f"/v1/keys/{key['id']}/revoke"),
        "erase the user": lambda: api.post("/v1/erasures", {"user_id": "ines"}),
        "let the key expire": lambda: clock.advance(minutes=11),
    }[end]()
    assert not app.gets_in(tokens) and app.refresh(tokens).json()["error"] == "invalid_grant"


def test_a_code_needs_its_verifier_and_its_client_and_works_once(api, ines):
    app = App(api.url)
    code = answer_of(app.consent(key=ines.key))["code"]
    assert app.redeem(code, "w" * 50).json()["error"] == "invalid_grant"
    assert App(api.url).redeem(code).json()["error"] == "invalid_grant"
    assert app.refresh({"refresh_token": code}).json()["error"] == "invalid_grant"
    assert not app.gets_in({"access_token": code})
    tokens = app.redeem(code).json()
    assert app.gets_in(tokens)
    assert app.redeem(code).json()["error"] == "invalid_grant" and not app.gets_in(tokens)


def test_a_refresh_token_rotates_and_its_reuse_ends_the_grant(api, ines, clock):
    app = App(api.url)
    first = app.connect(ines.key)
    clock.advance(minutes=61)
    assert not app.gets_in(first)
    second = app.refresh(first).json()
    assert app.gets_in(second)
    clock.advance(seconds=20)
    third = app.refresh(first).json()
    clock.advance(seconds=11)
    assert app.refresh(first).status_code == 400
    assert not app.gets_in(second) and not app.gets_in(third)
    assert app.refresh(second).status_code == app.refresh(third).status_code == 400


def test_two_windows_that_refresh_at_once_both_stay_in(api, ines, clock):
    app = App(api.url)
    with ThreadPoolExecutor() as threads:
        windows = list(threads.map(app.refresh, [app.connect(ines.key)] * 2))
    for _ in range(3):
        for place, window in enumerate(windows):
            assert window.status_code == 200
            clock.advance(hours=2)
            windows[place] = app.refresh(window.json())
            assert app.gets_in(windows[place].json())
    assert len(api.sql("SELECT id FROM oauth_grants WHERE tenant_id = {tenant}")) <= 3
    app.post("revoke", token=windows[0].json()["refresh_token"])
    assert not app.gets_in(windows[1].json())


def test_an_access_token_lasts_to_its_expiry_whatever_is_refreshed(api, ines, clock):
    app = App(api.url)
    first = latest = app.connect(ines.key)
    for _ in range(3):
        clock.advance(minutes=19)
        latest = app.refresh(latest).json()
        assert app.gets_in(first)
    clock.advance(minutes=4)
    assert not app.gets_in(first) and app.gets_in(latest)


def test_a_client_that_refreshes_in_a_loop_fills_no_table(api, ines):
    app = App(api.url)
    tokens = app.connect(ines.key)
    for _ in range(40):
        tokens = app.refresh(tokens).json()
    assert app.gets_in(tokens)
    assert len(api.sql("SELECT id FROM oauth_grants WHERE tenant_id = {tenant}")) == 32


@pytest.mark.parametrize("host", ["127.0.0.1", "[::1]", "localhost"])
def test_a_loopback_address_may_have_any_port_and_no_other_change(api, ines, host):
    app = App(api.url, redirect_uris=[f"http://{host}:5000/back", BACK])
    back = f"http://{host}:61234/back"
    page = app.authorize(redirect_uri=back).headers["location"]
    code = answer_of(HTTP.post(page, data={"key": ines.key}), back)["code"]
    assert app.gets_in(app.redeem(code, redirect_uri=back).json())
    for other in (f"{back}/x", f"{back}?x", f"{back}#x", "https://app.example:8443/callback"):
        assert app.authorize(redirect_uri=other).status_code == 400


def test_offline_access_needs_no_registering(api, ines):
    app = App(api.url)
    page = app.authorize(scope="offline_access").headers["location"]
    tokens = app.redeem(answer_of(HTTP.post(page, data={"key": ines.key}))["code"]).json()
    assert app.gets_in(app.refresh(tokens, scope="offline_access").json())


def test_every_answer_names_the_issuer(api, ines):
    app = App(api.url)
    metadata = HTTP.get(f"{api.url}/.well-known/oauth-authorization-server").json()
    assert metadata["authorization_response_iss_parameter_supported"]
    replies = [app.consent(key=ines.key), app.consent(answer="deny"), app.authorize(scope="odd")]
    assert {answer_of(one)["iss"] for one in replies} == {metadata["issuer"]}


def test_a_resource_is_compared_as_a_url_at_both_steps(tmp_path):
    public = "https://ledger.example"
    with Site(tmp_path, None, public_url=public) as site:
        app, key = App(site.url), site.tenant().key
        for same in ("HTTPS://Ledger.Example/mcp", f"{public}:443/mcp/", public):
            page = app.authorize(resource=same).headers["location"].replace(public, site.url)
            code = answer_of(HTTP.post(page, data={"key": key}))["code"]
            tokens = app.redeem(code, resource=same).json()
            assert app.gets_in(tokens)
        for other in (f"{public}/MCP", f"{public}/mcp#x", f"{public}:8/mcp", "ledger.example"):
            assert answer_of(app.authorize(resource=other))["error"] == "invalid_target"
            assert app.refresh(tokens, resource=other).json()["error"] == "invalid_target"


def test_the_consent_page_says_whose_memory_it_connects(site, api):
    app = App(api.url)
    page = app.consent(key=api.with_key("reader", user_id="<ines>").key, answer="continue").text
    assert "memory of <b><bdi>&lt;ines&gt;</bdi></b>" in page and "read it," in page
    page = app.consent(key=api.key, answer="continue").text
    assert f"<bdi>{local_user(site.ledger.settings)}</bdi>" in page and "has no user" in page
    assert api.name in page
    assert api.sql("SELECT id FROM oauth_grants WHERE tenant_id = {tenant}") == []


def test_codes_and_consent_pages_expire(api, ines, clock):
    app = App(api.url)
    page, code = app.authorize().headers["location"], answer_of(app.consent(key=ines.key))["code"]
    assert HTTP.get(page[:-1]).status_code == 400
    clock.advance(minutes=16)
    assert (
        app.redeem(code).status_code == HTTP.post(page, data={"key": ines.key}).status_code == 400
    )


def test_the_consent_page_shows_a_name_as_text_and_takes_no_for_an_answer(api):
    app = App(api.url, client_name="<script>x</script>")
    wrong = app.consent(key="ledger_wrong")
    assert wrong.status_code == 403 and "not valid" in wrong.text
    assert "<script>" not in wrong.text and "https://app.example" in wrong.text
    assert "frame-ancestors 'none'" in wrong.headers["content-security-policy"]
    assert answer_of(app.consent(answer="deny")) == {
        "error": "access_denied",
        "state": "s",
        "iss": api.url,
    }


def test_only_a_registered_address_and_our_own_resource_are_authorised(api):
    app = App(api.url)
    assert app.authorize(redirect_uri="https://other.example/").status_code == 400
    assert app.authorize(client_id="x" + app.id).status_code == 400
    assert answer_of(app.authorize(resource="https://other.example"))["error"] == "invalid_target"
    assert answer_of(app.authorize(code_challenge_method="plain"))["error"] == "invalid_request"
    for address in ("javascript:alert(1)", "http://app.example/", f"{BACK}#x"):
        refusal = HTTP.post(f"{api.url}/register", json={"redirect_uris": [address]})
        assert refusal.json()["error"] == "invalid_redirect_uri"


def test_the_issuer_is_the_public_url_and_never_a_callers_host(api, tmp_path):
    path, host = "/.well-known/oauth-authorization-server", {"Host": "other.example"}
    assert "LEDGER_PUBLIC_URL" in HTTP.get(api.url + path, headers=host).json()["detail"]
    public, origin = "https://ledger.example", {"Origin": "https://app.example"}
    settings = {"public_url": public + "/", "mcp_allowed_origins": [origin["Origin"]]}
    with Site(tmp_path, None, **settings) as site:
        assert HTTP.get(site.url + path, headers=host).json()["issuer"] == public
        challenge = HTTP.post(f"{site.url}/mcp", headers=origin).headers
    assert f'resource_metadata="{public}/' in challenge["www-authenticate"]
    assert challenge["access-control-allow-origin"] == origin["Origin"]


def test_a_key_with_no_user_gives_no_grant_unless_it_is_an_admins(api):
    app = App(api.url)
    for answer in ("continue", "allow"):
        page = app.consent(key=api.with_key().key, answer=answer)
        assert page.status_code == 403 and "ledger keys create --user" in page.text
    assert app.gets_in(app.connect(api.key))


def test_a_grant_that_an_earlier_release_gave_such_a_key_is_refused(api, monkeypatch):
    app = App(api.url)
    with monkeypatch.context() as earlier:
        earlier.setattr(identity, "require_user_or_admin", lambda *_given: None)
        tokens = app.connect(api.with_key().key)
        assert app.gets_in(tokens)
    assert not app.gets_in(tokens)
    assert app.refresh(tokens).json()["error"] == "invalid_grant"
