"""Deliveries: what was said in one step of a conversation. Sending one twice stores it once."""

import json
import re
import time
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple
from uuid import uuid4

from msgspec import Struct
from msgspec.structs import replace

from ledger.client.calls import PAGE_SIZE
from ledger.client.channels import Channel, Steps
from ledger.client.replies import value_of
from ledger.client.requests import Fields, request_of, values_of
from ledger.client.session_history import ItemMark
from ledger.domain.core.scope import Scope
from ledger.wire import endpoints
from ledger.wire.conversations import NewMessages
from ledger.wire.endpoint import Endpoint
from ledger.wire.errors import ConflictError, ErasedError, LedgerError, ValidationError
from ledger.wire.memories import Memory
from ledger.wire.secret_items import mask_item
from ledger.wire.secrets import mask
from ledger.wire.time import Time

# The ledger refuses these, and one in a pasted text must not cost the context and the turn.
_UNSTORABLE = re.compile(r"[\x00\ud800-\udfff]")


class WaitingItem(NamedTuple):
    """A session's item, with what it is derived from.

    message_id: of the turn whose words it has.
    sources: the ids of records. `answers` is the message id of one more, a turn that may wait.
    """

    item: Any
    message_id: str | None = None
    sources: Sequence[str] = ()
    answers: str | None = None
    marks: Sequence[ItemMark] = ()


class ItemText(Struct, frozen=True):
    """A session item as the outbox stores it.

    A `WaitingItem` as JSON in ASCII, under the name that the ledger will know it by.
    """

    name: str
    json: str
    message_id: str | None
    sources: list[str] = []
    answers: str | None = None
    marks: list[ItemMark] = []


class Delivery(Struct, frozen=True):
    """What was said in one step of a conversation.

    Its fields are the format of the outbox's files.

    said_at: microseconds since 1970, on this machine's clock.
    blocked: the message ids of earlier turns that a guardrail has blocked, which are retracted.
    """

    id: str
    said_at: int
    user_id: str | None
    agent_id: str | None
    thread: str | None
    messages: list[dict[str, Any]]
    items: list[ItemText] = []
    project: str | None = None
    blocked: list[str] = []

    @property
    def scope(self) -> Scope:
        return Scope(self.user_id, self.agent_id)


def delivery_of(
    scope: Scope,
    messages: Sequence[Mapping[str, Any]],
    thread: str | None,
    items: Sequence[WaitingItem] = (),
    project: str | None = None,
) -> Delivery:
    """It is said now. What the ledger could never take is refused here, while a caller listens."""
    turns = [{**message, "content": storable(message["content"])} for message in messages]
    values = values_of(NewMessages, {"messages": turns, "thread": thread, "project": project})
    try:
        texts = [
            ItemText(uuid4().hex, _text_of(item), message_id, [*sources], answers, [*marks])
            for item, message_id, sources, answers, marks in items
        ]
    except (TypeError, ValueError) as error:
        raise ValidationError(f"is not JSON: {error}", field="items") from None
    owner = scope.user_id, scope.agent_id
    return Delivery(uuid4().hex, _now(), *owner, thread, values["messages"], texts, project)


def storable(text: str) -> str:
    return _UNSTORABLE.sub("\N{REPLACEMENT CHARACTER}", text)


def masked(delivery: Delivery) -> Delivery:
    messages = [{**turn, "content": mask(turn["content"])[0]} for turn in delivery.messages]
    items = [
        replace(item, json=_text_of(mask_item(json.loads(item.json))[0])) for item in delivery.items
    ]
    return replace(delivery, messages=messages, items=items)


def as_kept(channel: Channel, scope: Scope, items: list[Any]) -> Steps[list[Any]]:
    """A session's items, masked unless the ledger is set not to. Only a secret costs a request.

    The client masks them, because the ledger is sent each item in parts.
    """
    results = [mask_item(item) for item in items]
    if not any(count for _item, count in results):
        return items
    response = yield from channel.exchange(request_of(endpoints.WHOAMI, (), {}, scope))
    if not value_of(endpoints.WHOAMI.gives, response).masks_secrets:
        return items
    return [item for item, _count in results]


def clock_offset(channel: Channel, scope: Scope) -> Steps[int]:
    """Microseconds by which the ledger's clock is ahead of ours. 0 if they seem to agree.

    It asks twice, since a ledger that is starting answers slowly, and a slow answer proves little.
    """
    request = request_of(endpoints.MESSAGES_QUERY, (), {"thread": "-", "limit": 1}, scope)
    yield from channel.exchange(request)
    asked = _now()
    response = yield from channel.exchange(request)
    answered = _now()
    if response.time is None:
        return 0
    theirs = Time.of(response.time).micros
    # Otherwise the least that it can be, so that a turn in doubt counts as before an erasure.
    return 0 if asked <= theirs <= answered else theirs - answered


def was_erased(channel: Channel, delivery: Delivery, offset: int) -> Steps[bool]:
    """Its user or thread is known to be erased since. A read is answered while writes wait."""
    fields = {"thread": delivery.thread, "limit": 1}
    try:
        request = request_of(endpoints.MESSAGES_QUERY, (), fields, delivery.scope)
        said_at = Time.from_micros(delivery.said_at + offset)
        yield from channel.exchange(request._replace(said_at=said_at))
    except LedgerError as error:
        return isinstance(error, ErasedError)
    return False


def deliver(channel: Channel, delivery: Delivery, offset: int | None = None) -> Steps[list[Memory]]:
    """Gives the turns that this attempt stored. `offset` is the `clock_offset`, if it has waited.

    Raises `ErasedError` if it has waited, and its user or thread was erased meanwhile.
    """
    said_at = None if offset is None else Time.from_micros(delivery.said_at + offset)

    def write(endpoint: Endpoint[Any], fields: Fields, step: object) -> Steps[list[Any]]:
        keyed = {**fields, "idempotency_key": f"{delivery.id}:{step}"}
        request = request_of(endpoint, (), keyed, delivery.scope)._replace(said_at=said_at)
        try:
            response = yield from channel.exchange(request)
        except ConflictError as error:
            if error.field != "Idempotency-Key":
                raise
            return []  # An earlier attempt arrived, with another time or before it was masked.
        return value_of(endpoint.gives, response).items  # type: ignore[no-any-return]

    timed = {} if said_at is None else {"occurred_at": said_at}
    messages = [{**timed, **message} for message in delivery.messages]
    fields = {"messages": messages, "thread": delivery.thread, "project": delivery.project}
    turns: list[Memory] = []
    # Even with no messages, this is the request that learns of a thread's erasure.
    if messages or said_at is not None:
        turns = yield from write(endpoints.MESSAGES_ADD, fields, "turns")
    if delivery.blocked:
        yield from _retract_blocked(channel, delivery)
    if delivery.items:
        wanted = {
            name for item in delivery.items for name in (item.message_id, item.answers) if name
        }
        sources = turns
        if not wanted <= {turn.message_id for turn in turns}:
            sources = yield from _thread(channel, delivery)
        given = [json.loads(item.json) for item in delivery.items]
        kept = yield from as_kept(channel, delivery.scope, given)
        items = [
            item if value is before else replace(item, json=json.dumps(value))
            for item, before, value in zip(delivery.items, given, kept, strict=True)
        ]
        assertions = _assertions(replace(delivery, items=items), sources)
        # One request holds a whole step, so a tool's call is not kept without its result.
        for start in range(0, len(assertions), PAGE_SIZE):
            batch = assertions[start : start + PAGE_SIZE]
            while batch:
                try:
                    yield from write(endpoints.BELIEFS_CREATE_MANY, {"items": batch}, start)
                    break
                except ValidationError as error:
                    batch = _without_erased(batch, error)
    return turns


def _without_erased(batch: list[dict[str, Any]], error: ValidationError) -> list[dict[str, Any]]:
    """Items whose source was erased before they arrived go with it. Another refusal is raised."""
    named = set(re.findall(r"\w+", str(error)))
    rest = [assertion for assertion in batch if named.isdisjoint(assertion["derived_from"] or ())]
    if len(rest) == len(batch):
        raise error
    return rest


def _retract_blocked(channel: Channel, delivery: Delivery) -> Steps[None]:
    for turn in (yield from _thread(channel, delivery)):
        if turn.message_id in delivery.blocked:
            fields = {"id": turn.id, "take_back": True, "reason": "blocked by a guardrail"}
            yield from channel.exchange(request_of(endpoints.FORGET, (), fields, delivery.scope))


def _thread(channel: Channel, delivery: Delivery) -> Steps[list[Memory]]:
    turns, cursor = list[Memory](), None
    while True:
        fields = {"thread": delivery.thread, "limit": PAGE_SIZE, "cursor": cursor}
        request = request_of(endpoints.MESSAGES_QUERY, (), fields, delivery.scope)
        page = value_of(endpoints.MESSAGES_QUERY.gives, (yield from channel.exchange(request)))
        turns += page.items
        if (cursor := page.next_cursor) is None:
            return turns


def _assertions(delivery: Delivery, turns: Sequence[Memory]) -> list[dict[str, Any]]:
    from ledger.client.session_items import assertions_of  # It loads asyncio, which is slow.

    turn_ids: dict[str | None, list[str]] = {}
    for turn in turns:
        if turn.message_id is not None:
            turn_ids.setdefault(turn.message_id, []).append(turn.id)
    assertions = []
    for item in delivery.items:
        ids = [*turn_ids.get(item.message_id, ()), *turn_ids.get(item.answers, ()), *item.sources]
        sources = [*dict.fromkeys(ids)][:PAGE_SIZE]
        thread = delivery.thread or ""
        assertions += assertions_of(thread, item.name, item.json, sources, item.marks)
    return assertions


def _text_of(item: Any) -> str:
    return json.dumps(item, separators=(",", ":"))


def _now() -> int:
    return time.time_ns() // 1000
