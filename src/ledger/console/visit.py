"""What a page is, what it has to work with, and what it gives back."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from secrets import token_hex
from typing import Any, Literal, ParamSpec, TypeVar
from urllib.parse import urlencode

from ledger.console.seals import Seal
from ledger.service.engine.callers import Caller
from ledger.service.engine.ledger import Ledger, require_role
from ledger.service.engine.use_cases import UseCase
from ledger.wire.common import Input, Text
from ledger.wire.errors import ForbiddenError
from ledger.wire.time import Time

P = ParamSpec("P")
T = TypeVar("T")

ROOT = "/console"


class Nothing(Input):
    pass


class Paging(Input, kw_only=True):
    cursor: Text | None = None


class Shown:
    def __init__(self, template: str, /, **context: object) -> None:
        self.template = template
        self.context = context


@dataclass(frozen=True)
class Redirect:
    """An answer that sends the browser to another page. `url` starts with `ROOT`."""

    url: str


class Unchanged:
    """The answer to a poll that has no news."""


PageResult = Shown | Redirect | Unchanged


@dataclass(frozen=True)
class Screen:
    """One page or form of the console.

    `answer` gets the visit, the path's parameter if any, and the query or form as `takes`.

    A screen that `travels` shows the ledger at `as_of`, and any other only hands that on.
    The fields that a person has `typed` are trimmed, unless they are `exact`. If one is wrong,
    `visit.errors` says why, and a query's screen is shown without it, or a form `again`.
    """

    method: Literal["GET", "POST"]
    path: str
    answer: Callable[..., Awaitable[PageResult]]
    takes: type[Input] = Nothing
    travels: bool = False
    typed: tuple[str, ...] = ()
    exact: tuple[str, ...] = ()
    again: Callable[..., Awaitable[Shown]] | None = None


@dataclass
class Visit:
    """One request of someone who has signed in. `given` is its query or form, less `as_of`.

    `root` and `path` are links to the console and to this screen. They are relative, so that they
    hold behind a proxy's prefix. `once` tells this page's forms from those of any other.
    `form_page` is the address from which they can be had again.
    """

    ledger: Ledger
    caller: Caller
    tenant: str
    csrf_token: str
    seal: Seal
    root: str
    path: str
    form_page: str = ROOT
    given: dict[str, str] = field(default_factory=dict)
    errors: dict[str, str] = field(default_factory=dict)
    as_of: Time | None = None
    travels: bool = False
    once: str = field(default_factory=lambda: token_hex(16))

    async def ask(self, use_case: UseCase[P, T], *arguments: P.args, **none: P.kwargs) -> T:
        return (await self.ledger.run_async(self.caller, use_case, *arguments, **none)).value

    def require(self, use_case: UseCase[..., Any]) -> None:
        require_role(self.caller, use_case)

    def may(self, use_case: UseCase[..., Any]) -> bool:
        try:
            self.require(use_case)
        except ForbiddenError:
            return False
        return True

    def to(self, path: str, **query: object) -> str:
        """Another screen, at the moment of this one."""
        return url(self.root + path, **{**query, "as_of": query.get("as_of", self.as_of)})

    def here(self, **changes: object) -> str:
        """This screen with other parameters, from the start of its list unless told otherwise."""
        return url(self.path, **{**self.given, "cursor": None, "as_of": self.as_of, **changes})


def url(path: str, /, **query: object) -> str:
    values = {name: _parameter(value) for name, value in query.items() if value is not None}
    return f"{path}?{urlencode(values, safe=':')}" if values else path


def _parameter(value: object) -> object:
    return value.text.replace(".000000", "") if isinstance(value, Time) else value
