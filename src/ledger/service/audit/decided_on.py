"""Find the decisions that are about a user, although they do not name them."""

from collections.abc import Iterable

from ledger.store.models.erasure import Found, referring_to
from ledger.store.models.view import View
from ledger.wire.decisions import Decision


def decided_on(view: View, records: Iterable[Found]) -> list[Found]:
    """A decision with no user and no subject is about whomever its evidence is about."""
    citing = referring_to(view, [found.record.id for found in records], ["cites"])
    return [
        Found(table, record)
        for table, record in citing
        if isinstance(record, Decision) and record.user_id is None and record.subject is None
    ]
