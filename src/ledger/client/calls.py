"""One definition of a call gives a plain method to `Client` and a coroutine to `AsyncClient`."""

import inspect
from collections.abc import Callable, Coroutine
from functools import wraps
from types import MethodType
from typing import Any, Concatenate, Generic, ParamSpec, Self, TypeVar, overload

from ledger.client import evidence
from ledger.client.channels import Channel, Steps
from ledger.client.errors import ArgumentError
from ledger.client.replies import value_of
from ledger.client.requests import Fields, request_of
from ledger.domain.core.scope import Scope
from ledger.wire.common import Page
from ledger.wire.endpoint import Endpoint
from ledger.wire.errors import ValidationError

P = ParamSpec("P")
T = TypeVar("T")

PAGE_SIZE = 1000


class Sync:
    """Calls return their result."""


class Async:
    """The mode of an async client. Calls are awaited."""


M = TypeVar("M", bound=Sync | Async)
Later = Coroutine[Any, Any, T]


class Namespace(Generic[M]):
    def __init__(self, channel: Channel, scope: Scope, mode: type[M]) -> None:
        self._channel = channel
        self._scope = scope
        self._mode = mode

    def _run(self, steps: Steps[Any]) -> Any:
        return self._channel.run_async(steps) if self._mode is Async else self._channel.run(steps)

    def _write(self, endpoint: Endpoint[T], fields: Fields, *names: object) -> Steps[T]:
        """`names` fill the endpoint's path."""
        request = request_of(endpoint, names, fields, self._scope)
        return value_of(endpoint.gives, (yield from self._channel.exchange(request)))

    def _read(self, endpoint: Endpoint[T], fields: Fields, *names: object) -> Steps[T]:
        """What it gives is evidence for the decision blocks that are open."""
        request = request_of(endpoint, names, fields, self._scope)
        response = yield from self._channel.exchange(request)
        value = value_of(endpoint.gives, response)
        evidence.note(self._channel, self._scope, value, response.position)
        return value

    def _list(self, endpoint: Endpoint[Page[T]], fields: Fields, *names: object) -> Steps[list[T]]:
        """Every page, up to `limit` items in all."""
        wanted, found, cursor = total_of(fields.get("limit")), list[T](), None
        if "cursor" in fields:
            raise ArgumentError("a list pages by itself", field="cursor")
        while True:
            asked = {**fields, "limit": min(wanted - len(found), PAGE_SIZE), "cursor": cursor}
            page = yield from self._read(endpoint, asked, *names)
            found += page.items
            cursor = page.next_cursor
            if cursor is None or len(found) >= wanted:
                return found


def total_of(limit: object) -> int:
    if limit is None:
        return 2**53
    if isinstance(limit, bool) or not isinstance(limit, int) or limit < 1:
        raise ValidationError("must be a whole number, and at least 1", field="limit")
    return limit


class Call(Generic[P, T]):
    def __init__(self, steps: Callable[Concatenate[Any, P], Steps[T]]) -> None:
        self.steps = steps
        self.__doc__ = steps.__doc__

        signature = inspect.signature(steps)

        def begin(*given: Any, **named: Any) -> Steps[T]:
            try:
                return steps(*given, **named)
            except TypeError:
                try:
                    signature.bind(*given, **named)
                except TypeError as error:
                    raise ArgumentError(f"{steps.__name__}(): {error}") from None
                raise

        @wraps(steps)
        def now(namespace: Namespace[Any], /, *given: P.args, **named: P.kwargs) -> T:
            return namespace._channel.run(begin(namespace, *given, **named))

        @wraps(steps)
        async def later(namespace: Namespace[Any], /, *given: P.args, **named: P.kwargs) -> T:
            return await namespace._channel.run_async(begin(namespace, *given, **named))

        self._methods: dict[type, Callable[..., Any]] = {Sync: now, Async: later}
        # Tools that build a schema from a method should see the result, not the generator.
        result = signature.return_annotation.__args__[-1]
        for method in self._methods.values():
            method.__signature__ = signature.replace(return_annotation=result)  # type: ignore[attr-defined]

    @overload
    def __get__(self, namespace: None, owner: type) -> Self: ...
    @overload
    def __get__(self, namespace: Namespace[Sync], owner: type) -> Callable[P, T]: ...
    @overload
    def __get__(self, namespace: Namespace[Async], owner: type) -> Callable[P, Later[T]]: ...
    def __get__(self, namespace: Namespace[Any] | None, owner: type) -> Any:
        return self if namespace is None else MethodType(self._methods[namespace._mode], namespace)


def call(steps: Callable[Concatenate[Any, P], Steps[T]]) -> Call[P, T]:
    return Call(steps)
