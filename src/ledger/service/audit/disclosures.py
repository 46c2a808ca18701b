"""Tell a user what the ledger holds on them, as data and as a document."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from ledger.domain.beliefs import items
from ledger.domain.beliefs.beliefs import is_void
from ledger.domain.core.validity import end_of
from ledger.projections.audit.holds import HOLDS
from ledger.service.audit.selection import concerning
from ledger.service.engine.callers import Caller
from ledger.service.engine.ledger import Ledger
from ledger.service.engine.tasks import task
from ledger.service.engine.use_cases import Reply, serves
from ledger.store.models.presenting import present_all
from ledger.store.models.records import RecordTable
from ledger.store.models.view import View
from ledger.wire import endpoints
from ledger.wire.beliefs import Belief
from ledger.wire.codec import encode
from ledger.wire.disclosures import Disclosure, DisclosureQuery
from ledger.wire.time import Time


@serves(endpoints.DISCLOSURE)
@task("auditor", whole_tenant=True)
def disclose(ledger: Ledger, caller: Caller, query: DisclosureQuery) -> Reply[Disclosure]:
    """Give a user's current and past facts, their sources, and the decisions about them."""
    tables = {
        name: table
        for capability in ledger.capabilities
        for name, table in capability.disclosed.items()
    }
    with ledger.view(caller) as view:
        return Reply(_disclosure(view, query, tables), view.position)


def _disclosure(
    view: View, query: DisclosureQuery, tables: Mapping[str, RecordTable[Any]]
) -> Disclosure:
    # Telling someone of a legal hold may defeat it.
    found = [one for one in concerning(view, query.user_id) if one.table is not HOLDS]
    own = [one for one in found if one.record.user_id in (None, query.user_id)]
    by_table: dict[RecordTable[Any], dict[int, Any]] = defaultdict(dict)
    for table, record in own:
        by_table[table][record.position] = record
    shown: dict[str, Any] = {}
    for name, table in tables.items():
        records = by_table.pop(table, {})
        shown[name] = present_all(view, table, [records[position] for position in sorted(records)])
    beliefs = shown.pop("facts")
    past = {one.id for one in beliefs if is_void(one) or end_of(one.valid_to) <= view.now.micros}
    return Disclosure(
        user_id=query.user_id,
        made_at=view.now,
        position=view.position,
        facts=[one for one in beliefs if one.id not in past],
        past_facts=[one for one in beliefs if one.id in past],
        other={table.kind: len(rest) for table, rest in by_table.items()},
        withheld=len(found) - len(own),
        **shown,
    )


@serves(endpoints.DISCLOSURE_HTML)
@task("auditor", whole_tenant=True)
def document(ledger: Ledger, caller: Caller, query: DisclosureQuery) -> Reply[Iterable[bytes]]:
    """Give what is held on a user as one self-contained page, to hand to them."""
    from jinja2 import Environment, PackageLoader, StrictUndefined

    reply = ledger.run(caller, disclose, query)
    environment = Environment(
        loader=PackageLoader(__package__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        text=_text, item_title=items.title_of, in_words=items.in_words, session_text=_session_text
    )
    environment.tests.update(store_item=items.is_store_item, session_item=items.is_session_item)
    page = environment.get_template("disclosure.html").render(held=reply.value)
    return Reply([page.encode(errors="backslashreplace")], reply.position)


def _text(value: object) -> str:
    if isinstance(value, Time):
        return value.text[:16].replace("T", " ")
    return value if isinstance(value, str) else encode(value).decode()


def _session_text(item: Belief) -> str:
    """One part of a long item is no JSON by itself, and is shown as it is stored."""
    try:
        return items.in_words(json.loads(item.value["json"]))
    except (KeyError, TypeError, ValueError, RecursionError):
        return _text(item.value)
