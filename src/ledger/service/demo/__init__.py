"""A tenant with an invented story in it, to try the console on."""

from msgspec.structs import replace

from ledger.domain.core.validity import FOREVER
from ledger.service.access import keys
from ledger.service.demo.stage import Stage
from ledger.service.demo.story import play
from ledger.service.engine.callers import Caller
from ledger.service.engine.ledger import Ledger
from ledger.store.log import log
from ledger.store.running import appender
from ledger.store.running.appender import Appender
from ledger.store.tables import keys as stored_keys
from ledger.wire.errors import ConflictError
from ledger.wire.keys import NewKey
from ledger.wire.time import DAY, Time

_REQUEST_ID = "ledger-demo"
"""Marks the story's events. No request over HTTP gets such an id."""


def load(ledger: Ledger, caller: Caller) -> bool:
    """Write the whole story or none of it, ending today. False if it was there already."""
    with ledger.database.write() as connection:
        [end] = appender.lock(connection, ledger.catalog, [caller.credential.tenant_id])
        if _has_story(end):
            return False
        if end.position or stored_keys.newest(connection, end.head.tenant_id, FOREVER, 1):
            raise ConflictError(
                f"the tenant {end.head.name} is in use, and the demo would not mix its story "
                "with real data; name another with --tenant"
            )
        play(Stage(ledger, replace(caller, request_id=_REQUEST_ID), end))
        end.flush()
    return True


def new_key(ledger: Ledger, caller: Caller) -> str:
    """An admin key for the demo's tenant, which lasts a day."""
    wanted = NewKey(role="admin", expires_at=Time.from_micros(ledger.clock() + DAY))
    key = ledger.run(caller, keys.create, wanted).value.key
    assert key is not None
    return key


def _has_story(end: Appender) -> bool:
    first = end.catalog.entries(log.between(end.connection, end.head.tenant_id, 0, 20))
    return any(entry.event.actor.request_id == _REQUEST_ID for entry in first)
