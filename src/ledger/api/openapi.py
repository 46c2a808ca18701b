"""The OpenAPI document, from the types that parse the requests, and a page that needs no CDN."""

import inspect
import re
from collections.abc import Sequence
from http import HTTPStatus
from importlib.metadata import distribution
from typing import Any

import msgspec
from litestar import MediaType, Response, Router, get
from litestar.response import File

from ledger.api import examples, links, problems
from ledger.api.routes import Route
from ledger.wire import endpoints, events
from ledger.wire.codec import encode
from ledger.wire.endpoints import BELIEFS_CREATE_MANY, MESSAGES_ADD
from ledger.wire.errors import Problem
from ledger.wire.log import Health
from ledger.wire.version import __version__

Schema = dict[str, Any]

_ASSETS = {
    "swagger-ui.css": "offapi/swagger_style.css",
    "swagger-ui-bundle.js": "offapi/swagger_bundle.js",
}
_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Cognition Ledger API</title>
<link rel="icon" href="data:,">
<link rel="stylesheet" href="{top}/schema/assets/swagger-ui.css">
<div id="api"></div>
<script src="{top}/schema/assets/swagger-ui-bundle.js"></script>
<script type="module">
const url = "{top}/schema/openapi.json", spec = await (await fetch(url)).json();
spec.servers = [{url: new URL("{top}/", location).href.slice(0, -1)}];
SwaggerUIBundle({url, spec, dom_id: "#api", validatorUrl: null});
</script>
</html>
"""
_HEADERS = {
    "Ledger-User": "Narrows the scope to this user. Percent-encoded UTF-8.",
    "Ledger-Agent": "Narrows the scope to this agent. Percent-encoded UTF-8.",
    "Idempotency-Key": "For 7 days, the same request with this key writes nothing again.",
    "Ledger-Said-At": "For a write that has waited: 410 if its user or thread was erased since.",
}
_REPLY_HEADERS = {
    "Ledger-Position": {
        "description": "The last position written, else the one read at.",
        "schema": {"type": "integer"},
    }
}


def router(routes: Sequence[Route]) -> Router:
    """Litestar's own generator reads handler signatures, which say nothing here."""
    body = encode(document(routes))

    @get("/openapi.json")
    async def as_json() -> Response[bytes]:
        return Response(body, media_type=MediaType.JSON)

    @get("/", media_type=MediaType.HTML)
    async def as_page(request: problems.HttpRequest) -> str:
        return _PAGE.replace("{top}", links.top(request))

    @get([f"/assets/{name}" for name in _ASSETS])
    async def assets(request: problems.HttpRequest) -> File:
        name = request.scope["path"].rpartition("/")[2]
        path = distribution("offapi").locate_file(_ASSETS[name])
        return File(str(path), filename=name, content_disposition_type="inline")

    return Router("/schema", route_handlers=[as_json, as_page, assets])


def document(routes: Sequence[Route]) -> Schema:
    types = [Problem, Health, *(route.use_case.gives for route in routes)]
    types += [route.input for route in routes if route.input is not None]
    types += [events.EventBody, *events.BY_TYPE.values()]
    schemas, components = msgspec.json.schema_components(
        types,
        schema_hook=lambda _time: {"type": "string", "format": "date-time"},
        ref_template="#/components/schemas/{name}",
    )
    schema_of = dict(zip(types, schemas, strict=True))
    components["EventBodies"] = {
        "title": "EventBodies",
        "description": "For each `type` of event, what the JSON in its `body` has.",
        "type": "object",
        "properties": {name: schema_of[body] for name, body in events.BY_TYPE.items()},
    }
    paths: dict[str, Schema] = {
        endpoints.HEALTH.path: {"get": _probe("Say that the process runs.", schema_of)},
        endpoints.READY.path: {"get": _probe("Say that the database answers.", schema_of)},
    }
    for route in routes:
        operation = _operation(route, schema_of, components)
        paths.setdefault(route.path, {})[route.method.lower()] = operation
    return {
        "openapi": "3.1.0",
        "info": {"title": "Cognition Ledger", "version": __version__},
        "paths": paths,
        "security": [{"key": []}],
        "components": {
            "schemas": components,
            "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}},
        },
    }


def _operation(route: Route, schema_of: dict[Any, Schema], components: Schema) -> Schema:
    endpoint = route.endpoint
    summary, _, more = (inspect.getdoc(route.use_case.function) or "").partition("\n\n")
    is_json = endpoint.media_type == MediaType.JSON
    reply = {endpoint.media_type: {"schema": schema_of[route.use_case.gives] if is_json else {}}}
    responses: Schema = {
        str(status): {
            "description": HTTPStatus(status).phrase,
            "headers": _REPLY_HEADERS,
            "content": reply,
        }
        for status in filter(None, (endpoint.status, endpoint.unless_created))
    }
    if endpoint.etag:
        responses["304"] = {"description": "Not Modified"}
    headers = [] if route.use_case.whole_tenant else ["Ledger-User", "Ledger-Agent"]
    headers += [] if route.method == "GET" else ["Idempotency-Key"]
    if endpoint in (MESSAGES_ADD, BELIEFS_CREATE_MANY):
        headers.append("Ledger-Said-At")
    text = {"type": "string", "minLength": 1}
    operation: Schema = {
        "operationId": route.method.lower() + re.sub(r"\W+", "_", route.path[3:]).rstrip("_"),
        "tags": [route.path.split("/")[2]],
        "summary": endpoint.summary or summary,
        "description": f"{more}\n\nRole: {route.use_case.role}.".strip(),
        "parameters": [
            *(
                {"name": n, "in": "path", "required": True, "schema": text}
                for n in endpoint.parameters
            ),
            *_query(route, components),
            *(
                {"name": name, "in": "header", "description": _HEADERS[name], "schema": text}
                for name in headers
            ),
        ],
        "responses": responses | _refusals(schema_of),
    }
    example = examples.of(endpoint)
    for parameter in operation["parameters"]:
        if parameter["name"] in example.parameters:
            parameter["example"] = example.parameters[parameter["name"]]
    if route.input is not None and endpoint.has_body:
        shown = {"schema": schema_of[route.input], "example": example.body}
        operation["requestBody"] = {
            "required": bool(components[route.input.__name__].get("required")),
            "content": {MediaType.JSON.value: shown},
        }
    return operation


def _query(route: Route, components: Schema) -> list[Schema]:
    if route.input is None or route.endpoint.has_body:
        return []
    shape = components[route.input.__name__]
    return [
        {
            "name": name,
            "in": "query",
            "required": name in shape.get("required", ()),
            # A query cannot say null: it leaves the parameter out.
            "schema": schema["anyOf"][0] if "anyOf" in schema else schema,
        }
        for name, schema in shape["properties"].items()
    ]


def _probe(summary: str, schema_of: dict[Any, Schema]) -> Schema:
    ok = {"description": "OK", "content": {MediaType.JSON.value: {"schema": schema_of[Health]}}}
    responses = {"200": ok} | _refusals(schema_of)
    return {"tags": ["health"], "summary": summary, "security": [], "responses": responses}


def _refusals(schema_of: dict[Any, Schema]) -> Schema:
    content = {problems.MEDIA_TYPE: {"schema": schema_of[Problem]}}
    return {"default": {"description": "A problem document.", "content": content}}
