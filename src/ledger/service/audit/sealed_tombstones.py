"""A tenant's tombstones and the secret of their hashes, encrypted for an export."""

import zlib
from collections.abc import Iterator
from itertools import chain

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESSIV
from msgspec import Struct

from ledger.audit.keyring import Keyring
from ledger.audit.lines import VerificationError
from ledger.audit.notes import Checkpoint, from_base64, to_base64
from ledger.audit.verify import Export
from ledger.store.log import tenants, tombstones
from ledger.store.log.tombstones import TableRows
from ledger.store.models.view import View
from ledger.store.running.appender import Appender
from ledger.wire.codec import decode, encode

_PIECE_ROWS = 100_000
"""A full piece then stays well below the longest line that a verifier reads."""


class _Piece(Struct):
    secret: bytes
    rows: list[TableRows]
    is_last: bool


def seal(view: View, keyring: Keyring, checkpoint: Checkpoint) -> Iterator[str]:
    """At least one piece, since the secret also opens the notes of holds."""
    cipher, number = keyring.ciphers()[0], 0
    piece = _Piece(view.head.secret, [], is_last=False)
    for rows in tombstones.read(view.connection, view.head.tenant_id):
        if sum(len(part.values) for part in piece.rows) >= _PIECE_ROWS:
            yield _sealed(cipher, piece, checkpoint, number)
            piece.rows, number = [], number + 1
        piece.rows.append(rows)
    piece.is_last = True
    yield _sealed(cipher, piece, checkpoint, number)


def needs_other_key(keyring: Keyring, export: Export) -> bool:
    """The file has tombstones, and the key that sealed them is not here."""
    first, checkpoint = export.head.tombstones, export.checkpoint
    if first is None or keyring.find(checkpoint.tenant, checkpoint.origin, str(export.key)):
        return False
    return _opened(keyring.ciphers(), str(first), checkpoint, 0) is None


def take_over(end: Appender, keyring: Keyring, export: Export) -> bool:
    """Give the tenant those of a verified file. False if it has none that these keys open."""
    if export.head.tombstones is None or needs_other_key(keyring, export):
        return False
    ciphers, checkpoint = keyring.ciphers(), export.checkpoint
    texts = chain([str(export.head.tombstones)], export.more_tombstones())
    for number, text in enumerate(texts):
        piece = _opened(ciphers, text, checkpoint, number)
        if piece is None:
            break
        for rows in piece.rows:
            tombstones.add(end.connection, end.head.tenant_id, rows)
        if piece.is_last:
            tenants.set_secret(end.connection, end.head.tenant_id, piece.secret)
            end.head = end.head._replace(secret=piece.secret)
            return True
    raise VerificationError("the file's tombstones are damaged or incomplete; export it again")


def _sealed(cipher: AESSIV, piece: _Piece, checkpoint: Checkpoint, number: int) -> str:
    return to_base64(cipher.encrypt(zlib.compress(encode(piece)), _place(checkpoint, number)))


def _opened(ciphers: list[AESSIV], text: str, checkpoint: Checkpoint, number: int) -> _Piece | None:
    for cipher in ciphers:
        try:
            packed = cipher.decrypt(from_base64(text), _place(checkpoint, number))
        except InvalidTag:
            continue
        piece: _Piece = decode(_Piece, zlib.decompress(packed))
        return piece
    return None


def _place(checkpoint: Checkpoint, number: int) -> list[bytes]:
    """A piece opens only in its own export, and in its own turn."""
    return [checkpoint.origin.encode(), checkpoint.root, str(number).encode()]
