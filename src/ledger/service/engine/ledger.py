"""The ledger, which is built from a list of capabilities, and is the way in for every edge."""

import asyncio
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass, field
from functools import partial
from typing import Any, Literal, NamedTuple, ParamSpec, Self, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from ledger import migrations
from ledger.domain.core.events import Event
from ledger.domain.core.inputs import check, check_name
from ledger.domain.core.scope import WHOLE_TENANT, Scope, agent_named, may_act_as, scope_of_call
from ledger.service.engine import callers, databases
from ledger.service.engine.authentication import Authenticator
from ledger.service.engine.callers import Caller, Credential
from ledger.service.engine.commands import Command
from ledger.service.engine.late_requests import require_unerased
from ledger.service.engine.task_threads import Tasks
from ledger.service.engine.use_cases import Reads, Reply, Task, UseCase, Writes
from ledger.service.process import watches
from ledger.service.process.embedder import Embedder
from ledger.service.process.extractor import Extractor
from ledger.service.process.index_cache import IndexCache
from ledger.settings import Settings
from ledger.store.db.database import Connection
from ledger.store.log import tenants
from ledger.store.log.tenants import Head
from ledger.store.models.projection import Catalog, Projection
from ledger.store.models.records import RecordTable
from ledger.store.models.view import View
from ledger.store.running.readers import Readers
from ledger.store.running.writer import Writer
from ledger.wire import endpoints
from ledger.wire.common import Past, Scoped
from ledger.wire.endpoint import Endpoint
from ledger.wire.errors import (
    ForbiddenError,
    LedgerError,
    NotFoundError,
    ValidationError,
)
from ledger.wire.retention import RetainedKind
from ledger.wire.time import Time

P = ParamSpec("P")
T = TypeVar("T")

DEFAULT_TENANT = "default"
_WAITING_TASKS = 64

Check = Literal["none", "brief", "whole"]
"""How hard to look for damage on opening. A brief look reads all of a small file."""


def wall_clock() -> int:
    return time.time_ns() // 1000


class Job(NamedTuple):
    """Work that runs on a schedule.

    steps: yields between steps. There its lease is extended, and there it is stopped.
    due: a cheap read that says whether there is work, so that an idle server writes nothing. A
        job without one runs once an interval across all workers.
    """

    name: str
    interval_seconds: float
    steps: Callable[["Ledger"], Iterator[object]]
    due: Callable[["Ledger"], object] | None = None


@dataclass(frozen=True)
class Capability:
    """One thing that the ledger does, such as beliefs. `service/capabilities.py` lists them all.

    log_events: its events that belong to no read model.
    use_cases: those that serve an endpoint.
    jobs: gives those that the settings call for.
    on_open: runs when a ledger has been opened, before it gives any answer.
    retained: by the kind that a retention rule names, the tables that the rule looks in.
    disclosed: by field of a disclosure, the table that fills it. Other tables are only counted.
    """

    name: str
    _: KW_ONLY
    projections: Sequence[Projection] = ()
    log_events: Sequence[type[Event]] = ()
    use_cases: Sequence[UseCase[..., Any]] = ()
    jobs: Callable[[Settings], Sequence[Job]] = lambda _settings: ()
    on_open: Callable[["Ledger"], None] | None = None
    retained: Mapping[RetainedKind, Sequence[RecordTable[Any]]] = field(default_factory=dict)
    disclosed: Mapping[str, RecordTable[Any]] = field(default_factory=dict)


def catalog_of(capabilities: Sequence[Capability]) -> Catalog:
    return Catalog(
        [projection for capability in capabilities for projection in capability.projections],
        [event for capability in capabilities for event in capability.log_events],
    )


def use_cases_of(capabilities: Sequence[Capability]) -> dict[Endpoint[Any], UseCase[..., Any]]:
    """The use case of each endpoint, in the order of the table of endpoints."""
    offered = [use_case for capability in capabilities for use_case in capability.use_cases]
    served = {}
    for endpoint in endpoints.ALL.values():
        if endpoint in endpoints.PROBES:
            continue
        found = [use_case for use_case in offered if endpoint in use_case.endpoints]
        if len(found) != 1:
            raise TypeError(f"{endpoint} needs one use case that serves it, and has {len(found)}")
        served[endpoint] = found[0]
    return served


class Ledger:
    """An open ledger. Opening one sets up an empty database, or migrates an older one.

    It then does again the erasures, revocations and holds that a restore has undone. Only a
    command that does so itself, such as the import of a log, opens it without `recover`.
    """

    def __init__(
        self,
        settings: Settings,
        capabilities: Sequence[Capability],
        clock: Callable[[], int] = wall_clock,
        *,
        create: bool = True,
        check: Check = "brief",
        recover: bool = True,
    ) -> None:
        self.settings = settings
        self.clock = clock
        self.capabilities = capabilities
        self.catalog = catalog_of(capabilities)
        self.embedder = Embedder(settings)
        self.extractor = Extractor(settings)
        self.indexes = IndexCache(settings.recall_cache_megabytes * 2**20)
        self.watches = watches.new_cache()
        self.database = databases.connect(settings, create)
        try:
            if check != "none":
                self.database.check(whole=check == "whole")
            if not create and self.database.revision() is None:
                raise databases.no_ledger(settings)
            self.migrated_from, self.revision = migrations.upgrade(self.database)
            self.default_head = self._head_of(DEFAULT_TENANT)
            self._access = Authenticator(settings, self.database, clock, self._head_of)
        except BaseException:
            self.database.close()
            raise
        self._writer = Writer(self.database, self.catalog, settings.queue_size)
        self._readers = Readers(self.database, settings.pool_size, settings.queue_size)
        self._tasks = Tasks(settings.pool_size, settings.queue_size)
        self._waits = Tasks(_WAITING_TASKS, settings.queue_size)
        self._errands = ThreadPoolExecutor(settings.pool_size, "ledger-errand")
        try:
            for capability in capabilities:
                if recover and capability.on_open is not None:
                    capability.on_open(self)
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self.close()

    def close(self) -> None:
        """Finish what was accepted."""
        self.extractor.close()  # First, since its threads must end while they can still write.
        self._tasks.close()
        self._waits.close()
        self._writer.close()
        self._readers.close()
        self._errands.shutdown()
        self.database.close()

    def seconds_since_request(self) -> float:
        """In this process. Work that runs behind the writes yields while this is small."""
        last = max(self._writer.last_commit, self._readers.last_read)
        return 0 if self._writer.busy else time.monotonic() - last

    def ping(self) -> None:
        self.database.check(whole=False)
        with self.database.read_promptly() as connection:
            tenants.find(connection, 0)

    def local(self, tenant: str, scope: Scope = WHOLE_TENANT, *, create: bool = False) -> Caller:
        """A caller for whoever has the database itself, and so needs no key."""
        credential = Credential(self._head_of(tenant, create=create).tenant_id, "admin", scope)
        return Caller(credential, scope, callers.new_request_id())

    def authenticate(self, token: str, *, cached: bool = True) -> Credential:
        """Read an API key or a JWT."""
        credential = (self._access.cached.get(token) if cached else None) or self._access.read(
            token
        )
        callers.require_unexpired(credential.expires_at, self.clock())
        return credential

    async def authenticate_async(self, token: str, *, cached: bool = True) -> Credential:
        """For a server. A request's first call, the `cached` one, counts for the rate limit."""
        credential = self._access.cached.get(token) if cached else None
        if credential is None:
            credential = await self.in_thread(partial(self._access.read, token))
        callers.require_unexpired(credential.expires_at, self.clock())
        if cached:
            self._access.count(credential)
        return credential

    def count_request(self, credential: Credential) -> None:
        """Hold a credential that came another way, as an OAuth token's does, to the rate limit."""
        self._access.count(credential)

    def run(
        self, caller: Caller, use_case: UseCase[P, T], *arguments: P.args, **_none: P.kwargs
    ) -> Reply[T]:
        caller, checked = self.admit(caller, use_case, arguments)
        if isinstance(use_case, Writes):
            return self._writer.commit(
                Command(use_case, checked, caller, self.settings, self.clock)
            )
        if isinstance(use_case, Task):
            reply: Reply[T] = use_case.function(self, caller, *checked)
            return reply
        with self.database.read() as connection:
            head = tenants.read(connection, caller.credential.tenant_id)
            return self._read(caller, use_case, checked, head, connection)

    async def run_async(
        self, caller: Caller, use_case: UseCase[P, T], *arguments: P.args, **_none: P.kwargs
    ) -> Reply[T]:
        caller, checked = self.admit(caller, use_case, arguments)
        if isinstance(use_case, Writes):
            command = Command(use_case, checked, caller, self.settings, self.clock)
            return await self._writer.commit_async(command)
        if isinstance(use_case, Task):
            task: Callable[[], Reply[T]] = partial(use_case.function, self, caller, *checked)
            threads = self._waits if use_case.waits(*checked) else self._tasks
            return await asyncio.wrap_future(threads.submit(caller.credential.tenant_id, task))
        read = partial(self._read, caller, use_case, checked)
        brief = isinstance(use_case, Reads) and use_case.brief(*checked)
        reply: Reply[T] = await self._readers.read(caller.credential.tenant_id, read, brief=brief)
        return reply

    async def in_thread(self, work: Callable[[], T]) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._errands, work)

    @contextmanager
    def view(self, caller: Caller) -> Iterator[View]:
        """One snapshot. For the service layer: it checks no role."""
        with self.database.read() as connection:
            yield self._view(
                caller, connection, tenants.read(connection, caller.credential.tenant_id)
            )

    def admit(
        self, caller: Caller, use_case: UseCase[..., Any], arguments: tuple[Any, ...]
    ) -> tuple[Caller, tuple[Any, ...]]:
        """Check role, input and scope. Gives the caller as narrowed, and names in NFC."""
        require_role(caller, use_case)
        checked = []
        for argument in arguments:
            if isinstance(argument, str):
                try:
                    argument = check_name(argument, self.settings.limits)
                except LedgerError as error:
                    raise error.within("path") from None
            elif isinstance(argument, Struct):
                check(argument, self.settings.limits)
            if isinstance(argument, Scoped):
                agent_id = agent_named(argument, caller.scope)
                if argument.user_id or agent_id:
                    named = caller.scope.narrowed(argument.user_id, agent_id)
                    caller = replace(caller, scope=Scope(caller.scope.user_id, named.agent_id))
            checked.append(argument)
        return caller, tuple(checked)

    def _read(
        self,
        caller: Caller,
        use_case: UseCase[..., T],
        arguments: tuple[Any, ...],
        head: Head,
        connection: Connection,
    ) -> Reply[T]:
        view = self._view(caller, connection, head)
        view.scope = scope_of_call(caller.scope, arguments)
        view.on_behalf = view.scope != caller.scope
        if caller.said_at:
            require_unerased(connection, head, view.scope.user_id, arguments, caller.said_at)
        if arguments and isinstance(arguments[-1], Past):
            view = as_asked(view, arguments[-1])
        return Reply(use_case.function(view, *arguments), view.position)

    def _view(self, caller: Caller, connection: Connection, head: Head) -> View:
        micros = self.clock()
        callers.confirm(caller.credential, connection, head)
        callers.require_unexpired(caller.credential.expires_at, micros)
        now = Time.from_micros(max(micros, head.recorded_at))
        scope, role = caller.scope, caller.credential.role
        return View(
            connection, self.catalog, self.settings, head, scope, head.position, now, role=role
        )

    def _head_of(self, tenant: str, *, create: bool = True) -> Head:
        with self.database.read() as connection:
            head = tenants.find(connection, tenants.id_of(tenant))
        if head is not None and head.name == tenant:
            return head
        if not create:
            raise NotFoundError(f"there is no tenant named {tenant}")
        with self.database.write() as connection:
            return tenants.create(connection, tenant, self.catalog.first_generations())


def require_role(caller: Caller, use_case: UseCase[..., Any]) -> None:
    role = caller.credential.role
    if not may_act_as(role, use_case.role):
        raise ForbiddenError(f"this needs the role {use_case.role}, and the credential is {role}")
    if use_case.whole_tenant and caller.scope != WHOLE_TENANT:
        raise ForbiddenError("this covers the whole tenant, so it takes no user or agent scope")


def as_asked(view: View, query: Past) -> View:
    if query.as_of is not None and query.as_of_position is not None:
        raise ValidationError("give either this or `as_of_position`", field="as_of")
    if query.as_of_position is not None:
        return view.at_position(query.as_of_position)
    return view if query.as_of is None else view.at_time(query.as_of)
