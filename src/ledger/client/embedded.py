"""The link to a ledger in this process. It runs what the server's routes run."""

import asyncio
import atexit
import os
import shutil
import tempfile
import threading
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pydantic
from msgspec.structs import replace

from ledger import tracing
from ledger.client.channels import Answer, Channel, identity_of
from ledger.client.errors import ArgumentError
from ledger.client.replies import Response
from ledger.client.requests import Request
from ledger.client.retry import Retry
from ledger.domain.core.inputs import check_header, from_json, from_values
from ledger.service.capabilities import CAPABILITIES
from ledger.service.engine import rebuilds
from ledger.service.engine.callers import Caller, new_request_id
from ledger.service.engine.ledger import Ledger, use_cases_of
from ledger.service.engine.use_cases import Reply, UseCase, Writes
from ledger.service.operations.jobs import start_jobs
from ledger.service.process import faults
from ledger.service.search import embeddings
from ledger.settings import Settings
from ledger.wire import endpoints
from ledger.wire.codec import encode
from ledger.wire.common import Input
from ledger.wire.endpoint import JSON
from ledger.wire.errors import LedgerError, ServerError, TooLargeError, ValidationError
from ledger.wire.log import Health
from ledger.wire.version import __version__

MEMORY = ":memory:"

_USE_CASES = use_cases_of(CAPABILITIES)
_HEALTHY = encode(Health("ok", __version__))
# A throwaway ledger must not touch the files of the real one that the environment describes.
_OUTSIDE_FILES = ("signing_key_file", "checkpoint_folder", "erasure_folder")

_WARM_UP_SECONDS = 30

_open_channels: set["EmbeddedChannel"] = set()


class EmbeddedChannel(Channel):
    def __init__(
        self, location: str | None, tenant: str, retry: Retry, given: Mapping[str, Any], jobs: bool
    ) -> None:
        self._pid = os.getpid()
        self._jobs = ExitStack()
        self._warm = False
        self.warm_up_seconds: float = _WARM_UP_SECONDS
        with ExitStack() as parts:
            settings = _settings_of({**given, **_place_of(location, parts)}, given)
            super().__init__("PostgreSQL" if settings.database_url else str(settings.home), retry)
            self.home, self.identity = settings.home, identity_of(settings.database_url, tenant)
            self._ledger = parts.enter_context(Ledger(settings, CAPABILITIES))
            self._owner = self._ledger.local(self._name(tenant, "tenant_id"), create=True)
            parts.enter_context(self._jobs)
            if jobs:
                self._jobs.callback(start_jobs(self._ledger, "application").stop)
            else:
                rebuilds.begin_upgrades(self._ledger)
            self._parts = parts.pop_all()
        _open_channels.add(self)

    def send(self, request: Request) -> Answer:
        request_id = new_request_id()
        try:
            if request.endpoint in endpoints.PROBES:
                self._require_own_process()
                self._ledger.ping()
                return Response(_HEALTHY, None, request_id)
            use_case, caller, arguments = self._admit(request, request_id)
            if self._needs_warm_up(request):
                embeddings.warm_up(self._ledger, caller.credential.tenant_id, self.warm_up_seconds)
                self._warm = True
            return _response(request, self._ledger.run(caller, use_case, *arguments), caller)
        except Exception as error:
            return _refusal(error, request_id)

    async def send_async(self, request: Request) -> Answer:
        is_plain = request.endpoint in _USE_CASES and request.endpoint.media_type == JSON
        if not is_plain or self._needs_warm_up(request):
            return await asyncio.to_thread(self.send, request)
        request_id = new_request_id()
        try:
            use_case, caller, arguments = self._admit(request, request_id)
            reply = await self._ledger.run_async(caller, use_case, *arguments)
            return _response(request, reply, caller)
        except Exception as error:
            return _refusal(error, request_id)

    def close(self) -> None:
        self.closed = True
        _open_channels.discard(self)
        if os.getpid() == self._pid:  # A forked child must leave all of it to the parent.
            self._parts.close()

    async def close_async(self) -> None:
        await asyncio.to_thread(self.close)

    def stop_jobs(self) -> None:
        if os.getpid() == self._pid:
            self._jobs.close()

    def _needs_warm_up(self, request: Request) -> bool:
        """No job may have run yet, so a script's first search waits longer than a server's."""
        return not self._warm and (request.endpoint is endpoints.RECALL or "query" in request.query)

    def _require_own_process(self) -> None:
        if os.getpid() != self._pid:
            raise LedgerError("an embedded ledger does not survive a fork; open it in the child")

    def _admit(
        self, request: Request, request_id: str
    ) -> tuple[UseCase[..., Any], Caller, list[Any]]:
        self._require_own_process()
        use_case, settings = _USE_CASES[request.endpoint], self._ledger.settings
        self._name(request.scope.user_id or "-", "Ledger-User")
        self._name(request.scope.agent_id or "-", "Ledger-Agent")
        key = request.idempotency_key and self._name(request.idempotency_key, "Idempotency-Key")
        # One transaction on a file has no reply to lose: if it failed, it wrote nothing.
        is_certain = settings.database_url is None and isinstance(use_case, Writes)
        caller = replace(
            self._owner,
            scope=request.scope,
            request_id=request_id,
            idempotency_key=None if is_certain and request.key_is_made_up else key,
            trace_id=tracing.trace_id(),
            said_at=request.said_at,
        )
        if len(request.body or b"") > (limit := settings.max_request_bytes):
            raise TooLargeError(f"larger than the limit of {limit} bytes", field="body")
        if request.endpoint.takes is Input:
            return use_case, caller, [*request.names]
        if request.body is None:
            given = from_values(request.endpoint.takes, request.query, from_text=True)
        else:
            given = from_json(request.endpoint.takes, request.body, settings.limits)
        return use_case, caller, [*request.names, given]

    def _name(self, name: str, field: str) -> str:
        return check_header(field, name, self._ledger.settings.limits)


def _response(request: Request, reply: Reply[Any], caller: Caller) -> Response:
    """As bytes, so that the caller never holds an object that the ledger holds too."""
    is_json = request.endpoint.media_type == JSON
    body = encode(reply.value) if is_json else b"".join(reply.value)
    return Response(body, reply.position, caller.request_id)


def _refusal(raised: Exception, request_id: str) -> LedgerError:
    if isinstance(raised, LedgerError):
        error = raised
    else:
        faults.report(raised, request_id=request_id)
        error = ServerError("the ledger failed; this error's cause says why")
        error.__cause__ = raised
    error.request_id = request_id
    return error


def _place_of(location: str | None, parts: ExitStack) -> dict[str, Any]:
    if location is None:
        return {}
    if location.startswith(("postgresql://", "postgres://")):
        return {"database_url": location}
    if location == MEMORY:
        home = tempfile.mkdtemp(prefix="ledger-")
        parts.callback(shutil.rmtree, home, ignore_errors=True)
        return {"home": home, "database_url": None, **dict.fromkeys(_OUTSIDE_FILES)}
    if not location.strip() or "://" in location or Path(location).expanduser().is_file():
        cause = f"expected a folder, a postgresql:// URL or {MEMORY}; for a server, use Client"
        raise ValidationError(cause, field="location")
    return {"home": location, "database_url": None}


def _settings_of(values: Mapping[str, Any], given: Mapping[str, Any]) -> Settings:
    if unknown := sorted(given.keys() - Settings.model_fields.keys()):
        raise ArgumentError("there is no such setting", field=unknown[0])
    try:
        return Settings(**values)
    except pydantic.ValidationError as error:
        first = error.errors()[0]
        name = str(first["loc"][0])
        field = name if name in values else f"LEDGER_{name.upper()}"
        raise ValidationError(first["msg"], field=field) from None
    except ValueError as error:
        raise ValidationError(f"{error}: expected JSON") from None


def _stop_all_jobs() -> None:
    for channel in list(_open_channels):
        channel.stop_jobs()


def _close_all() -> None:
    for channel in list(_open_channels):
        channel.close()


# Python waits for thread pools before it runs `atexit`, so a long job must be stopped earlier.
# This is the hook that `concurrent.futures` itself uses, and later ones run first.
threading._register_atexit(_stop_all_jobs)  # type: ignore[attr-defined]
atexit.register(_close_all)
