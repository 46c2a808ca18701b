"""Set or remove a retention rule, in place of the one that was shown."""

from ledger.service.audit import retention
from ledger.service.engine.use_cases import writes
from ledger.service.engine.write import Write
from ledger.wire.common import Id, Input
from ledger.wire.errors import ConflictError
from ledger.wire.retention import RetainedKind, RetentionPeriod, RetentionRule


class RuleChange(Input, kw_only=True):
    """A person's change to a retention rule.

    `seen` is the kind's rule, if it had one. Without a `period`, that rule is removed.
    """

    kind: RetainedKind
    seen: Id | None
    period: RetentionPeriod | None


@writes("review.change_rule", role="admin", whole_tenant=True)
def change_rule(write: Write, change: RuleChange) -> RetentionRule:
    """Gives the rule that was set or removed."""
    standing = {one.kind: one.id for one in retention.query.function(write.view()).items}
    if standing.get(change.kind) != change.seen:
        raise ConflictError("the rule for this kind has changed since you looked")
    if change.period is None:
        return retention.remove_rule.function(write, change.kind)
    return retention.set_rule.function(write, change.kind, change.period)
