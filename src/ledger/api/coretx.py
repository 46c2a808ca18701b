"""The `/api` routes, as the coretx client calls them.

That client ignores the status. It takes a reply for a failure if, and only if, it has `error`.
"""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any, ParamSpec, TypeVar

from litestar import HttpMethod
from litestar.handlers import HTTPRouteHandler
from litestar.response.base import ASGIResponse
from msgspec import UNSET, Struct, UnsetType
from msgspec.structs import asdict, replace

from ledger.api.problems import HttpRequest, as_ledger_error
from ledger.api.requests import body_of, calling, query_of
from ledger.domain.core.inputs import from_values
from ledger.domain.knowledge.briefings import one_line
from ledger.service.access import identity
from ledger.service.engine.callers import Caller
from ledger.service.engine.ledger import Ledger
from ledger.service.engine.use_cases import UseCase
from ledger.service.knowledge import knowledge, knowledge_search, shares, signing_keys
from ledger.wire.beliefs import Durability
from ledger.wire.codec import encode
from ledger.wire.common import Fraction, Input, Name, Past, Text, Visibility
from ledger.wire.errors import LedgerError, NotFoundError, ValidationError
from ledger.wire.knowledge import (
    BriefingQuery,
    KnowledgeChange,
    KnowledgeLookup,
    KnowledgeObject,
    KnowledgeQuery,
    KnowledgeSearch,
    NewKnowledge,
    Signed,
)
from ledger.wire.shares import NewShares
from ledger.wire.signing_keys import NewSigningKey

P = ParamSpec("P")
T = TypeVar("T")

JsonObject = dict[str, Any]


class _Key(Input, kw_only=True):
    subject: Name
    predicate: Name


class _Patch(_Key, kw_only=True):
    pinned: bool | None = None
    memory_type: Durability | None = None
    tags: list[Name] | None = None
    ko_type: Name | None = None


class _Write(_Patch, kw_only=True):
    object_value: Text
    project: str | UnsetType | None = UNSET
    visibility: Visibility | None = None
    provenance: str | None = None
    confidence: Fraction | None = None
    signature: str | None = None
    signer_public_key: str | None = None
    timestamp: str | None = None


class _Listing(Input, kw_only=True):
    project: Name | None = None
    limit: float | None = None

    def limit_or(self, default: int) -> int:
        return default if self.limit is None else _clamped(self.limit, 1, 1000)


class _Page(_Listing, kw_only=True):
    offset: float = 0


class _Search(_Listing, kw_only=True):
    q: Text


class _Hashed(Struct):
    """The client echoes whole objects. Only the hash is believed."""

    hash: Name


class _Share(Input):
    recipient: Name
    kos: list[_Hashed]


class _NewVisibility(Input):
    ko_id: Name
    visibility: Visibility


@dataclass(frozen=True)
class _Call:
    ledger: Ledger
    caller: Caller
    fields: JsonObject
    in_query: bool

    def given(self, shape: type[T]) -> T:
        return from_values(shape, self.fields, from_text=self.in_query)

    async def run(self, use_case: UseCase[P, T], *arguments: P.args, **none: P.kwargs) -> T:
        return (await self.ledger.run_async(self.caller, use_case, *arguments, **none)).value

    async def find(self, key: _Key) -> KnowledgeObject:
        asked = KnowledgeLookup(subject=key.subject, predicate=key.predicate, any_project=True)
        return await self.run(knowledge.lookup, asked)


async def _stats(call: _Call) -> JsonObject:
    call.given(Input)
    counts = asdict(await call.run(knowledge.stats, Past()))
    return {"total_kos": counts.pop("total"), **counts}


async def _read(call: _Call) -> JsonObject:
    return _ko(await call.find(call.given(_Key)))


async def _search(call: _Call) -> JsonObject:
    given = call.given(_Search)
    asked = KnowledgeSearch(query=given.q, project=given.project, limit=given.limit_or(10))
    found = await call.run(knowledge_search.search, asked)
    return {"results": [_attributed(one) for one in found.items]}


async def _list(call: _Call) -> JsonObject:
    given = call.given(_Page)
    offset = _clamped(given.offset, 0, 1_000_000)
    asked = KnowledgeQuery(project=given.project, limit=given.limit_or(20), offset=offset)
    page = await call.run(knowledge.query, asked)
    found = page.items
    # A page may end early, and this client knows no cursor.
    while page.next_cursor and (left := asked.limit - len(found)):
        rest = KnowledgeQuery(project=given.project, limit=left, cursor=page.next_cursor)
        page = await call.run(knowledge.query, rest)
        found += page.items
    return {"kos": [_ko(one) for one in found], "total": page.total}


async def _context(call: _Call) -> JsonObject:
    given = call.given(_Listing)
    asked = BriefingQuery(project=given.project, limit=given.limit_or(15))
    return {"context": (await call.run(knowledge.briefing, asked)).text}


async def _write(call: _Call) -> JsonObject:
    fields = asdict(given := call.given(_Write))
    proof = [fields.pop(name) for name in ("signer_public_key", "signature", "timestamp")]
    command = NewKnowledge(**fields, any_project=True)
    command.project = UNSET if given.project in (UNSET, None) else given.project or None
    if any(proof[:2]):
        if not all(proof):
            raise ValidationError("needs signer_public_key and timestamp", field="signature")
        parts = dict(zip(("public_key", "signature", "timestamp"), proof, strict=True))
        command.signed = replace(from_values(Signed, parts), form="coretx", subject=given.subject)
    return _ko(await call.run(knowledge.put, command))


async def _share(call: _Call) -> JsonObject:
    given = call.given(_Share)
    asked = {"recipient": given.recipient, "ko_hashes": [one.hash for one in given.kos]}
    return {"kos_shared": len((await call.run(shares.create, from_values(NewShares, asked))).items)}


async def _set_visibility(call: _Call) -> JsonObject:
    given = call.given(_NewVisibility)
    change = KnowledgeChange(visibility=given.visibility)
    return _ko(await call.run(knowledge.update, given.ko_id, change))


async def _update(call: _Call) -> JsonObject:
    given = call.given(_Patch)
    change = KnowledgeChange(
        pinned=given.pinned, memory_type=given.memory_type, tags=given.tags, ko_type=given.ko_type
    )
    return _ko(await call.run(knowledge.update, (await call.find(given)).id, change))


async def _delete(call: _Call) -> JsonObject:
    found = await call.find(call.given(_Key))
    return {"deleted": (await call.run(knowledge.delete, found.id)).id}


async def _register_key(call: _Call) -> JsonObject:
    return {"id": (await call.run(signing_keys.register, call.given(NewSigningKey))).id}


async def _me(call: _Call) -> JsonObject:
    me = await call.run(identity.whoami)
    return {"user": {"id": me.user_id, "email": me.email or me.user_id}}


async def _keep_account(_call: _Call) -> JsonObject:
    """On a 404 the client would believe that it had deleted, and remove its signing key."""
    refusal = LedgerError("an admin erases a user, with `ledger erase --user`")
    refusal.status = HTTPStatus.METHOD_NOT_ALLOWED
    raise refusal


ACTIONS: dict[str, Callable[[_Call], Awaitable[JsonObject]]] = {
    "GET /api/kos stats": _stats,
    "GET /api/kos read": _read,
    "GET /api/kos search": _search,
    "GET /api/kos list": _list,
    "GET /api/kos context": _context,
    "POST /api/kos write": _write,
    "POST /api/kos share": _share,
    "POST /api/kos set_visibility": _set_visibility,
    "PATCH /api/kos": _update,
    "DELETE /api/kos": _delete,
    "POST /api/signing-key": _register_key,
    "GET /api/me": _me,
    "DELETE /api/account": _keep_account,
}
"""By method, path and, where there is one, `action`."""


def handler(ledger: Ledger) -> HTTPRouteHandler:
    async def handle(request: HttpRequest) -> ASGIResponse:
        try:
            return ASGIResponse(body=encode(await _answer(ledger, request)))
        except Exception as raised:
            error = as_ledger_error(request, raised)
            text = str(error).encode(errors="backslashreplace").decode()
            return ASGIResponse(body=encode({"error": text}), status_code=error.status)

    return HTTPRouteHandler(["/api", "/api/{rest:path}"], http_method=list(HttpMethod))(handle)


async def _answer(ledger: Ledger, request: HttpRequest) -> JsonObject:
    async with calling(ledger, request) as caller:
        in_query = request.method not in ("POST", "PATCH")
        fields = (
            query_of(request, JsonObject)
            if in_query
            else await body_of(ledger, request, JsonObject)
        )
        action = fields.pop("action", "")
        name = f"{request.method} {request.scope['path']} {action}".strip()
        if name not in ACTIONS:
            raise NotFoundError(f"no such route or action: {name[:100]!a}")
        return await ACTIONS[name](
            _Call(ledger, identity.with_user(ledger, caller), fields, in_query)
        )


def _ko(ko: KnowledgeObject) -> JsonObject:
    return {**asdict(ko), "project": ko.project or "", "provenance": ko.provenance or ""}


def _attributed(ko: KnowledgeObject) -> JsonObject:
    """Of a search result the client shows no author, so that goes before the value."""
    author = (
        "" if ko.access == "own" else f"[{ko.access}, by {one_line(ko.user_id or 'the tenant')}] "
    )
    return {**_ko(ko), "object_value": author + ko.object_value}


def _clamped(number: float, least: int, most: int) -> int:
    return int(min(most, max(least, number)))
