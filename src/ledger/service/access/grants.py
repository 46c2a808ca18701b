"""OAuth grants: a key's holder lets a client act with that key's rights, and no more.

A token is only a pointer to its key, which is read again at each use. So revoking the key, or
its expiry, ends the token. Changes hold the tenant's head, as an erasure does.
"""

import hmac
import re
import secrets
from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Literal, NamedTuple

from ledger.audit.restore_notes import RevocationNote
from ledger.domain.core.scope import Scope
from ledger.service.access import identity
from ledger.service.engine import callers, restore_notes
from ledger.service.engine.callers import Caller, Credential, hash_token
from ledger.service.engine.ledger import Ledger
from ledger.store.db.database import Connection
from ledger.store.log import tenants
from ledger.store.tables import grants, keys, mcp_sessions
from ledger.store.tables.grants import Grant
from ledger.wire.errors import AuthenticationError, ForbiddenError
from ledger.wire.time import DAY, HOUR, MINUTE, SECOND, Time, micros_of

ACCESS_LIFE = HOUR
_CODE_LIFE = 5 * MINUTE
REFRESH_LIFE = 30 * DAY
# Two windows of one app may refresh at once. Each then goes on with tokens of its own.
_REFRESH_GRACE = 30 * SECOND
_MOST_ISSUES = 32
_ID_LENGTH = 16

TokenKind = Literal["code", "access", "refresh"]

_TOKEN = re.compile(r"ledger-(code|access|refresh)_([0-9a-f]{1,12})_([0-9a-f]{16})_[0-9a-f]{48}")


class Tokens(NamedTuple):
    access: str
    refresh: str


class Voucher(NamedTuple):
    """What a code or a refresh token is good for."""

    client_id: str
    request: str | None


class Holder(NamedTuple):
    """Whose memory a key would connect."""

    tenant: str
    user_id: str
    credential: Credential


def holder_of(ledger: Ledger, key: str) -> Holder:
    """Only a key will do, because a JWT cannot be revoked."""
    if callers.key_id_of(key) is None:
        raise AuthenticationError("the key is not valid")
    credential = ledger.authenticate(key, cached=False)
    user_id = identity.with_user(ledger, Caller(credential, credential.bound, "")).scope.user_id
    assert user_id is not None
    with ledger.database.read() as connection:
        return Holder(tenants.read(connection, credential.tenant_id).name, user_id, credential)


def consent(ledger: Ledger, key: str, client_id: str, request: str) -> str:
    """Gives the code."""
    _, user_id, credential = holder_of(ledger, key)
    assert credential.key_id is not None
    tenant_id, grant_id = credential.tenant_id, secrets.token_hex(_ID_LENGTH // 2)
    code, now = _token("code", tenant_id, grant_id), ledger.clock()
    who = (tenant_id, grant_id, credential.key_id, user_id, client_id)
    grant = Grant(*who, request, hash_token(code), None, now + _CODE_LIFE, None, None)
    with ledger.database.write() as connection:
        tenants.lock(connection, [tenant_id])
        _credential(connection, grant, now)
        grants.save(connection, grant)
    return code


def voucher(ledger: Ledger, kind: TokenKind, token: str) -> Voucher | None:
    """One that was already spent may have been stolen, so showing it again ends the grant."""
    with ledger.database.read() as connection:
        issues = _named_by(connection, kind, token)
    if good := _good_for(token, issues, ledger.clock()):
        return Voucher(good.client_id, good.request)
    if any(_matches(one.spent_hash, token) for one in issues):
        revoke(ledger, token)
    return None


def exchange(ledger: Ledger, kind: TokenKind, token: str) -> Tokens:
    """Spend a voucher. Earlier access tokens last to their expiry."""
    with ledger.database.write() as connection:
        issues = _named_by(connection, kind, token, locked=True)
        now = ledger.clock()
        grant = _good_for(token, issues, now)
        if grant is None:
            raise AuthenticationError("it has been used, or has expired")
        _credential(connection, grant, now)
        name = (grant.tenant_id, grant.id[:_ID_LENGTH])
        tokens = Tokens(_token("access", *name), _token("refresh", *name))
        renewed = grant._replace(
            id=f"{name[1]}.{secrets.token_hex(8)}",
            request=None,
            voucher_hash=hash_token(tokens.refresh),
            spent_hash=grant.voucher_hash,
            expires_at=now + REFRESH_LIFE,
            access_hash=hash_token(tokens.access),
            access_expires_at=now + ACCESS_LIFE,
        )
        in_use = [one for one in issues if _is_in_use(one, issues, now)]
        for one in set(issues) - set(in_use[1 - _MOST_ISSUES :]):
            grants.delete(connection, one)
        grants.save(connection, renewed)
    return tokens


def is_token(text: str) -> bool:
    return _TOKEN.fullmatch(text) is not None


def authenticate(ledger: Ledger, token: str) -> Credential:
    now = ledger.clock()
    with ledger.database.read() as connection:
        grant = _issued_with(connection, token)
        if grant is None:
            raise AuthenticationError("the token is not valid")
        if (grant.access_expires_at or 0) <= now:
            raise AuthenticationError("the token has expired")
        return _credential(connection, grant, now)


def client_of(ledger: Ledger, access_token: str) -> str | None:
    with ledger.database.read() as connection:
        grant = _issued_with(connection, access_token)
    return grant.client_id if grant else None


def revoke(ledger: Ledger, token: str) -> None:
    """End the whole grant that a token belongs to."""
    with ledger.database.write() as connection:
        issues = _named_by(connection, None, token, locked=True)
        hashes = (h for one in issues for h in (one.voucher_hash, one.spent_hash, one.access_hash))
        if any(_matches(stored, token) for stored in hashes):
            for one in issues:
                grants.delete(connection, one)
            head, now = tenants.read(connection, issues[0].tenant_id), ledger.clock()
            grant_id = issues[0].id[:_ID_LENGTH]
            note = RevocationNote(revoked_at=Time.from_micros(now), grant_id=grant_id)
            restore_notes.keep(connection, ledger.settings, head, note, now)


def expire(ledger: Ledger) -> Iterator[None]:
    """Delete the grants, and the MCP sessions, whose time is up."""
    with ledger.database.read() as connection:
        heads = tenants.every(connection)
    for head in heads:
        with ledger.database.write() as connection:
            grants.expire(connection, head.tenant_id, ledger.clock())
            mcp_sessions.expire(connection, head.tenant_id, ledger.clock())
        yield


def seal(ledger: Ledger, purpose: str, data: bytes) -> str:
    """Text that a stranger can carry for us, and read, but not change. So we store nothing."""
    text = urlsafe_b64encode(data).decode().rstrip("=")
    return f"{text}.{mark(ledger, purpose, text)}"


def unseal(ledger: Ledger, purpose: str, sealed: str) -> bytes | None:
    text, _, given = sealed.partition(".")
    with suppress(ValueError):
        if hmac.compare_digest(given.encode(), mark(ledger, purpose, text).encode()):
            return urlsafe_b64decode(text + "==")
    return None


def mark(ledger: Ledger, purpose: str, text: str) -> str:
    """The same on every server of the installation, and on no other."""
    return ledger.default_head.keyed_hash(f"oauth {purpose}\0{text}".encode())


def _token(kind: TokenKind, tenant_id: int, grant_id: str) -> str:
    return f"ledger-{kind}_{tenant_id:x}_{grant_id}_{secrets.token_hex(24)}"


def _named_by(
    connection: Connection, kind: TokenKind | None, token: str, *, locked: bool = False
) -> list[Grant]:
    match = _TOKEN.fullmatch(token)
    if match is None or kind not in (None, match[1]):
        return []
    tenant_id = int(match[2], 16)
    if locked and tenants.find(connection, tenant_id):
        tenants.lock(connection, [tenant_id])
    return grants.issues(connection, tenant_id, match[3])


def _matches(stored: bytes | None, token: str) -> bool:
    return stored is not None and hmac.compare_digest(stored, hash_token(token))


def _issued_with(connection: Connection, access_token: str) -> Grant | None:
    issues = _named_by(connection, "access", access_token)
    return next((one for one in issues if _matches(one.access_hash, access_token)), None)


def _good_for(token: str, issues: Sequence[Grant], now: int) -> Grant | None:
    found = next((one for one in issues if _matches(one.voucher_hash, token)), None)
    return found if found and now < _buys_until(found, issues) else None


def _buys_until(grant: Grant, issues: Sequence[Grant]) -> int:
    """The grace begins when the voucher is first spent."""
    spent_at = [
        one.expires_at - REFRESH_LIFE for one in issues if one.spent_hash == grant.voucher_hash
    ]
    return min(spent_at) + _REFRESH_GRACE if spent_at else grant.expires_at


def _is_in_use(grant: Grant, issues: Sequence[Grant], now: int) -> bool:
    """A code is not: it has no grace."""
    if grant.access_expires_at is None:
        return False
    return now < max(grant.access_expires_at, _buys_until(grant, issues))


def _credential(connection: Connection, grant: Grant, now: int) -> Credential:
    head = tenants.read(connection, grant.tenant_id)
    found = keys.find(connection, grant.tenant_id, grant.key_id)
    if found is None or found[0].revoked_at is not None:
        raise AuthenticationError("the key has been revoked")
    key = found[0]
    try:
        identity.require_user_or_admin(key.role, key.user_id)
    except ForbiddenError as error:  # Release 1.1.0 gave grants to such keys.
        raise AuthenticationError(error.cause) from None
    bound = Scope(grant.user_id, key.agent_id)
    expires_at = micros_of(key.expires_at)
    credential = Credential(head.tenant_id, key.role, bound, key.id, expires_at, head.access_epoch)
    callers.require_unexpired(expires_at, now)
    return credential
