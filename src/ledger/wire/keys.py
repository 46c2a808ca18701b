"""API keys."""

from typing import Literal

from msgspec import Struct

from ledger.wire.common import Input, Limit, Name, Text
from ledger.wire.time import Time

Role = Literal["reader", "writer", "auditor", "admin"]


class NewKey(Input):
    """An API key, to be made. `user_id` and `agent_id` bind the key to that scope."""

    role: Role = "writer"
    user_id: Name | None = None
    agent_id: Name | None = None
    expires_at: Time | None = None


class KeyQuery(Input):
    cursor: Text | None = None
    limit: Limit = 100


class Key(Struct, frozen=True):
    """An API key.

    `key` is the secret. Only the reply that creates it has it; the ledger keeps its hash.
    """

    id: str
    role: Role
    user_id: str | None
    agent_id: str | None
    created_at: Time
    expires_at: Time | None
    revoked_at: Time | None
    key: str | None = None
