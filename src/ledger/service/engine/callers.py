"""Who is calling, and whether their key still stands."""

import hmac
import os
import random
import re
import secrets
import sys
from dataclasses import dataclass
from hashlib import sha256

from msgspec import Struct

from ledger.domain.core.scope import WHOLE_TENANT, Scope
from ledger.store.db.database import Connection
from ledger.store.log import tenants
from ledger.store.log.tenants import Head
from ledger.store.tables import erased_users, keys
from ledger.wire.errors import AuthenticationError
from ledger.wire.keys import Role
from ledger.wire.time import Time, micros_of

_TOKEN = re.compile(r"ledger_([0-9a-f]{1,12})_([0-9a-f]{12})_[0-9a-f]{48}")


@dataclass(slots=True)
class Credential:
    """What an API key or a token allows.

    `bound` is the scope that it cannot leave.

    `access_epoch` is the tenant's when the key was last found good. It is None for a credential
    with no key behind it, such as a local command's. `issued_at` is that of a user's JWT.
    """

    tenant_id: int
    role: Role
    bound: Scope = WHOLE_TENANT
    key_id: str | None = None
    expires_at: int | None = None
    access_epoch: int | None = None
    issued_at: int | None = None


class Caller(Struct, frozen=True):
    """One request's credential and scope. `said_at` is given by a write that has waited."""

    credential: Credential
    scope: Scope
    request_id: str
    idempotency_key: str | None = None
    trace_id: str | None = None
    said_at: Time | None = None


# A request id is no secret, and asking the system for one would let go of the GIL.
_chance = random.Random()
if sys.platform != "win32":
    os.register_at_fork(after_in_child=_chance.seed)


def new_request_id() -> str:
    return f"{_chance.getrandbits(64):016x}"


def new_token(tenant_id: int) -> tuple[str, str]:
    """A key's id and its secret. The secret names its tenant, so finding it needs one shard."""
    name = secrets.token_hex(6)
    return f"key_{name}", f"ledger_{tenant_id:x}_{name}_{secrets.token_hex(24)}"


def key_id_of(token: str) -> str | None:
    match = _TOKEN.fullmatch(token)
    return f"key_{match[2]}" if match else None


def hash_token(token: str) -> bytes:
    """A key is 192 random bits, so a slow hash would add nothing."""
    return sha256(token.encode()).digest()


def read_credential(connection: Connection, token: str) -> Credential:
    match = _TOKEN.fullmatch(token)
    head = tenants.find(connection, int(match[1], 16)) if match else None
    found = keys.find(connection, head.tenant_id, f"key_{match[2]}") if match and head else None
    if head is None or found is None or not hmac.compare_digest(found[1], hash_token(token)):
        raise AuthenticationError("the key is not valid")
    key = found[0]
    if key.revoked_at is not None:
        raise AuthenticationError("the key has been revoked")
    return Credential(
        head.tenant_id,
        key.role,
        Scope(key.user_id, key.agent_id),
        key.id,
        micros_of(key.expires_at),
        head.access_epoch,
    )


def require_unexpired(expires_at: int | None, now: int) -> None:
    if expires_at is not None and expires_at <= now:
        raise AuthenticationError("the credential has expired")


def confirm(credential: Credential, connection: Connection, head: Head) -> None:
    """Every transaction reads the head anyway, so a revocation holds at once on every worker."""
    if credential.issued_at is not None:
        _confirm_token(credential, credential.issued_at, connection, head)
        return
    if credential.access_epoch in (None, head.access_epoch) or credential.key_id is None:
        return
    found = keys.find(connection, head.tenant_id, credential.key_id)
    if found is None or found[0].revoked_at is not None:
        raise AuthenticationError("the key has been revoked")
    credential.access_epoch = head.access_epoch


def _confirm_token(
    credential: Credential, issued_at: int, connection: Connection, head: Head
) -> None:
    """Erasing a user ends their tokens, as it ends their keys."""
    user_id = credential.bound.user_id
    if credential.access_epoch == head.access_epoch or user_id is None:
        return
    if erased_users.erased_since(connection, head, user_id, None, issued_at):
        raise AuthenticationError("the token's user has been erased; a new one needs a later `iat`")
    credential.access_epoch = head.access_epoch
