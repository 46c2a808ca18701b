"""The rules for URLs and proxies. Nothing is sent."""

import httpx
import pytest

from ledger import outgoing
from tests.support.endpoints import set_proxies


@pytest.mark.parametrize(
    ("url", "no_proxy", "is_direct"),
    [
        *(
            (f"http://{host}:1", "", True)
            for host in ("127.8.0.1", "[::1]", "[::ffff:127.0.0.1]", "0.0.0.0", "a.localhost.")
        ),
        ("http://localhost.example", "", False),
        ("http://127.0.0.1.example", "", False),
        ("https://a.example", "", True),
        ("http://a.b.example", "c.example, b.example", True),
        ("http://ab.example", "b.example", False),
        ("http://a.example", "c.example,*", True),
        ("http://a.example:81", "a.example:81", True),
        ("http://a.example:82", "a.example:81", False),
        ("http://a.example", "http://a.example", True),
        ("http://[2001:db8::1]:81", "2001:db8::1", True),
    ],
)
def test_which_calls_go_direct(monkeypatch, url, no_proxy, is_direct):
    set_proxies(monkeypatch, http_proxy="proxy.example:3128", NO_PROXY=no_proxy)
    proxy = None if is_direct else ("http://proxy.example:3128", "HTTP_PROXY")
    assert outgoing.proxy_for(httpx.URL(url)) == proxy


@pytest.mark.parametrize(
    ("given", "joined"),
    [
        ("", "/end?b=%26"),
        ("/v1/end/", "/v1/end?b=%26"),
        ("/a%2Fb/?a=x/end", "/a%2Fb/end?a=x/end&b=%26"),
        ("/end?a=%2B#top", "/end?a=%2B&b=%26"),
    ],
)
def test_a_path_goes_before_the_query(given, joined):
    url = outgoing.without_ending(outgoing.url_of(f"http://a.example{given}", "url"), "/end")
    endpoint = outgoing.RemoteService(url, httpx.Headers(), 1)
    assert str(endpoint.url("/end", {"b": "&"})) == f"http://a.example{joined}"
