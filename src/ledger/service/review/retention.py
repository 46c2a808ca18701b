"""Set or remove a retention rule, in place of the one that was shown."""

from hashlib import sha256

from ledger.projections.audit.holds import HOLDS
from ledger.service.audit import retention
from ledger.service.engine.use_cases import reads, writes
from ledger.service.engine.write import Write
from ledger.store.models.view import View
from ledger.wire.codec import encode
from ledger.wire.common import Id, Input, Text
from ledger.wire.errors import ConflictError
from ledger.wire.retention import RetainedKind, RetentionPeriod, RetentionRule


class RuleChange(Input, kw_only=True):
    """A person's change to a retention rule.

    `seen` is the kind's rule, if it had one. Without a `period`, that rule is removed.
    `seen_holds` is the `holds_version` from before the preview.
    """

    kind: RetainedKind
    seen: Id | None
    seen_holds: Text | None
    period: RetentionPeriod | None


@reads("admin", whole_tenant=True)
def holds_version(view: View) -> str | None:
    """Tell which holds stand, since they decide what a rule spares. None if none does."""
    ids = [hold.id for hold in view.rows(HOLDS).where(released=0).all()]
    return sha256(encode(ids)).hexdigest() if ids else None


@writes("review.change_rule", role="admin", whole_tenant=True)
def change_rule(write: Write, change: RuleChange) -> RetentionRule:
    """Gives the rule that was set or removed."""
    standing = {one.kind: one.id for one in retention.query.function(write.view()).items}
    if standing.get(change.kind) != change.seen:
        raise ConflictError("the rule for this kind has changed since you looked")
    if change.period is None:
        return retention.remove_rule.function(write, change.kind)
    if holds_version.function(write.view()) != change.seen_holds:
        raise ConflictError("a hold was placed or released since the preview")
    return retention.set_rule.function(write, change.kind, change.period)
