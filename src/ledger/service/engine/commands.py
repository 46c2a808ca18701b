"""A use case that writes, as the writer runs it: with its key confirmed and its receipt."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, Generic, TypeVar

from msgspec import Struct, ValidationError
from msgspec.structs import astuple

from ledger.domain.core import fingerprints
from ledger.domain.core.scope import scope_of_call
from ledger.service.engine.callers import Caller, confirm
from ledger.service.engine.late_requests import require_unerased
from ledger.service.engine.use_cases import Reply, Writes
from ledger.service.engine.write import Write
from ledger.settings import Settings
from ledger.store.log.receipts import Receipt
from ledger.store.running.appender import Appender
from ledger.wire.codec import decode, encode
from ledger.wire.common import Record, Scoped
from ledger.wire.errors import ConflictError, ErasedError
from ledger.wire.time import DAY

T = TypeVar("T")

RECEIPT_LIFE = 7 * DAY


class Command(Generic[T]):
    def __init__(
        self,
        use_case: Writes[..., T],
        arguments: tuple[Any, ...],
        caller: Caller,
        settings: Settings,
        clock: Callable[[], int],
    ) -> None:
        self.tenant_id = caller.credential.tenant_id
        self.alone = use_case.alone
        self.weight = _weight(arguments)
        self._use_case = use_case
        self._arguments = arguments
        self._caller = caller
        self._scope = scope_of_call(caller.scope, arguments)
        self._settings = settings
        self._clock = clock
        self._key: bytes | None = None
        if caller.idempotency_key is not None:
            key_id = caller.credential.key_id
            self._key = fingerprints.of_key(key_id, caller.scope, caller.idempotency_key)

    def prepare(self, appender: Appender) -> Iterator[None]:
        if self._key is not None:
            appender.receipts.want(appender.head.keyed_hash(self._key))
        began = appender.first_time(self._clock)
        self._write = Write(appender, self._caller, self._settings, began, self._scope)
        if self._use_case.prepare is None:
            return iter(())
        return self._use_case.prepare(self._write, *self._arguments)

    def run(self, appender: Appender) -> Reply[T]:
        confirm(self._caller.credential, appender.connection, appender.head)
        if said_at := self._caller.said_at:
            user_id = self._user_named()
            require_unerased(appender.connection, appender.head, user_id, self._arguments, said_at)
        write = self._write
        write.now = appender.next_time(self._clock())
        if self._key is None:
            return self._decide(write)
        key_hash = appender.head.keyed_hash(self._key)
        request = fingerprints.of_request(self._use_case.operation, self._arguments)
        request_hash = fingerprints.FORMAT + appender.head.keyed_hash(request)
        receipt = appender.receipts.get(key_hash, write.now.micros)
        if receipt is not None:
            return self._repeat(receipt, request_hash)
        reply = self._decide(write)
        remember = self._use_case.remember
        receipt = Receipt(
            key_hash,
            write.now.micros + RECEIPT_LIFE,
            reply.position,
            int(reply.created),
            write.user_named or self._user_named(),
            request_hash,
            encode(remember(reply.value) if remember else reply.value),
        )
        appender.receipts.put(receipt, write.shown.union(_records_in(reply.value)))
        return reply

    def _decide(self, write: Write) -> Reply[T]:
        value = self._use_case.function(write, *self._arguments)
        return Reply(value, write.appender.position, write.created)

    def _repeat(self, receipt: Receipt, request_hash: str) -> Reply[T]:
        if receipt.reply is None:
            raise ErasedError("what this request wrote has been erased", field="Idempotency-Key")
        if fingerprints.is_retry(receipt.request_hash, request_hash):
            with suppress(ValidationError):  # A reply of another type answered another request.
                value = decode(self._use_case.gives, receipt.reply)
                return Reply(value, receipt.position, bool(receipt.created))
        raise ConflictError("was already used for another request", field="Idempotency-Key")

    def _user_named(self) -> str | None:
        """Erasing this user takes the receipt, even if the request made no record."""
        named = (one.user_id for one in self._arguments if isinstance(one, Scoped))
        return self._caller.scope.user_id or next(named, None)


def _weight(arguments: tuple[Any, ...]) -> int:
    weight = 1
    if arguments and isinstance(arguments[-1], Struct):
        for field in filter(None, astuple(arguments[-1])):
            if type(field) is list:
                weight += len(field)
    return weight


def _records_in(value: object) -> Iterator[int]:
    if isinstance(value, Record):
        yield value.position
    elif isinstance(value, Struct | list):
        for part in astuple(value) if isinstance(value, Struct) else value:
            yield from _records_in(part)
