"""A browser's session: a credential, sealed so that only this ledger can use it, for a while.

Nothing is stored, so any worker serves any session, and revoking the credential ends it.
"""

import re
from base64 import urlsafe_b64encode

from cryptography.fernet import Fernet, InvalidToken

from ledger.service.engine.ledger import Ledger
from ledger.store.log import tenants
from ledger.wire.errors import AuthenticationError
from ledger.wire.time import SECOND

SESSION_SECONDS = 12 * 60 * 60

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
    match = _SESSION.fullmatch(session)
    if match is None:
        raise AuthenticationError(_ENDED)
    cipher, name = _of_tenant(ledger, int(match[1], 16))
    sealed = match[2] + "=" * (-len(match[2]) % 4)
    try:
        token = cipher.decrypt_at_time(sealed, SESSION_SECONDS, ledger.clock() // SECOND)
    except InvalidToken:
        raise AuthenticationError(_ENDED) from None
    return token.decode(), name


def _of_tenant(ledger: Ledger, tenant_id: int) -> tuple[Fernet, str]:
    with ledger.database.read() as connection:
        head = tenants.find(connection, tenant_id)
    if head is None:
        raise AuthenticationError(_ENDED)
    key = head.keyed_hash(b"session: signing") + head.keyed_hash(b"session: encryption")
    return Fernet(urlsafe_b64encode(bytes.fromhex(key))), head.name
