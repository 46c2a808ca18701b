"""The replies that are sent in pieces: the log, its feed, and exports."""

import asyncio
from collections.abc import AsyncIterator, Iterable, Iterator
from typing import Any

from litestar.response.base import ASGIResponse
from litestar.response.streaming import ASGIStreamingResponse

from ledger.api.problems import HttpRequest
from ledger.api.replies import FRAME_BYTES
from ledger.api.routes import Respond, position_header, require_room
from ledger.domain.core.inputs import from_values
from ledger.service.audit import disclosures, exports
from ledger.service.core import log
from ledger.service.decisions import decision_csv
from ledger.service.engine.callers import Caller
from ledger.service.engine.ledger import Ledger
from ledger.service.engine.use_cases import UseCase
from ledger.wire import endpoints
from ledger.wire.codec import encode
from ledger.wire.decisions import CSV_CUT_OFF
from ledger.wire.endpoint import Endpoint
from ledger.wire.errors import LedgerError, ValidationError
from ledger.wire.log import EventLine, EventQuery

_POLL_SECONDS = 0.2
_POLLS_PER_HEARTBEAT = 50


async def _events(
    ledger: Ledger, request: HttpRequest, caller: Caller, arguments: tuple[Any, ...]
) -> ASGIResponse:
    """Clients take a short page for the end of the log, so a large one is streamed whole."""
    query: EventQuery = arguments[0]
    first = await ledger.run_async(caller, log.first_events, query)
    lines, last = first.value.items, min(query.after + query.limit, first.position)
    media_type, headers = endpoints.EVENTS.media_type, position_header(first.position)
    if not lines or lines[-1].position == last:
        if len(body := encode(first.value)) > FRAME_BYTES:
            require_room(request)
        return ASGIResponse(body=body, media_type=media_type, headers=headers)
    require_room(request)
    pieces = _up_to(ledger, caller, lines, last)
    return ASGIStreamingResponse(iterator=pieces, media_type=media_type, headers=headers)


async def _up_to(
    ledger: Ledger, caller: Caller, lines: list[EventLine], last: int
) -> AsyncIterator[bytes]:
    """A page that fails midway lacks its closing brackets, so nobody takes it for a short one."""
    yield b'{"items":[' + encode(lines)[1:-1]
    while (after := lines[-1].position) < last:
        rest = EventQuery(after, last - after)
        try:
            lines = (await ledger.run_async(caller, log.first_events, rest)).value.items
        except LedgerError:
            return
        yield b"," + encode(lines)[1:-1]
    yield b"]}"


async def _stream(
    ledger: Ledger, request: HttpRequest, caller: Caller, arguments: tuple[Any, ...]
) -> ASGIResponse:
    query: EventQuery = arguments[0]
    if (resumed := request.headers.get("last-event-id")) is not None:
        try:
            query.after = from_values(EventQuery, {"after": resumed}, from_text=True).after
        except ValidationError:
            raise ValidationError("is not a position", field="Last-Event-ID") from None
    require_room(request)
    first = await ledger.run_async(caller, log.first_events, query)
    return ASGIStreamingResponse(
        iterator=_follow(ledger, caller, query, first.value.items),
        media_type=endpoints.EVENTS_STREAM.media_type,
        headers={
            **position_header(first.position),
            "cache-control": "no-store",
            "x-accel-buffering": "no",
        },
    )


async def _follow(
    ledger: Ledger, caller: Caller, query: EventQuery, lines: list[EventLine]
) -> AsyncIterator[bytes]:
    """Ends when the key is revoked or the database goes. A client that resumes is told why."""
    idle_polls = 0
    while True:
        if lines:
            query.after = lines[-1].position
            yield b"".join(
                b"id: %d\ndata: %b\n\n" % (line.position, encode(line)) for line in lines
            )
        else:
            if idle_polls % _POLLS_PER_HEARTBEAT == 0:
                yield b": waiting\n\n"
            idle_polls += 1
            await asyncio.sleep(_POLL_SECONDS)
        try:
            lines = (await ledger.run_async(caller, log.first_events, query)).value.items
        except LedgerError:
            return


def _file(use_case: UseCase[..., Iterable[bytes]], cut_off: bytes = b"") -> Respond:
    async def respond(
        ledger: Ledger, request: HttpRequest, caller: Caller, arguments: tuple[Any, ...]
    ) -> ASGIResponse:
        require_room(request)
        reply = await ledger.run_async(caller, use_case, *arguments)
        return ASGIStreamingResponse(
            iterator=_pieces(ledger, iter(reply.value), cut_off),
            media_type=use_case.endpoints[0].media_type,
            headers={**position_header(reply.position), "cache-control": "no-store"},
        )

    return respond


async def _pieces(ledger: Ledger, pieces: Iterator[bytes], cut_off: bytes) -> AsyncIterator[bytes]:
    """An export that fails midway ends in `cut_off`, or lacks the checkpoint that verifies it."""
    try:
        while piece := await ledger.in_thread(lambda: next(pieces, b"")):
            yield piece
    except LedgerError:
        yield cut_off


IN_PIECES: dict[Endpoint[Any], Respond] = {endpoints.EVENTS: _events}
RESPONDERS: dict[Endpoint[Any], Respond] = {
    endpoints.EVENTS_STREAM: _stream,
    endpoints.EXPORT: _file(exports.selective),
    endpoints.DISCLOSURE_HTML: _file(disclosures.document),
    endpoints.DECISIONS_CSV: _file(decision_csv.export, CSV_CUT_OFF),
}
