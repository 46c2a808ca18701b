"""A key that exists for one request, to learn whether a server uses this very database."""

from collections.abc import Iterator
from contextlib import contextmanager

from ledger.service.engine.callers import Caller, hash_token, new_token
from ledger.service.engine.ledger import Ledger
from ledger.store.tables import keys
from ledger.wire.keys import Key
from ledger.wire.time import SECOND, Time

_LIFE_MICROS = 600 * SECOND
"""It matters only if the process is killed, and it allows for clocks that differ."""


@contextmanager
def trial_key(ledger: Ledger, caller: Caller) -> Iterator[str]:
    """No copy of the database has it. It reads as a user who has no records."""
    tenant_id, now = caller.credential.tenant_id, ledger.clock()
    key_id, token = new_token(tenant_id)
    created_at, expires_at = Time.from_micros(now), Time.from_micros(now + _LIFE_MICROS)
    key = Key(key_id, "reader", key_id, None, created_at, expires_at, None)
    with ledger.database.write() as connection:
        keys.add(connection, tenant_id, key, hash_token(token))
    try:
        yield token
    finally:
        with ledger.database.write() as connection:
            keys.forget_user(connection, tenant_id, key_id)
