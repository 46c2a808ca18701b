"""The three kinds of use case. `Ledger.run` checks role, scope and input, then runs one."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar, get_type_hints

from msgspec import Struct

from ledger.service.engine.write import Write
from ledger.store.models.view import View
from ledger.wire.common import Input
from ledger.wire.endpoint import JSON, Endpoint
from ledger.wire.keys import Role

P = ParamSpec("P")
T = TypeVar("T")
U = TypeVar("U", bound="UseCase[..., Any]")


class Reply(Struct, Generic[T]):
    """What a use case gives.

    `position` is the last one written, else the one read at. `created`: it made a record.
    """

    value: T
    position: int
    created: bool = False


@dataclass(frozen=True, eq=False)
class UseCase(Generic[P, T]):
    """Something that an edge can ask the ledger to do.

    `whole_tenant` marks one that cannot honour a scope, and so refuses one.
    """

    function: Callable[..., Any]
    role: Role
    whole_tenant: bool
    endpoints: tuple[Endpoint[Any], ...] = field(default=(), kw_only=True)

    @cached_property
    def takes(self) -> list[Any]:
        """The types of its arguments: names or ids, then at most one input."""
        return [kind for name, kind in self._hints.items() if name not in _CONTEXT]

    @cached_property
    def gives(self) -> Any:
        return self._hints["return"]

    @cached_property
    def _hints(self) -> dict[str, Any]:
        return get_type_hints(self.function)


_CONTEXT = ("view", "write", "ledger", "caller", "return")


@dataclass(frozen=True, eq=False)
class Reads(UseCase[P, T]):
    """Runs in one snapshot. If its input is a `Past`, the view stands at that time.

    brief: says, from the arguments, that it is an index lookup or two. Such reads share their round
        trips, and a slow one would hold up the others.
    """

    function: Callable[Concatenate[View, P], T]
    brief: Callable[..., bool]


@dataclass(frozen=True, eq=False)
class Writes(UseCase[P, T]):
    """Runs in a group commit, all or nothing.

    operation: names it in receipts, so it stays the same wherever the function moves.
    prepare: says what it will look up, so that a group reads it at once. At each yield, that is
        loaded. It only saves time: nothing may depend on it.
    alone: it changes tables directly, so it needs a transaction of its own.
    remember: what of the reply a receipt may keep.
    """

    function: Callable[Concatenate[Write, P], T]
    operation: str
    prepare: Callable[..., Iterator[None]] | None
    alone: bool
    remember: Callable[[T], T] | None


@dataclass(frozen=True, eq=False)
class Task(UseCase[P, T]):
    """Runs other use cases, with slow work between them, and holds no connection meanwhile.

    waits: says, from the arguments, that it will mostly sleep. It then takes no other task's place.
    """

    function: Callable[..., Reply[T]]
    waits: Callable[..., bool]

    @cached_property
    def gives(self) -> Any:
        return self._hints["return"].__args__[0]


def serves(*endpoints: Endpoint[Any]) -> Callable[[U], U]:
    """Bind a use case to its endpoints. It takes the path's parameters, then the input, if any."""

    def bind(use_case: U) -> U:
        for endpoint in endpoints:
            takes: list[Any] = [str] * len(endpoint.parameters)
            takes += [] if endpoint.takes is Input else [endpoint.takes]
            gives = endpoint.gives if endpoint.media_type == JSON else use_case.gives
            if (use_case.takes, use_case.gives) != (takes, gives):
                raise TypeError(
                    f"{endpoint} takes {takes} and gives {gives}, but "
                    f"{use_case.function.__name__} takes {use_case.takes} "
                    f"and gives {use_case.gives}"
                )
        return replace(use_case, endpoints=endpoints)

    return bind


def reads(
    role: Role = "reader",
    *,
    whole_tenant: bool = False,
    brief: Callable[..., bool] = lambda *_arguments: False,
) -> Callable[[Callable[Concatenate[View, P], T]], Reads[P, T]]:
    return lambda function: Reads(function, role, whole_tenant, brief)


def writes(
    operation: str,
    *,
    role: Role = "writer",
    prepare: Callable[..., Iterator[None]] | None = None,
    whole_tenant: bool = False,
    alone: bool = False,
    remember: Callable[[Any], Any] | None = None,
) -> Callable[[Callable[Concatenate[Write, P], T]], Writes[P, T]]:
    return lambda function: Writes(
        function, role, whole_tenant, operation, prepare, alone, remember
    )
