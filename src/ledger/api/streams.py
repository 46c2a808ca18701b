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
from ledger.service.core import events
from ledger.service.decisions import decision_csv
from ledger.service.engine.callers import Caller
from ledger.service.engine.ledger import Ledger
from ledger.service.engine.use_cases import Reply, UseCase
from ledger.wire import endpoints
from ledger.wire.codec import encode
from ledger.wire.decisions import CSV_CUT_OFF
from ledger.wire.endpoint import Endpoint
from ledger.wire.errors import LedgerError, ValidationError
from ledger.wire.log import EventPage, EventQuery

_POLL_SECONDS = 0.2
_POLLS_PER_HEARTBEAT = 50


async def _events(
    ledger: Ledger, request: HttpRequest, caller: Caller, arguments: tuple[Any, ...]
) -> ASGIResponse:
    """Clients take a short page for the end of the log, so a large one is streamed whole."""
    query: EventQuery = arguments[0]
    first = await ledger.run_async(caller, events.piece, query)
    page, head = first.value, first.position
    media_type, headers = endpoints.EVENTS.media_type, position_header(head)
    if events.rest_of(query, len(page.items), page.read_to, head) is None:
        if len(body := encode(page)) > FRAME_BYTES:
            require_room(request)
        return ASGIResponse(body=body, media_type=media_type, headers=headers)
    require_room(request)
    pieces = _whole_page(ledger, caller, query, page, head)
    return ASGIStreamingResponse(iterator=pieces, media_type=media_type, headers=headers)


async def _whole_page(
    ledger: Ledger, caller: Caller, query: EventQuery, piece: EventPage, head: int
) -> AsyncIterator[bytes]:
    """A page that fails midway lacks its closing brackets, so nobody takes it for a short one."""
    yield b'{"items":['
    given = 0
    while True:
        if lines := [line for line in piece.items if line.position <= head]:
            yield (b"," if given else b"") + encode(lines)[1:-1]
            given += len(lines)
        if (rest := events.rest_of(query, given, piece.read_to, head)) is None:
            break
        try:
            piece = (await ledger.run_async(caller, events.piece, rest)).value
        except LedgerError:
            return
    yield b'],"read_to":%d}' % min(piece.read_to, head)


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
    first = await ledger.run_async(caller, events.piece, query)
    return ASGIStreamingResponse(
        iterator=_follow(ledger, caller, query, first),
        media_type=endpoints.EVENTS_STREAM.media_type,
        headers={
            **position_header(first.position),
            "cache-control": "no-store",
            "x-accel-buffering": "no",
        },
    )


async def _follow(
    ledger: Ledger, caller: Caller, query: EventQuery, reply: Reply[EventPage]
) -> AsyncIterator[bytes]:
    """Ends when the key is revoked or the database goes. A client that resumes is told why.

    An `id` without data says how far a filter has read, so that resuming does not read it again.
    """
    idle_polls = 0
    while True:
        lines, read_to = reply.value.items, reply.value.read_to
        messages = [b"id: %d\ndata: %b\n\n" % (line.position, encode(line)) for line in lines]
        if read_to > (lines[-1].position if lines else query.after):
            messages.append(b"id: %d\n\n" % read_to)
        if messages:
            yield b"".join(messages)
        query.after = read_to
        if not lines and read_to == reply.position:
            if idle_polls % _POLLS_PER_HEARTBEAT == 0:
                yield b": waiting\n\n"
            idle_polls += 1
            await asyncio.sleep(_POLL_SECONDS)
        try:
            reply = await ledger.run_async(caller, events.piece, query)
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
