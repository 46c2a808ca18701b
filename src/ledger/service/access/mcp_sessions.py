"""Keep an MCP session's or conversation's state between HTTP requests.

The state is encrypted with a key made from its token, which the ledger does not keep.
So a scratch note, or the reason for a pause, is in no log, dump or backup in readable form.
"""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256

from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from ledger.service.engine.callers import Caller
from ledger.service.engine.ledger import Ledger
from ledger.store.db.database import Connection
from ledger.store.log import tenants
from ledger.store.tables import mcp_sessions
from ledger.wire.codec import encode
from ledger.wire.errors import NotFoundError
from ledger.wire.time import DAY

LIFE = 7 * DAY
_NONCE_BYTES = 12


class SessionCipher:
    """Encrypts the state of an MCP session.

    A secret gives both the name that a state is kept under, and the key to it.
    """

    def __init__(self, secret: bytes) -> None:
        self.id = sha256(b"id" + secret).hexdigest()
        self._cipher = AESGCM(sha256(b"key" + secret).digest())

    def close(self, state: bytes) -> bytes:
        nonce = secrets.token_bytes(_NONCE_BYTES)
        return nonce + self._cipher.encrypt(nonce, state, None)

    def open(self, stored: bytes) -> bytes:
        return self._cipher.decrypt(stored[:_NONCE_BYTES], stored[_NONCE_BYTES:], None)


class StoredSession:
    """One state. The same token with another key or scope finds nothing.

    With a `default`, it needs no beginning.
    """

    def __init__(
        self, ledger: Ledger, caller: Caller, token: str | None = None, default: bytes | None = None
    ) -> None:
        assert caller.scope.user_id is not None
        self.token = token or secrets.token_hex(24)
        self._ledger = ledger
        self._user_id = caller.scope.user_id
        self._tenant_id = caller.credential.tenant_id
        self._default = default
        self._seal = SessionCipher(encode([self.token, caller.credential.key_id, caller.scope]))

    def begin(self, state: bytes) -> None:
        with self._ledger.database.write() as connection:
            self._save(connection, state)

    def read(self) -> bytes:
        with self._ledger.database.read() as connection:
            return self._load(connection, locked=False)

    @contextmanager
    def changing(self) -> Iterator[bytearray]:
        """Changes take turns, on every worker. Do nothing slow within."""
        with self._ledger.database.write() as connection:
            state = bytearray(self._load(connection, locked=True))
            yield state
            self._save(connection, bytes(state))

    def end(self) -> None:
        with self._ledger.database.write() as connection:
            mcp_sessions.delete(connection, self._tenant_id, self._seal.id)

    def _load(self, connection: Connection, *, locked: bool) -> bytes:
        if locked and self._default is not None:
            tenants.lock(connection, [self._tenant_id])  # There may be no row to lock yet.
        now = self._ledger.clock()
        stored = mcp_sessions.find(connection, self._tenant_id, self._seal.id, now, locked=locked)
        if stored is not None:
            return self._seal.open(stored)
        if self._default is None:
            raise NotFoundError("this session has ended; begin another with `initialize`")
        return self._default

    def _save(self, connection: Connection, state: bytes) -> None:
        expires_at, stored = self._ledger.clock() + LIFE, self._seal.close(state)
        mcp_sessions.save(
            connection, self._tenant_id, self._seal.id, self._user_id, expires_at, stored
        )
