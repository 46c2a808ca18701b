"""How each extractor has done, as far as anyone has found out."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from ledger.domain.beliefs.beliefs import is_void
from ledger.domain.core.confidence import SCORES, level_of
from ledger.domain.extraction.extraction import Run
from ledger.projections.beliefs.beliefs import BELIEFS
from ledger.projections.extraction.extraction import RUNS
from ledger.service.engine.use_cases import reads, serves
from ledger.store.models.view import View
from ledger.wire import endpoints
from ledger.wire.beliefs import Belief
from ledger.wire.common import Items, Past
from ledger.wire.extraction import ConfidenceScore, ExtractorScore

_PAGE_RUNS = 500


@serves(endpoints.EXTRACTORS_QUERY)
@reads()
def query(view: View, query: Past) -> Items[ExtractorScore]:
    """Count what each model proposed, and what became of it. Only errors that were found count."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for runs in _pages(view, query.user_id):
        made = [one.made for run in runs for one in run.effects if one.made]
        beliefs = {one.position: one for one in view.rows(BELIEFS).at(made)}
        for run in runs:
            count = counts[run.extractor]
            count.update(calls=run.calls, tokens=run.tokens, proposed=len(run.effects))
            for one in run.effects:
                for name in filter(None, (one.status, _fate(beliefs.get(one.made or 0)))):
                    count.update([name, f"{name} {level_of(one.confidence)}"])
    return Items([_score(label, counts[label]) for label in sorted(counts)])


def _pages(view: View, user_id: str | None) -> Iterator[list[Run]]:
    rows, cursor = view.rows(RUNS).where(user_id=user_id), None
    while True:
        page = rows.page(cursor, _PAGE_RUNS)
        yield page.items
        if (cursor := page.next_cursor) is None:
            return


def _fate(belief: Belief | None) -> str | None:
    if belief is None:
        return None
    if is_void(belief):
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
        changed=count["changed"],
        wrong=count["wrong"],
        undone=count["undone"],
        by_confidence=by_confidence,
    )
