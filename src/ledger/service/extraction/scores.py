"""How each extractor has done, as far as anyone has found out."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from ledger.domain.beliefs.beliefs import is_void
from ledger.domain.conversations.conversations import REPLACED
from ledger.domain.core.confidence import SCORES, level_of
from ledger.domain.extraction.extraction import Effect, Run
from ledger.domain.intake.plans import was_called_off
from ledger.projections.beliefs.beliefs import BELIEFS
from ledger.projections.extraction.extraction import RUNS
from ledger.projections.intake.intake import INTAKE
from ledger.service.engine.use_cases import reads, serves
from ledger.service.extraction.undo import UNDONE, made_on_approval
from ledger.store.models.view import View
from ledger.wire import endpoints
from ledger.wire.beliefs import Belief
from ledger.wire.common import Items, Past
from ledger.wire.extraction import ConfidenceScore, ExtractorScore
from ledger.wire.intake import IntakeItem

_PAGE_RUNS = 500


@serves(endpoints.EXTRACTORS_QUERY)
@reads()
def query(view: View, query: Past) -> Items[ExtractorScore]:
    """Count what each model proposed, and what became of it. Only errors that were found count."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for runs in _pages(view, query.user_id):
        effects = [effect for run in runs for effect in run.effects]
        held = [effect.item for effect in effects if effect.status == "conflict"]
        items = {item.position: item for item in view.rows(INTAKE).at(held)}
        made = {effect.item: effect.made for effect in effects}
        made |= {item.position: made_on_approval(item) for item in items.values()}
        found = view.rows(BELIEFS).at(sorted(set(filter(None, made.values()))))
        beliefs = {belief.position: belief for belief in found}
        for run in runs:
            count = counts[run.extractor]
            count.update(calls=run.calls, tokens=run.tokens, proposed=len(run.effects))
            for effect in run.effects:
                standing = _standing(effect, items.get(effect.item))
                for name in filter(None, (*standing, _fate(beliefs.get(made[effect.item] or 0)))):
                    count.update([name, f"{name} {level_of(effect.confidence)}"])
    return Items([_score(label, counts[label]) for label in sorted(counts)])


def _pages(view: View, user_id: str | None) -> Iterator[list[Run]]:
    rows, cursor = view.rows(RUNS).where(user_id=user_id), None
    while True:
        page = rows.page(cursor, _PAGE_RUNS)
        yield page.items
        if (cursor := page.next_cursor) is None:
            return


def _standing(effect: Effect, held: IntakeItem | None) -> tuple[str, ...]:
    """The counts that a proposal is in. An undo or an edit drops a held one without judging it."""
    if held is None or held.resolution is None:
        return (effect.status,)
    if held.resolution != "keep":
        return ("accepted", "approved")
    if held.resolution_reason in (UNDONE, REPLACED):
        return ("rejected",)
    return ("rejected", "declined")


def _fate(belief: Belief | None) -> str | None:
    if belief is None:
        return None
    if is_void(belief) and not was_called_off(belief):
        return "undone" if belief.undone else "wrong"
    return "changed" if belief.ended or belief.status == "superseded" else None


def _score(label: str, count: Counter[str]) -> ExtractorScore:
    by_confidence = [
        ConfidenceScore(level, accepted, count[f"changed {level}"], count[f"wrong {level}"])
        for level in SCORES
        if (accepted := count[f"accepted {level}"])
    ]
    return ExtractorScore(
        extractor=label,
        calls=count["calls"],
        tokens=count["tokens"],
        proposed=count["proposed"],
        accepted=count["accepted"],
        reinforced=count["reinforced"],
        held=count["conflict"],
        rejected=count["rejected"],
        approved=count["approved"],
        declined=count["declined"],
        changed=count["changed"],
        wrong=count["wrong"],
        undone=count["undone"],
        by_confidence=by_confidence,
    )
