"""Where a tool's use case runs: on a ledger in this process, or on a server."""

from contextlib import ExitStack
from threading import Lock
from typing import ParamSpec, Protocol, TypeVar

from msgspec.structs import replace

from ledger.domain.core.scope import Scope
from ledger.service.access.identity import local_user
from ledger.service.capabilities import CAPABILITIES
from ledger.service.engine.callers import Caller, new_request_id
from ledger.service.engine.ledger import Ledger
from ledger.service.engine.use_cases import UseCase
from ledger.service.operations.jobs import start_jobs
from ledger.settings import Settings

P = ParamSpec("P")
T = TypeVar("T")


class Runner(Protocol):
    """Runs use cases, as one user."""

    def run(self, use_case: UseCase[P, T], *arguments: P.args, **none: P.kwargs) -> T: ...

    def close(self) -> None: ...


class Direct:
    """A ledger that someone else has opened."""

    def __init__(self, ledger: Ledger, caller: Caller) -> None:
        self.ledger = ledger
        self.caller = caller

    def run(self, use_case: UseCase[P, T], *arguments: P.args, **none: P.kwargs) -> T:
        caller = replace(self.caller, request_id=new_request_id())
        return self.ledger.run(caller, use_case, *arguments, **none).value

    def close(self) -> None:
        pass


class EmbeddedRunner:
    """Opens the database on first use, and tries again if that fails."""

    def __init__(self, settings: Settings, tenant: str, with_jobs: bool) -> None:
        self._settings = settings
        self._tenant = tenant
        self._with_jobs = with_jobs
        self._direct: Direct | None = None
        self._opening = Lock()
        self._open_parts = ExitStack()

    def run(self, use_case: UseCase[P, T], *arguments: P.args, **none: P.kwargs) -> T:
        with self._opening:
            self._direct = self._direct or self._open()
        return self._direct.run(use_case, *arguments, **none)

    def close(self) -> None:
        self._open_parts.close()

    def _open(self) -> Direct:
        with ExitStack() as parts:
            ledger = parts.enter_context(Ledger(self._settings, CAPABILITIES))
            caller = ledger.local(self._tenant, Scope(local_user(self._settings)), create=True)
            if self._with_jobs:
                parts.callback(start_jobs(ledger, "assistant").stop)
            self._open_parts = parts.pop_all()
        return Direct(ledger, caller)


def runner_for(settings: Settings, tenant: str, *, with_jobs: bool = False) -> Runner:
    """A server's if `LEDGER_URL` is set. There the key decides the tenant."""
    if settings.url is None:
        return EmbeddedRunner(settings, tenant, with_jobs)
    from ledger.mcp.remote import Remote

    return Remote(settings)
