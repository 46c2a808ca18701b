"""Every example of /schema is sent as its page would send it."""

import json

from tests.support.api import HTTP

ENDLESS = "/v1/events/stream"
# These come last, since others need the record that they take away.
ENDINGS = ("/retract", "/revoke", "/dismiss")


def operations(site):
    paths = HTTP.get(f"{site.url}/schema/openapi.json").json()["paths"]
    found = [(method.upper(), path, one) for path in paths for method, one in paths[path].items()]
    return sorted(found, key=lambda one: (one[0] == "DELETE", one[1].endswith(ENDINGS)))


def prefilled(operation, place):
    return {
        one["name"]: value
        for one in operation.get("parameters", ())
        if one["in"] == place
        if (value := one.get("example", one["schema"].get("default"))) is not None
    }


def id_in(reply):
    return (reply.get("items") or [reply])[-1].get("id")


def test_every_example_works_given_the_ids_that_earlier_ones_made(site, api):
    ids, refused = {}, {}
    for method, path, operation in operations(site):
        if path == ENDLESS:
            continue
        given = {"id": ids.get(path.partition("/{")[0])} | prefilled(operation, "path")
        content = operation.get("requestBody", {}).get("content", {}).get("application/json")
        if path in ("/v1/forget", "/v1/correct"):
            ids["own"] = api.post("/v1/memories", {"content": "Ines keeps bees"})["id"]
        body = content and (
            json.dumps(content["example"])
            .replace("ID_OF_A_MEMORY", ids.get("own", ""))
            .replace("ID_OF_ANOTHER_MEMORY", ids.get("/v1/messages", ""))
            .replace("ID_OF_AN_OBJECT", ids.get("/v1/knowledge", ""))
            .encode()
        )
        reply = api.send(method, path.format(**given), body, params=prefilled(operation, "query"))
        if not reply.is_success:
            refused[f"{method} {path}"] = reply.json()["detail"]
        elif method == "POST":
            ids[path] = id_in(reply.json())
    assert not refused, json.dumps(refused, indent=1)
    assert len(ids) > 30
