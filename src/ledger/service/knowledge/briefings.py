"""What an assistant is told at the start of a conversation."""

from ledger.domain.knowledge import briefings
from ledger.domain.knowledge import knowledge as rules
from ledger.projections.beliefs import beliefs
from ledger.projections.beliefs.beliefs import PROBLEM, SEMANTIC
from ledger.projections.knowledge import knowledge as model
from ledger.projections.memories import memories
from ledger.service.memories.masked_turns import as_shown
from ledger.service.search.outdated import what_is_outdated
from ledger.store.models.records import COMMON
from ledger.store.models.rows import Rows
from ledger.store.models.view import View
from ledger.wire.beliefs import Belief
from ledger.wire.knowledge import Briefing, BriefingQuery, KnowledgeObject
from ledger.wire.memories import Memory

_MOST_OTHER_PINS = 200


def of_user(view: View, query: BriefingQuery) -> Briefing:
    """All that is pinned, and the newest of each section."""

    def unpinned(trait: int = 0) -> Rows[Belief]:
        return model.own(view, trait).where(pinned=0).near(query.project)

    if query.layout == "snapshot":
        sections = {
            "Open Problems": unpinned(PROBLEM),
            "Recent Decisions": unpinned().filter(model.IS_DECISION),
        }
    else:
        sections = {
            "Established Knowledge": unpinned(SEMANTIC),
            "Recent": unpinned().filter(model.IS_EPISODIC),
        }
    pins_near = query.project if query.confined else None
    pinned: list[Belief | Memory] = [*model.own(view).where(pinned=1).near(pins_near).all()]
    newest: dict[str, list[Belief | Memory]] = {
        name: [*rows.all(limit=query.limit)] for name, rows in sections.items()
    }
    count = unpinned().count()
    if query.all_kinds:
        pinned += _other_pins(view, pins_near)
    if query.all_kinds and query.layout == "context":
        notes = memories.active(view).where(user_id=view.scope.user_id, pinned=0)
        notes = notes.filter(memories.IN_NO_THREAD).near(query.project)
        newest["Notes"] = [as_shown(note, view.settings) for note in notes.all(limit=query.limit)]
        count += notes.count()
    texts = (record for record in (*pinned, *newest.get("Notes", ())) if isinstance(record, Memory))
    marks = {
        name: "partly outdated" if stale.parts else "outdated"
        for name, stale in what_is_outdated(view, texts).items()
    }
    return briefings.brief(query, pinned, newest, count, marks)


def _other_pins(view: View, project: str | None) -> list[Belief | Memory]:
    """What is pinned for the user, besides their own objects."""
    user_id = view.scope.user_id or COMMON
    facts = [beliefs.holding(view).where(user_id=user_id).filter(model.IS_NO_OBJECT)]
    notes = [memories.active(view).where(user_id=user_id)]
    if user_id != COMMON:
        facts.append(beliefs.holding(view).where(user_id=COMMON))
        notes.append(memories.active(view).where(user_id=COMMON))
    found: list[Belief | Memory] = []
    for rows in facts:
        found += rows.through("pinned").near(project).all(limit=_MOST_OTHER_PINS)
    for texts in notes:
        pins = texts.through("pinned").near(project).all(limit=_MOST_OTHER_PINS)
        found += [as_shown(pin, view.settings) for pin in pins]
    return found


def of_teammates(view: View, query: BriefingQuery) -> Briefing:
    """The pinned first, and then the newest. One that is both shared and public counts once."""
    found: dict[str, KnowledgeObject] = {}
    count = 0
    for access, rows in model.of_others(view).items():
        rows = rows.filter(model.HAS_A_USER).near(query.project)
        if access == "shared":
            rows = rows.filter(model.IS_NOT_PUBLIC)
        count += rows.count()
        for pinned in 1, 0:
            newest = rows.copy().where(pinned=pinned).all(limit=query.limit)
            found |= {belief.id: rules.present(belief, access) for belief in newest}
    shown = sorted(found.values(), key=lambda ko: (not ko.pinned, -ko.position))[: query.limit]
    return briefings.of_teammates(shown, query.max_bytes, count - len(shown))
