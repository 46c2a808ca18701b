"""Find the decisions that are about a user, although they do not name them."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from ledger.projections.decisions.decisions import DECISIONS
from ledger.store.models.erasure import Found, outlines_owned_by, referring_to
from ledger.store.models.view import View
from ledger.wire.decisions import Decision

_NAMES_NOBODY = DECISIONS.c.user_id.is_(None) & DECISIONS.c.subject.is_(None)


def decided_on(view: View, records: Iterable[Found]) -> list[Found]:
    """A decision with no user and no subject is about whomever its evidence is about."""
    citing = referring_to(view, [found.record.id for found in records], ["cites"])
    return [
        Found(table, record)
        for table, record in citing
        if isinstance(record, Decision) and record.user_id is None and record.subject is None
    ]


def decided_on_users(view: View, user_ids: Collection[str]) -> dict[str, list[Decision]]:
    """By user, the decisions that `decided_on` finds for all that the user owns."""
    decisions: dict[str, list[Decision]] = defaultdict(list)
    if not user_ids or not view.rows(DECISIONS).filter(_NAMES_NOBODY).exceeds(0):
        return decisions
    owned = list(outlines_owned_by(view, user_ids))
    citing: dict[str, list[Decision]] = defaultdict(list)
    for _table, decision in decided_on(view, (found for _user_id, found in owned)):
        assert isinstance(decision, Decision)
        for cited in decision.evidence:
            citing[cited].append(decision)
    for user_id, found in owned:
        decisions[user_id] += citing.get(found.record.id, ())
    return decisions
