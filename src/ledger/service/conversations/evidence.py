"""Looks up the records that a request's replies cite."""

from collections.abc import Collection

from ledger.domain.conversations.replies import Citable
from ledger.domain.ids import position_in
from ledger.store.log import log
from ledger.store.models.view import View


def citable(view: View, ids: Collection[str]) -> Citable:
    records = view.find_all(ids) if ids else {}
    missing = {
        cited: position
        for cited in ids
        if cited not in records and (position := position_in(cited, cited.partition("_")[0]))
    }
    headers = log.at(view.connection, view.head.tenant_id, [*missing.values()]) if missing else []
    gone = {event.position for event in headers if event.body is None}
    gone &= {event.record for event in headers}
    erased = {cited: position for cited, position in missing.items() if position in gone}
    return Citable(records, erased, view.position)
