"""`client.signals`."""

from typing import Any, Unpack

from ledger.client import keywords
from ledger.client.calls import M, Namespace, call
from ledger.client.channels import Steps
from ledger.client.requests import Fields, name_of
from ledger.domain.core.scope import USER_PREFIX
from ledger.wire import endpoints
from ledger.wire.errors import ValidationError
from ledger.wire.signals import Signal, SignalBucket, SignalSnapshot, SignalType


class Signals(Namespace[M]):
    """How a user feels. Where a call takes a `subject`, it is `user:alice`, or just `alice`."""

    @call
    def record(
        self, *, type: SignalType, content: str, **more: Unpack[keywords.SignalsRecord]
    ) -> Steps[Signal]:
        """Record a signal. `user_id` is required unless the scope names the user."""
        fields = dict(more, type=type, content=content)
        return self._write(endpoints.SIGNALS_RECORD, fields)

    @call
    def query(
        self, subject: str | None = None, **more: Unpack[keywords.SignalsSnapshot]
    ) -> Steps[SignalSnapshot]:
        """Read a user's unresolved signals, decayed, with their trajectory."""
        fields = _of_user(subject, more)
        return self._read(endpoints.SIGNALS_SNAPSHOT, fields)

    @call
    def get(self, signal_id: str, **more: Unpack[keywords.SignalsGet]) -> Steps[Signal]:
        """Read a signal, resolved or not."""
        return self._read(endpoints.SIGNALS_GET, more, signal_id)

    @call
    def resolve(
        self,
        signal_id: str,
        resolved_by_signal_id: str | None = None,
        *,
        resolved_by: str | None = None,
        **more: Unpack[keywords.SignalsResolve],
    ) -> Steps[Signal]:
        """Resolve a signal. `resolved_by` is the HTTP API's name for the second argument."""
        fields = _either(dict(more, resolved_by=resolved_by), "resolved_by", resolved_by_signal_id)
        return self._write(endpoints.SIGNALS_RESOLVE, fields, signal_id)

    @call
    def series(
        self, subject: str | None = None, **more: Unpack[keywords.SignalsSeries]
    ) -> Steps[list[SignalBucket]]:
        """Count a user's signals by hour or day, with their mean signed intensity."""
        fields = _of_user(subject, more)
        return self._list(endpoints.SIGNALS_SERIES, fields)


def _of_user(subject: str | None, fields: Fields) -> Fields:
    user_id = None if subject is None else name_of(subject, "subject").removeprefix(USER_PREFIX)
    return _either(fields, "user_id", user_id)


def _either(fields: Fields, name: str, value: Any) -> Fields:
    if value is None:
        return fields
    if fields.get(name) not in (None, value):
        raise ValidationError("is given twice, with two values", field=name)
    return {**fields, name: value}


NAMESPACES = {"signals": Signals}
