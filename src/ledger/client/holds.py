"""`client.holds` and `client.retention`."""

from typing import Unpack

from ledger.client import keywords
from ledger.client.calls import M, Namespace, call
from ledger.client.channels import Steps
from ledger.wire import endpoints
from ledger.wire.holds import Hold
from ledger.wire.retention import RetainedKind, RetentionRule, RetentionRun


class Holds(Namespace[M]):
    """Legal holds. All of it needs an admin."""

    @call
    def create(self, reference: str, **what: Unpack[keywords.HoldsCreate]) -> Steps[Hold]:
        """Keep one of `user_id`, `subject` and `ids` from erasure, retention and consolidation."""
        return self._write(endpoints.HOLDS_CREATE, {"reference": reference, **what})

    @call
    def release(self, hold_id: str, **more: Unpack[keywords.HoldsRelease]) -> Steps[Hold]:
        """Release a hold, and erase for good the records that its `awaiting_erasure` counts."""
        return self._write(endpoints.HOLDS_RELEASE, more, hold_id)

    @call
    def list(self, **more: Unpack[keywords.HoldsQuery]) -> Steps[list[Hold]]:
        """List the standing holds or, with `released`, the others."""
        return self._list(endpoints.HOLDS_QUERY, more)


class RetentionRules(Namespace[M]):
    """Rules that erase old records. All of it needs an admin."""

    @call
    def set(
        self, kind: RetainedKind, days: int, **more: Unpack[keywords.RetentionSet]
    ) -> Steps[RetentionRule]:
        """Erase a kind of record for good, so many days after it was recorded."""
        return self._write(endpoints.RETENTION_SET, {"days": days, **more}, kind)

    @call
    def remove(
        self, kind: RetainedKind, **more: Unpack[keywords.RetentionRemove]
    ) -> Steps[RetentionRule]:
        """Stop erasing a kind of record."""
        return self._write(endpoints.RETENTION_REMOVE, more, kind)

    @call
    def run(self, **more: Unpack[keywords.RetentionRun]) -> Steps[RetentionRun]:
        """Apply the rules now or, with `dry_run`, count what they would erase."""
        return self._write(endpoints.RETENTION_RUN, more)

    @call
    def list(self) -> Steps[list[RetentionRule]]:
        """List the rules."""
        return (yield from self._read(endpoints.RETENTION_QUERY, {})).items


NAMESPACES = {"holds": Holds, "retention": RetentionRules}
