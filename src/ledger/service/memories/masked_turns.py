"""Keeps secrets from a model where a turn was stored with them, as release 1.1.0 did."""

from hashlib import blake2b

from msgspec.structs import replace

from ledger.settings import Settings
from ledger.wire.memories import Memory
from ledger.wire.secrets import mask

_MOST_REMEMBERED = 100_000

_without_secrets: set[bytes] = set()
"""The hashes of texts that were searched, since the same turns are shown again and again."""


def as_shown(memory: Memory, settings: Settings) -> Memory:
    """A turn or a summary, masked. The same object if there is nothing to mask."""
    if not settings.mask_secrets or (memory.role is None and not memory.summarises):
        return memory
    digest = blake2b(memory.content.encode(), digest_size=16).digest()
    if digest in _without_secrets:
        return memory
    content, count = mask(memory.content)
    if count:
        return replace(memory, content=content)
    if len(_without_secrets) >= _MOST_REMEMBERED:
        _without_secrets.clear()
    _without_secrets.add(digest)
    return memory
