"""Retention rules, standing and removed."""

from ledger.domain.audit import retention
from ledger.store.models.projection import Projection
from ledger.store.models.records import Column, RecordTable
from ledger.wire.retention import RetentionRule

RULES = RecordTable(
    kind="retention rule",
    name="retention_rules",
    state=RetentionRule,
    prefix="ret",
    events=[retention.RetentionSet, retention.RetentionRemoved],
    evolve=retention.evolve,
    columns=[Column("removed", value=lambda rule: int(rule.removed_at is not None))],
)
PROJECTION = Projection("retention", version=1, records=[RULES])
