import subprocess
import sys

import httpx
import pytest

from ledger.console.pages import SCREENS
from tests.support.api import Api
from tests.support.console import Console


def sign_in(client, headers=None, **form):
    form = {"key": client.key, **form}
    address = f"{client.url}/console/sign-in"
    return httpx.post(address, data=form, headers=headers, trust_env=False, verify=False)


def cookie_of(client):
    return f"ledger_session_{httpx.URL(client.url).port}"


def is_signed_in(console):
    return console.get("/erasure").url.path != "/console/sign-in"


def test_the_cookie_is_hidden_from_scripts_and_is_no_api_key(lite):
    api = lite.tenant()
    reply = sign_in(api, key=f" {api.key}\n")
    cookie, session = reply.headers["set-cookie"], reply.cookies[cookie_of(api)]
    assert {"HttpOnly", "SameSite=lax"} <= set(cookie.split("; "))
    assert [one.path for one in reply.cookies.jar] == ["/console"]
    assert "Secure" not in cookie and api.key not in cookie
    as_key = api.send("GET", "/v1/status", headers={"Authorization": f"Bearer {session}"})
    assert as_key.status_code == 401
    behind_tls = {"Origin": "https://ledger.example", "Sec-Fetch-Site": "same-origin"}
    assert "Secure" in sign_in(api, behind_tls).headers["set-cookie"]


@pytest.mark.parametrize("key", ["", "ledger_1_2_3", "a.b.c", "ключ\0"])
def test_a_wrong_key_is_told_so_and_gets_no_cookie(story, key):
    reply = sign_in(story, key=key)
    assert reply.status_code == 401 and "Not signed in" in reply.text
    assert not reply.cookies


def test_revoking_the_key_ends_the_session(lite):
    api = lite.tenant()
    key = api.post("/v1/keys", {"role": "admin"})
    console = Console(Api(api.url, key["key"]))
    assert is_signed_in(console)
    api.post(f"/v1/keys/{key['id']}/revoke")
    assert not is_signed_in(console)


def test_a_session_ends_after_twelve_hours_or_on_signing_out(lite, story):
    left, stayed = Console(story), Console(story)
    left.post("/sign-out")
    lite.clock.advance(hours=11, minutes=59)
    assert (is_signed_in(left), is_signed_in(stayed)) == (False, True)
    lite.clock.advance(minutes=2)
    assert not is_signed_in(stayed)


def test_signing_out_ends_every_copy_of_the_cookie(api):
    console, other = Console(api), Console(api)
    session = console.http.cookies[cookie_of(api)]
    console.post("/sign-out")
    assert is_signed_in(other)
    for copy in (session, session[:-1] + chr(ord(session[-1]) + 1)):
        console.http.headers["Cookie"] = f"{cookie_of(api)}={copy}"
        assert not is_signed_in(console)


def test_a_cookie_that_was_changed_is_no_session(lite, story):
    console = Console(story)
    sealed = console.http.cookies[cookie_of(story)].partition(".")[2]
    for session in (f"{lite.tenant().tenant_id:x}.{sealed}", f"1.{sealed}", story.key, "f.a"):
        console.http.cookies.clear()
        console.http.headers["Cookie"] = f"{cookie_of(story)}={session}"
        assert not is_signed_in(console)


@pytest.mark.parametrize("path", [*(s.path for s in SCREENS if s.method == "POST"), "/sign-out"])
def test_a_form_needs_the_token_of_its_own_session(story, path):
    console, other = Console(story), Console(story)
    for token in ("", "é", other.token):
        reply = console.post(path.replace("{", "").replace("}", ""), csrf_token=token)
        assert reply.status_code == 403 and "another session" in reply.text


@pytest.mark.parametrize(
    "headers",
    [{"Sec-Fetch-Site": "same-site"}, {"Origin": "http://other.example"}, {"Origin": "null"}],
)
def test_a_form_from_another_site_is_refused(story, headers):
    assert sign_in(story, headers).status_code == 403
    console = Console(story)
    console.http.headers.update(headers)
    assert console.post("/checkpoint").status_code == 403


@pytest.mark.parametrize(
    "target", ["https://other.example", "//other.example", "/consoles", "/console/\r\nx: y"]
)
def test_signing_in_leads_nowhere_but_the_console(story, target):
    reply = sign_in(story, next=target)
    assert reply.url.join(reply.headers["location"]) == f"{story.url}/console"


def test_every_page_forbids_inline_code_and_caching(story):
    console = Console(story)
    for path, status in (("/", 200), ("/sign-in", 200), ("/no/such/page", 404)):
        reply = console.get(path)
        policy = reply.headers["content-security-policy"]
        assert (reply.status_code, reply.headers["cache-control"]) == (status, "no-store")
        assert "default-src 'none'" in policy and "unsafe" not in policy


def test_a_server_loads_no_jinja_until_a_page_is_shown():
    script = "import sys, ledger.server; sys.exit('jinja2' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
