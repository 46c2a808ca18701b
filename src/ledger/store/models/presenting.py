"""Records as a reader is shown them. Here alone are the references hidden that it cannot see."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from msgspec.structs import replace

from ledger.domain.core.scope import WHOLE_TENANT
from ledger.store.models.records import R, Reader, RecordTable, ids_in
from ledger.wire.common import Json, Page

_Fields = Mapping[str, Any]
"""References by name. Each holds an id, or several."""


def present(reader: Reader, table: RecordTable[R], record: R) -> R:
    if table.presenter is None and not _guarded(reader, table, record):
        return record
    return present_all(reader, table, [record])[0]


def present_page(reader: Reader, table: RecordTable[R], page: Page[R]) -> Page[R]:
    return Page(present_all(reader, table, page.items), page.next_cursor)


def present_all(reader: Reader, table: RecordTable[R], records: Sequence[R]) -> list[R]:
    """Records often share references, so each id is looked up once.

    The presenter comes first, since what it works out may depend on a hidden reference.
    """
    records = table.presenter(reader, records) if table.presenter else records
    if table.hidden_from_others and reader.scope != WHOLE_TENANT:
        guarded = [_guarded(reader, table, record) for record in records]
        if any(guarded) and (hidden := _hidden(reader, guarded)):
            records = [
                replace(record, **_less(fields, hidden))
                for record, fields in zip(records, guarded, strict=True)
            ]
    return list(records)


def present_body(reader: Reader, table: RecordTable[Any], body: dict[str, Json]) -> dict[str, Json]:
    """The body of one of the table's events. It makes no exception for the owner."""
    fields = {name: body[name] for name in table.hidden_from_others if body.get(name)}
    return body | _less(fields, _hidden(reader, [fields]))


def _guarded(reader: Reader, table: RecordTable[R], record: R) -> _Fields:
    user_id = reader.scope.user_id
    is_owner = user_id is None or user_id == record.user_id
    guarded = {}
    for name in table.hidden_from_owner if is_owner else table.hidden_from_others:
        if held := getattr(record, name):
            guarded[name] = held
    return guarded


def _hidden(reader: Reader, guarded: Sequence[_Fields]) -> set[str]:
    ids = {one for fields in guarded for held in fields.values() for one in ids_in(held)}
    return ids - reader.found_among(ids)


def _less(fields: _Fields, hidden: Collection[str]) -> dict[str, Any]:
    shown: dict[str, Any] = {}
    for name, held in fields.items():
        if isinstance(held, str):
            shown[name] = None if held in hidden else held
        else:
            shown[name] = type(held)(one for one in held if one not in hidden)
    return shown
