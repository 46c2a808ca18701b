"""Erasure."""

from msgspec import Struct, field

from ledger.wire.common import Id, Input, Name


class NewErasure(Input):
    """A request to erase records for good.

    Give one of `user_id`, `subject` and `id`. `thread` narrows a user to one conversation.
    A `user_id` narrows a `subject` to that user's records about it.

    `keep` has ids to spare this once. `reference` stays in the log for good, so it must not be
    personal.
    """

    user_id: Name | None = None
    subject: Name | None = None
    id: Id | None = None
    keep: list[Id] = field(default_factory=list)
    reference: Name | None = None
    dry_run: bool = False
    thread: Name | None = None


class Kept(Struct, frozen=True):
    """The records that a standing hold kept from an erasure. Its release erases them."""

    hold_id: str
    reference: str
    ids: list[str]


class Erasure(Struct, frozen=True):
    """What an erasure took, or would take.

    `ids` is given by a dry run only.

    `scrub_pending` says that a long reader or a full disk kept the text in SQLite's files.
    A job will finish.

    `subscriptions_behind` names those that have yet to pass this erasure, or an earlier one.
    """

    records: int
    events: int
    position: int
    ids: list[str] | None = None
    scrub_pending: bool = False
    held: list[Kept] = field(default_factory=list)
    subscriptions_behind: list[str] = field(default_factory=list)
