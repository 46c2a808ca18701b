"""One search over memories and current beliefs."""

from collections.abc import Sequence

from ledger.domain.retention import final_score
from ledger.domain.scope import may_act_as
from ledger.projections import beliefs, memories
from ledger.recall.texts import Searchable, content_of, text_of
from ledger.recall.words import STOP_WORDS, term_of, words_of
from ledger.service.callers import Caller
from ledger.service.findings import Findings
from ledger.service.ledger import Ledger
from ledger.service.reinforcement import reinforce
from ledger.service.use_cases import Reply, task
from ledger.wire.beliefs import Belief
from ledger.wire.common import Items
from ledger.wire.memories import Memory
from ledger.wire.recall import Hit, RecallQuery


@task()
def recall(ledger: Ledger, caller: Caller, query: RecallQuery) -> Reply[Items[Hit]]:
    """Search memories and current beliefs."""
    kinds = query.kinds or (["memory"] if query.memory_types else ["belief", "memory"])
    selected = {"user_id": query.user_id, "project": query.project}
    records: list[Searchable] = []
    with ledger.view(caller) as view:
        if "belief" in kinds:
            records += beliefs.holding(view).where(**selected).all()
        if "memory" in kinds:
            records += memories.strengthened(view, memories.active(view).where(**selected).all())
    hits, position = rank(ledger, caller, query, records), view.position
    found = [hit.memory.position for hit in hits if hit.memory]
    if found and query.reinforce and may_act_as(caller.credential.role, "writer"):
        position = ledger.run(caller, reinforce, Findings(found), query).position
    return Reply(Items(hits), position)


def rank(
    ledger: Ledger, caller: Caller, query: RecallQuery, records: Sequence[Searchable]
) -> list[Hit]:
    """Score just these records, whoever owns them. Call it outside any view; it writes nothing."""
    asked = {term_of(one) for one in words_of(query.query, query=True) if one not in STOP_WORDS}
    hits = []
    for one in records:
        if shared := asked.intersection(map(term_of, words_of(text_of(one)))):
            relevance, left = len(shared) / len(asked), getattr(one, "retention", 1.0)
            hits.append(
                Hit(
                    kind="memory" if isinstance(one, Memory) else "belief",
                    id=one.id,
                    content=content_of(one),
                    relevance_score=relevance,
                    retention=left,
                    final_score=final_score(relevance, left, query.retention_weight),
                    belief=one if isinstance(one, Belief) else None,
                    memory=one if isinstance(one, Memory) else None,
                )
            )
    return sorted(hits, key=lambda hit: -hit.final_score)[: query.limit]
