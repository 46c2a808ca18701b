"""A browser's session: a credential, sealed so that only this ledger can use it, for a while.

Only its end is stored, so any worker serves any session. Revoking the credential ends it too.
"""

import re
from base64 import urlsafe_b64decode, urlsafe_b64encode
from hashlib import sha256

from cryptography.fernet import Fernet, InvalidToken

from ledger.service.engine.ledger import Ledger
from ledger.store.log import tenants
from ledger.store.tables import ended_sessions
from ledger.wire.errors import AuthenticationError
from ledger.wire.time import SECOND

SESSION_SECONDS = 12 * 60 * 60

# Twice a session's life allows for servers whose clocks differ.
_NOTED_MICROS = 2 * SESSION_SECONDS * SECOND
_SESSION = re.compile(r"([0-9a-f]{1,12})\.([A-Za-z0-9_-]+)")
_ENDED = "the session has ended"


def seal(ledger: Ledger, token: str) -> str:
    """Check an API key or a JWT, and give its session."""
    tenant_id = ledger.authenticate(token, cached=False).tenant_id
    cipher, _name = _of_tenant(ledger, tenant_id)
    sealed = cipher.encrypt_at_time(token.encode(), ledger.clock() // SECOND)
    return f"{tenant_id:x}.{sealed.decode().rstrip('=')}"


def unseal(ledger: Ledger, session: str) -> tuple[str, str]:
    """The credential, which is still to be checked, and its tenant's name."""
    tenant_id, sealed = _parts(session)
    cipher, name = _of_tenant(ledger, tenant_id)
    try:
        token = cipher.decrypt_at_time(sealed, SESSION_SECONDS, ledger.clock() // SECOND)
    except InvalidToken:
        raise AuthenticationError(_ENDED) from None
    with ledger.database.read() as connection:
        if ended_sessions.has(connection, tenant_id, _hash(sealed)):
            raise AuthenticationError(_ENDED)
    return token.decode(), name


def end(ledger: Ledger, session: str) -> None:
    """Every copy of its cookie stops working."""
    try:
        unseal(ledger, session)
    except AuthenticationError:
        return
    (tenant_id, sealed), now = _parts(session), ledger.clock()
    with ledger.database.write() as connection:
        ended_sessions.expire(connection, tenant_id, now)
        ended_sessions.add(connection, tenant_id, _hash(sealed), now + _NOTED_MICROS)


def _parts(session: str) -> tuple[int, str]:
    match = _SESSION.fullmatch(session)
    if match is None:
        raise AuthenticationError(_ENDED)
    return int(match[1], 16), match[2] + "=" * (-len(match[2]) % 4)


def _hash(sealed: str) -> str:
    """Of the bytes, since base64 has several spellings of them."""
    return sha256(urlsafe_b64decode(sealed)).hexdigest()


def _of_tenant(ledger: Ledger, tenant_id: int) -> tuple[Fernet, str]:
    with ledger.database.read() as connection:
        head = tenants.find(connection, tenant_id)
    if head is None:
        raise AuthenticationError(_ENDED)
    key = head.keyed_hash(b"session: signing") + head.keyed_hash(b"session: encryption")
    return Fernet(urlsafe_b64encode(bytes.fromhex(key))), head.name
