"""Checkpoints, proofs and exports."""

from typing import Annotated

from msgspec import Meta, Struct, field

from ledger.wire.common import Id, Input, Name, Position

FORMAT = "cognition-ledger/1"

_Size = Annotated[int, Meta(ge=1, le=2**53)]


class SignedCheckpoint(Struct, frozen=True):
    """A signed statement of the log's size and root hash, with its key.

    `checkpoint` is a signed note of three lines: origin, size and root.
    """

    checkpoint: str
    verifier_key: str


class InclusionQuery(Input):
    """A request for the proof that an event is in the log.

    `size` is that of the checkpoint to prove against; by default, the head.
    """

    position: _Size
    size: _Size | None = None


class ConsistencyQuery(Input):
    """The sizes of two checkpoints. `to` is by default the head."""

    from_: _Size = field(name="from")
    to: _Size | None = None


class Proof(Struct, frozen=True):
    """Base64 hashes, as in RFC 6962, that lead to the root of the tree of `size` events."""

    proof: list[str]
    size: int


class ExportQuery(Input):
    """A request for a selective export. Give one of `user_id`, `decision_id` and `turn_id`.

    With the `checkpoint_size` of an older checkpoint, the export proves that it extends that one.
    """

    user_id: Name | None = None
    decision_id: Id | None = None
    turn_id: Id | None = None
    checkpoint_size: Position | None = None
