"""The one place where the parts are wired together, and the way in for every edge."""

import asyncio
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from threading import RLock
from typing import Any, Literal, ParamSpec, Self, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from ledger import migrations
from ledger.domain.inputs import check, check_name
from ledger.domain.scope import WHOLE_TENANT, Scope, agent_named, may_act_as, scope_of_call
from ledger.projections.catalog import CATALOG
from ledger.service.engine import callers, restore_notes
from ledger.service.engine.authentication import Access
from ledger.service.engine.callers import Caller, Credential
from ledger.service.engine.commands import Command
from ledger.service.engine.task_threads import Tasks
from ledger.service.engine.use_cases import Reads, Reply, Task, UseCase, Writes
from ledger.settings import Settings
from ledger.store import damage, tenants
from ledger.store.database import Connection, Database
from ledger.store.projection import Catalog
from ledger.store.readers import Readers
from ledger.store.tenants import Head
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
_WAITING_TASKS = 64

Check = Literal["none", "brief", "whole"]
"""How hard to look for damage on opening. A brief look reads all of a small file."""


class NoLedgerError(LedgerError):
    """There is none where the settings point, and none was to be made."""


def wall_clock() -> int:
    return time.time_ns() // 1000


class Ledger:
    """An open ledger. Opening one sets up an empty database, or migrates an older one.

    It then does again the erasures, revocations and holds that a restore has undone. Only a
    command that does so itself, such as the import of a log, opens it without `recover`.
    """

    def __init__(
        self,
        settings: Settings,
        clock: Callable[[], int] = wall_clock,
        catalog: Catalog = CATALOG,
        *,
        create: bool = True,
        check: Check = "brief",
        recover: bool = True,
    ) -> None:
        self.settings = settings
        self.clock = clock
        self.catalog = catalog
        self.database = _connect(settings, create)
        try:
            if check != "none":
                self.database.check(whole=check == "whole")
            if not create and self.database.revision() is None:
                raise _no_ledger(settings)
            self.migrated_from, self.revision = migrations.upgrade(self.database)
            self._head_of(DEFAULT_TENANT)
            self._access = Access(settings, self.database, clock, self._head_of)
        except BaseException:
            self.database.close()
            raise
        self._writer = Writer(self.database, catalog, settings.queue_size)
        self._readers = Readers(self.database, settings.pool_size, settings.queue_size)
        self._tasks = Tasks(settings.pool_size, settings.queue_size)
        self._waits = Tasks(_WAITING_TASKS, settings.queue_size)
        self._closers: list[Callable[[], None]] = []
        self._errands = ThreadPoolExecutor(settings.pool_size, "ledger-errand")
        self._parts: dict[object, Any] = {}
        self._making_part = RLock()
        try:
            if recover and (behind := restore_notes.tenants_behind(self.database, settings)):
                # The one import that points up, so that no way of opening can leave this out.
                from ledger.service.audit import restore

                restore.recover(self, behind)
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self.close()

    def close(self) -> None:
        """Finish what was accepted."""
        for close in self._closers:
            close()
        self._tasks.close()
        self._waits.close()
        self._writer.close()
        self._readers.close()
        self._errands.shutdown()
        self.database.close()

    def before_closing(self, close: Callable[[], None]) -> None:
        """For a part that has threads of its own, which must end while they can still write."""
        self._closers.append(close)

    def part(self, make: Callable[["Ledger"], T]) -> T:
        """This ledger's one instance of something, such as an embedder, made on first use."""
        with self._making_part:
            if make not in self._parts:
                self._parts[make] = make(self)
            made: T = self._parts[make]
        return made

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


def place_of(settings: Settings) -> str:
    """For messages. A URL may hold a password."""
    is_file = settings.database_url is None
    return str(settings.home) if is_file else "the PostgreSQL database at LEDGER_DATABASE_URL"


def _no_ledger(settings: Settings) -> NoLedgerError:
    return NoLedgerError(f"there is no ledger in {place_of(settings)}")


def _connect(settings: Settings, create: bool) -> Database:
    """Each driver is loaded only where it is used."""
    size, wait = settings.pool_size, settings.lock_timeout_seconds
    if settings.database_url is None:
        from ledger.store.sqlite import Sqlite

        path = settings.home / SQLITE_FILE
        damage.refuse_if_emptied(path, [settings.checkpoints, settings.erasures])
        if not create and damage.is_blank(path):
            raise _no_ledger(settings)
        return Sqlite(path, size, wait)
    from ledger.store.postgres import Postgres

    return Postgres(settings.database_url, size, wait, settings.statement_timeout_seconds)
