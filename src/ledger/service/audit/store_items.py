"""Find a user's items in a LangGraph store that was never told whose they are."""

from ledger.domain.beliefs.items import STORE_ITEM, STORE_PREFIX, is_filed_under
from ledger.projections.beliefs.beliefs import BELIEFS
from ledger.store.models.view import View
from ledger.wire.beliefs import Belief

_AFTER_THE_PREFIX = STORE_PREFIX[:-1] + chr(ord(STORE_PREFIX[-1]) + 1)
_WITHOUT_A_USER = BELIEFS.c.user_id.is_(None)


def unowned_items_of(view: View, user_id: str) -> list[Belief]:
    return [item for item in unowned_items(view) if is_filed_under(item, user_id)]


def unowned_items(view: View) -> list[Belief]:
    """With their earlier values, and those that were deleted."""
    items = view.rows(BELIEFS).between("subject", STORE_PREFIX, _AFTER_THE_PREFIX)
    return items.where(predicate=STORE_ITEM).filter(_WITHOUT_A_USER).through("subject").all()
