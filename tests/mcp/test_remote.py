"""Tools reach a server as the SDK does."""

from contextlib import closing

import pytest

from ledger.mcp.remote import Remote
from ledger.service.access import identity
from ledger.settings import Settings
from ledger.wire.errors import LedgerError
from tests.support.endpoints import serving, set_proxies

ME = {"role": "writer", "user_id": "ines", "agent_id": None, "email": None}


def whoami(url, key="key"):
    with closing(Remote(Settings(url=url, api_key=key))) as remote:
        return remote.run(identity.whoami).user_id


def test_a_server_on_loopback_is_reached_without_the_proxy(monkeypatch):
    with serving(lambda _call: (200, ME)) as server, serving(lambda _call: (502, "")) as proxy:
        set_proxies(monkeypatch, HTTP_PROXY=proxy.url)
        assert (whoami(server.url), proxy.calls) == ("ines", [])
        with pytest.raises(LedgerError, match=f"502 through the proxy {proxy.url}"):
            whoami("http://ledger.invalid")


def test_the_url_may_end_in_v1_and_a_busy_server_is_asked_again():
    replies = iter([(503, "busy"), (200, ME), (200, ME)])
    with serving(lambda _call: next(replies)) as server:
        assert whoami(f"{server.url}/v1/") == "ines"
    assert {call.path.count("/v1") for call in server.calls} == {1}


@pytest.mark.parametrize(
    ("query", "key", "field"), [("?a=1", "key", "LEDGER_URL"), ("", "k\ney", "LEDGER_API_KEY")]
)
def test_a_bad_setting_is_named_and_nothing_is_sent(query, key, field):
    with serving(lambda _call: (200, ME)) as server, pytest.raises(LedgerError) as raised:
        whoami(server.url + query, key)
    assert (raised.value.field, server.calls) == (field, [])


def test_a_key_that_names_no_user_does_not_act_under_the_login_name(api):
    key = api.post("/v1/keys", {"role": "writer"})["key"]
    with pytest.raises(LedgerError, match="ledger keys create --user"):
        whoami(api.url, key)
    with closing(Remote(Settings(url=api.url, api_key=key, user="odo"))) as remote:
        assert remote.run(identity.whoami).user_id == "odo"
