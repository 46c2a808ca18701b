"""Create, list and revoke API keys."""

from msgspec.structs import replace

from ledger.audit.restore_notes import RevocationNote
from ledger.domain.core.scope import Owner, Scope, require_bindable
from ledger.domain.core.validity import FOREVER
from ledger.service.engine import restore_notes
from ledger.service.engine.callers import hash_token, new_token
from ledger.service.engine.use_cases import reads, serves, writes
from ledger.service.engine.write import Write
from ledger.store.log import tenants
from ledger.store.models.rows import read_cursor, write_cursor
from ledger.store.models.view import View
from ledger.store.tables import keys
from ledger.wire import endpoints
from ledger.wire.common import Page
from ledger.wire.errors import NotFoundError, ValidationError
from ledger.wire.keys import Key, KeyQuery, NewKey
from ledger.wire.time import Time

_DEMO_TENANT = "demo"


@serves(endpoints.KEYS_CREATE)
@writes(
    "keys.create",
    role="admin",
    whole_tenant=True,
    alone=True,
    remember=lambda key: replace(key, key=None),
)
def create(write: Write, command: NewKey) -> Key:
    """Make a key. Its secret is shown once, and not again on a retry."""
    require_bindable(command.role, Scope(command.user_id, command.agent_id))
    write.check_owner(Owner(command.user_id, command.agent_id))
    if command.expires_at is not None and command.expires_at <= write.now:
        raise ValidationError("is in the past", field="expires_at")
    connection, tenant_id = write.appender.connection, write.appender.head.tenant_id
    # Lists page by this time, so no two keys share one.
    latest = [key.created_at.micros + 1 for key in keys.newest(connection, tenant_id, FOREVER, 1)]
    created_at = Time.from_micros(max([write.now.micros, *latest]))
    key_id, token = new_token(tenant_id)
    key = Key(
        key_id,
        command.role,
        command.user_id,
        command.agent_id,
        created_at,
        command.expires_at,
        None,
    )
    write.user_named = key.user_id
    keys.add(connection, tenant_id, key, hash_token(token))
    return replace(key, key=token)


@writes("keys.create_first", role="admin", whole_tenant=True, alone=True)
def create_first(write: Write) -> Key | None:
    """Make an admin key, unless the installation has ever had a key, apart from the demo's."""
    connection = write.appender.connection
    own = keys.newest(connection, write.appender.head.tenant_id, FOREVER, 1)
    if own or keys.any_exists(connection, apart_from_tenant_id=tenants.id_of(_DEMO_TENANT)):
        return None
    return create.function(write, NewKey(role="admin"))


@serves(endpoints.KEYS_QUERY)
@reads("admin", whole_tenant=True)
def query(view: View, query: KeyQuery) -> Page[Key]:
    """List keys, revoked ones too."""
    before = read_cursor(query.cursor)[0] if query.cursor else FOREVER
    found = keys.newest(view.connection, view.head.tenant_id, before, query.limit + 1)
    shown = found[: query.limit]
    return Page(shown, write_cursor(shown[-1].created_at.micros) if found != shown else None)


@serves(endpoints.KEYS_REVOKE, endpoints.KEYS_DELETE)
@writes("keys.revoke", role="admin", whole_tenant=True, alone=True)
def revoke(write: Write, key_id: str) -> Key:
    """Revoke a key, at once and on every server."""
    connection, tenant_id = write.appender.connection, write.appender.head.tenant_id
    keys.revoke(connection, tenant_id, key_id, write.now)
    found = keys.find(connection, tenant_id, key_id)
    if found is None:
        raise NotFoundError(f"no key has the id {key_id}")
    note = RevocationNote(revoked_at=write.now, key_id=key_id)
    restore_notes.keep(connection, write.settings, write.appender.head, note, write.now.micros)
    write.user_named = found[0].user_id
    return found[0]
