"""OpenTelemetry spans, once the process has set a tracer provider. Until then, nothing.

OpenTelemetry is never imported here: a process that has not loaded it has no provider. A span
holds counts, route templates and the kind of an error. It never holds a name, a text or a message.
"""

import re
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import copy_context
from functools import cache, partial
from importlib import import_module
from typing import Any, Literal, Protocol, TypeVar

from ledger.wire.version import __version__

T = TypeVar("T")

Attributes = Mapping[str, str | int | bool]
SpanKind = Literal["INTERNAL", "CLIENT", "SERVER"]

_TRACEPARENT = re.compile(r"(?!ff)[0-9a-f]{2}-(?!0{32})([0-9a-f]{32})-[0-9a-f]{16}-[0-9a-f]{2}")


class Span(Protocol):
    def set_attributes(self, attributes: Attributes) -> None: ...
    def update_name(self, name: str) -> None: ...


class _NoSpan:
    def set_attributes(self, attributes: Attributes) -> None: ...
    def update_name(self, name: str) -> None: ...


_OFF = nullcontext(_NoSpan())
_own_provider: Any = None


def use(provider: Any) -> None:
    """In place of the process's provider. None goes back to that."""
    global _own_provider
    _own_provider = provider


def is_on() -> bool:
    return _provider() is not None


def span(
    name: object, kind: SpanKind = "INTERNAL", headers: Mapping[str, str] | None = None
) -> AbstractContextManager[Span]:
    """A child of the current span, or of the one that a request's `headers` name."""
    provider = _provider()
    return _OFF if provider is None else _span(_tracer(provider), str(name), kind, headers)


def fail(failed: Span, error_type: str) -> None:
    """For a failure that is not raised through the span."""
    if not isinstance(failed, _NoSpan):
        failed.set_attributes({"error.type": error_type})
        failed.set_status(_api().StatusCode.ERROR)  # type: ignore[attr-defined]


def carried(work: Callable[[], T]) -> Callable[[], T]:
    """`work`, to be run once in another thread, and yet within the current span."""
    return partial(copy_context().run, work) if is_on() else work


def trace_id(traceparent: str | None = None) -> str | None:
    """The current trace's, or else the one in a request's header, which needs no provider."""
    if (api := _api()) and (current := api.get_current_span().get_span_context()).is_valid:
        return f"{current.trace_id:032x}"
    found = traceparent and _TRACEPARENT.match(traceparent)
    return found[1] if found else None


def headers() -> dict[str, str]:
    """That join a request to the current trace. Baggage may hold anything, so it is not sent."""
    carrier: dict[str, str] = {}
    if trace_id():
        _propagator().inject(carrier)
    return carrier


def _api() -> Any:
    """None too while another thread is still importing it. Its `__all__` comes last."""
    module = sys.modules.get("opentelemetry.trace")
    return module if hasattr(module, "__all__") else None


def _provider() -> Any:
    if _own_provider is not None or (api := _api()) is None:
        return _own_provider
    provider = api.get_tracer_provider()
    return None if type(provider) in (api.ProxyTracerProvider, api.NoOpTracerProvider) else provider


@cache
def _tracer(provider: Any) -> Any:
    return provider.get_tracer("cognition-ledger", __version__)


@cache
def _propagator() -> Any:
    module = import_module("opentelemetry.trace.propagation.tracecontext")
    return module.TraceContextTextMapPropagator()


@contextmanager
def _span(
    tracer: Any, name: str, kind: SpanKind, given: Mapping[str, str] | None
) -> Iterator[Span]:
    parent = None if given is None else _propagator().extract(given)
    with tracer.start_as_current_span(
        name, parent, _api().SpanKind[kind], record_exception=False, set_status_on_exception=False
    ) as started:
        try:
            yield started
        except Exception as error:
            fail(started, type(error).__name__)
            raise
