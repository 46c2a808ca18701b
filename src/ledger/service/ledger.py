"""The one place where the parts are wired together, and the way in for every edge."""

import asyncio
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from threading import RLock
from typing import Any, ParamSpec, Self, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from ledger import migrations
from ledger.domain.inputs import check, check_name
from ledger.domain.scope import WHOLE_TENANT, Scope, may_act_as
from ledger.projections.catalog import CATALOG
from ledger.service import callers
from ledger.service.callers import Caller, Credential
from ledger.service.commands import Command
from ledger.service.use_cases import Reply, Task, UseCase, Writes
from ledger.settings import Settings
from ledger.store import tenants
from ledger.store.database import Database
from ledger.store.projection import Catalog
from ledger.store.view import View
from ledger.store.writer import Writer
from ledger.wire.common import Past, Scoped
from ledger.wire.errors import (
    ForbiddenError,
    LedgerError,
    NotFoundError,
    ValidationError,
)
from ledger.wire.time import Time

P = ParamSpec("P")
T = TypeVar("T")

DEFAULT_TENANT = "default"
SQLITE_FILE = "ledger.db"

_CACHED_KEYS = 10_000


def wall_clock() -> int:
    return time.time_ns() // 1000


class Ledger:
    """An open ledger. Opening one sets up an empty database, or migrates an older one."""

    def __init__(
        self, settings: Settings, clock: Callable[[], int] = wall_clock, catalog: Catalog = CATALOG
    ) -> None:
        self.settings = settings
        self.clock = clock
        self.catalog = catalog
        self.database = _connect(settings)
        try:
            self.migrated_from, self.revision = migrations.upgrade(self.database)
            self.local(DEFAULT_TENANT, create=True)
        except BaseException:
            self.database.close()
            raise
        self._writer = Writer(self.database, catalog, settings.write_queue_size)
        self._readers = ThreadPoolExecutor(settings.pool_size, "ledger-reader")
        self._tasks = ThreadPoolExecutor(2 * settings.pool_size, "ledger-task")
        self._credentials: dict[str, Credential] = {}
        self._parts: dict[object, Any] = {}
        self._making_part = RLock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self.close()

    def close(self) -> None:
        """Finish what was accepted."""
        self._tasks.shutdown()
        self._writer.close()
        self._readers.shutdown()
        self.database.close()

    def part(self, make: Callable[["Ledger"], T]) -> T:
        """This ledger's one instance of something, such as an embedder, made on first use."""
        with self._making_part:
            if make not in self._parts:
                self._parts[make] = make(self)
            made: T = self._parts[make]
        return made

    def seconds_since_write(self) -> float:
        """In this process. Work that runs behind the writes yields while this is small."""
        return 0 if self._writer.busy else time.monotonic() - self._writer.last_commit

    def ping(self) -> None:
        with self.database.read() as connection:
            tenants.find(connection, 0)

    def local(self, tenant: str, scope: Scope = WHOLE_TENANT, *, create: bool = False) -> Caller:
        """A caller for whoever has the database itself, and so needs no key."""
        tenant_id = tenants.id_of(tenant)
        with self.database.read() as connection:
            head = tenants.find(connection, tenant_id)
        if head is None or head.name != tenant:
            if not create:
                raise NotFoundError(f"there is no tenant named {tenant}")
            with self.database.write() as connection:
                tenants.create(connection, tenant, self.catalog.first_generations())
        return Caller(Credential(tenant_id, "admin", scope), scope, callers.new_request_id())

    def authenticate(self, token: str, *, cached: bool = True) -> Credential:
        """A cached key is confirmed again by each transaction that it is used for."""
        credential = self._credentials.get(token) if cached else None
        if credential is None:
            with self.database.read() as connection:
                credential = callers.read_credential(connection, token)
            if len(self._credentials) >= _CACHED_KEYS:
                self._credentials.clear()
            self._credentials[token] = credential
        callers.require_unexpired(credential, self.clock())
        return credential

    async def authenticate_async(self, token: str, *, cached: bool = True) -> Credential:
        if cached and token in self._credentials:
            return self.authenticate(token)
        return await self.in_thread(partial(self.authenticate, token, cached=False))

    def run(
        self, caller: Caller, use_case: UseCase[P, T], *arguments: P.args, **_none: P.kwargs
    ) -> Reply[T]:
        caller, checked = self.admit(caller, use_case, arguments)
        if isinstance(use_case, Writes):
            return self._writer.commit(
                Command(use_case, checked, caller, self.settings, self.clock)
            )
        return self._run_here(caller, use_case, checked)

    async def run_async(
        self, caller: Caller, use_case: UseCase[P, T], *arguments: P.args, **_none: P.kwargs
    ) -> Reply[T]:
        caller, checked = self.admit(caller, use_case, arguments)
        if isinstance(use_case, Writes):
            command = Command(use_case, checked, caller, self.settings, self.clock)
            return await self._writer.commit_async(command)
        threads = self._tasks if isinstance(use_case, Task) else self._readers
        loop = asyncio.get_running_loop()
        return await loop.run_in_executor(threads, self._run_here, caller, use_case, checked)

    async def in_thread(self, work: Callable[[], T]) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._readers, work)

    @contextmanager
    def view(self, caller: Caller) -> Iterator[View]:
        """One snapshot. For the service layer: it checks no role."""
        with self.database.read() as connection:
            head = tenants.read(connection, caller.credential.tenant_id)
            callers.confirm(caller.credential, connection, head)
            callers.require_unexpired(caller.credential, self.clock())
            now = Time.from_micros(max(self.clock(), head.recorded_at))
            yield View(
                connection, self.catalog, self.settings, head, caller.scope, head.position, now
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
            if isinstance(argument, Scoped) and (argument.user_id or argument.agent_id):
                named = caller.scope.narrowed(argument.user_id, argument.agent_id)
                caller = replace(caller, scope=Scope(caller.scope.user_id, named.agent_id))
            checked.append(argument)
        return caller, tuple(checked)

    def _run_here(
        self, caller: Caller, use_case: UseCase[..., T], arguments: tuple[Any, ...]
    ) -> Reply[T]:
        if isinstance(use_case, Task):
            reply: Reply[T] = use_case.function(self, caller, *arguments)
            return reply
        with self.view(caller) as view:
            if arguments and isinstance(arguments[-1], Past):
                view = as_asked(view, arguments[-1])
            return Reply(use_case.function(view, *arguments), view.position)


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


def _connect(settings: Settings) -> Database:
    """Each driver is loaded only where it is used."""
    size, wait = settings.pool_size, settings.lock_timeout_seconds
    if settings.database_url is None:
        from ledger.store.sqlite import Sqlite

        return Sqlite(settings.home / SQLITE_FILE, size, wait)
    from ledger.store.postgres import Postgres

    return Postgres(settings.database_url, size, wait, settings.statement_timeout_seconds)
