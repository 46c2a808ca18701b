"""A thin HTTP client that checks the status of every reply."""

import json
from urllib.parse import quote

import httpx

# Loading certificates for every client is slow, and the tests speak plain HTTP.
HTTP = httpx.Client(timeout=90, trust_env=False, verify=False)


class Api:
    def __init__(self, url, key, headers=None):
        self.url = url
        self.key = key
        self.headers = headers or {}

    def send(self, method, path, body=None, *, headers=None, **options):
        """The raw reply, unchecked."""
        if body is not None:
            options["content"] = body if isinstance(body, bytes) else json.dumps(body)
        headers = {"Authorization": f"Bearer {self.key}", **self.headers, **(headers or {})}
        return HTTP.request(method, self.url + path, headers=headers, **options)

    def call(self, method, path, body=None, status=None, **options):
        """The reply's JSON. Without `status`, any success will do."""
        reply = self.send(method, path, body, **options)
        assert reply.status_code == status if status else reply.is_success, (reply, reply.text)
        return reply.json()

    def get(self, path, status=None, **query):
        return self.call("GET", path, status=status, params=query or None)

    def post(self, path, body=None, status=None, **options):
        return self.call("POST", path, body, status, **options)

    def items(self, path, **query):
        """Every page of a list."""
        page = self.get(path, **query)
        found = page["items"]
        while page.get("next_cursor"):
            page = self.get(path, **query, cursor=page["next_cursor"])
            found += page["items"]
        return found

    def with_key(self, role="writer", **binding):
        """A client with a new key, bound to `user_id` and `agent_id` if given."""
        return Api(self.url, self.post("/v1/keys", {"role": role, **binding})["key"])

    def scoped(self, user=None, agent=None):
        """The same key, narrowed by headers."""
        named = {"Ledger-User": user, "Ledger-Agent": agent}
        headers = {name: quote(value) for name, value in named.items() if value is not None}
        return Api(self.url, self.key, self.headers | headers)

    @property
    def position(self):
        return self.get("/v1/status")["position"]

    def believe(self, subject, predicate, value, status=None, **fields):
        body = {"subject": subject, "predicate": predicate, "value": value, **fields}
        return self.post("/v1/assertions", body, status)

    def values(self, subject, **query):
        """The values that hold for a subject, oldest first."""
        return [one["value"] for one in self.items("/v1/assertions", subject=subject, **query)][
            ::-1
        ]
