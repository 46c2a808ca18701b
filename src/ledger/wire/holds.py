"""Legal holds."""

from ledger.wire.common import Id, Input, Name, PagedPast, Record
from ledger.wire.time import Time


class NewHold(Input, kw_only=True):
    """A legal hold, to be placed.

    Give one of `user_id`, `subject` and `ids`. `reference` names the matter.
    """

    reference: Name
    user_id: Name | None = None
    subject: Name | None = None
    ids: list[Id] | None = None


class HoldQuery(PagedPast, kw_only=True):
    released: bool = False


class Hold(Record, frozen=True, kw_only=True):
    """A legal hold, which keeps records from erasure.

    A hold on a user has that user as its `user_id`. It stands until `released_at`.

    `awaiting_erasure` counts the records that erasures have spared for it. Releasing it erases
    them for good, unless another hold covers them. Only the reply to that release has how many
    it `erased`, and `scrub_pending` as an erasure's reply has it.
    """

    reference: str
    subject: str | None
    ids: tuple[str, ...]
    released_at: Time | None = None
    awaiting_erasure: int = 0
    erased: int = 0
    scrub_pending: bool = False
