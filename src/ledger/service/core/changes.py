"""How two versions of a record differ."""

from msgspec.structs import asdict

from ledger.domain.core.values import canonical
from ledger.wire.common import Record


def changed_fields(before: Record, after: Record) -> list[str]:
    """Compared as JSON, in which `true` is not `1`."""
    old, new = asdict(before), asdict(after)
    return [name for name in old if canonical(old[name]) != canonical(new[name])]
