"""Choose what matters most about a user, and fit it into a budget of tokens."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from ledger.domain.beliefs.items import is_unindexed
from ledger.domain.core.markup import MARKUP
from ledger.domain.search import context_lines as lines_of
from ledger.domain.search.context_budget import Budget
from ledger.domain.search.context_choice import Choice, Material, is_fact
from ledger.domain.search.context_layout import Layout, slots_of
from ledger.domain.search.context_lines import Line
from ledger.domain.search.context_sources import Sources
from ledger.wire.context import Context, ContextFormat
from ledger.wire.errors import ValidationError
from ledger.wire.people import Identity

BYTES_PER_TOKEN = 3

_MOST_OMITTED = 10**9


class Composition(NamedTuple):
    """A context and how it came about. `printed` has its lines in the order of its text."""

    context: Context
    layout: Layout
    printed: list[Line]
    budgets: tuple[Budget, Budget]
    material: Material


def estimate_tokens(text: str) -> int:
    return -(-len(text.encode()) // BYTES_PER_TOKEN)


def context_of(
    identity: Identity,
    format: ContextFormat = "xml",
    max_tokens: int = 2000,
) -> Context:
    """From an identity alone."""
    return compose(identity, format, max_tokens, Material()).context


def compose(
    identity: Identity,
    format: ContextFormat,
    max_tokens: int,
    material: Material,
    max_ids: int = 1000,
) -> Composition:
    """`max_ids` keeps the ids few enough to cite."""
    markup = MARKUP[format]
    layout, lines = Layout(markup, identity.signals.trajectory), _lines(identity, material)
    # A person keeps their name even if the identity counts that belief among the omitted.
    counted = {belief.id for person in identity.people for belief in person.beliefs}
    counted -= {belief.id for belief in identity.memories}
    total = identity.omitted + len({name for line in lines for name in line.ids} - counted)
    # The room must not depend on the count, or `standing` would change as a chat grows.
    root = markup.opening(_MOST_OMITTED) + markup.closing(_MOST_OMITTED)
    room = max_tokens * BYTES_PER_TOKEN - len(root)
    if room < 0:
        raise ValidationError("is too small even for an empty context", field="max_tokens")

    fixed = Budget(layout, room, max_ids, material.as_shown, material.sources)
    _choose_standing(fixed, lines)
    standing, shown = layout.print(list(fixed.lines.values()))

    start, end = markup.section("relevant", {"today": material.today} if material.today else {})
    unused = len(root) - len(markup.opening(total) + markup.closing(total))
    room = fixed.room + unused - len(start + end)
    # `standing` leaves room for its sentences with or without a query, so that it is the same.
    is_asked = material.matches is not None
    sources, reserved = (material.sources, fixed.reserved) if is_asked else (Sources(), 0)
    room += fixed.reserved
    budget = Budget(layout, room - reserved, fixed.ids_left, material.as_shown, sources)
    rest = [line for line in lines if not (fixed.has(line) or line.ids[0] in material.known)]
    chosen = Choice(budget, rest, material).lines() if budget.room > 0 else []

    def printed() -> tuple[str, list[Line]]:
        return layout.print(sources.added_to(chosen, fixed.lines.values(), material.known))

    body, more = printed()
    while chosen and len(body.encode()) > room:  # Only in print does it show if turns need times.
        del chosen[-1 - len(chosen) // 20 :]
        body, more = printed()
    if len(body.encode()) > room:
        body, more = "", []
    is_dated = bool(standing and material.today) and room >= 0
    relevant = start + body + end if body or is_dated else ""

    shown += more
    ids = [*dict.fromkeys(name for line in shown for name in line.ids)]
    omitted = total - len(ids)
    text = markup.opening(omitted) + standing + relevant + markup.closing(omitted)
    tokens = estimate_tokens(text)
    context = Context(text, ids, identity.position, omitted, tokens, standing, relevant)
    return Composition(context, layout, shown, (fixed, budget), material)


def _choose_standing(budget: Budget, lines: Sequence[Line]) -> None:
    """Nothing here depends on the query or the time. A predicate has all its values or none."""
    pinned = [line for line in lines if line.section == "pinned"]
    budget.because("pinned")
    budget.take_each([line] for line in pinned if line.is_own)
    facts = [line for line in lines if line.is_own and is_fact(line)]
    budget.because("fact")
    budget.take_each(slots_of(facts), budget.room // 2)
    budget.because("pinned")
    budget.take_each([line] for line in pinned)


def _lines(identity: Identity, material: Material) -> list[Line]:
    """The user's profile first, then by weight, then newest first."""
    in_people = {
        record.id: record for person in identity.people for record in lines_of.records_of(person)
    }
    calendar = material.calendar
    known = in_people | {record.id: record for record in (*identity.memories, *material.records)}
    lines = [
        lines_of.of_record(record, calendar)
        for record in sorted(known.values(), key=lambda record: -record.position)
        if not is_unindexed(record)
        and (record.id not in in_people or getattr(record, "pinned", False))
    ]
    lines += [lines_of.of_person(identity.user_id, person, calendar) for person in identity.people]
    lines += [lines_of.of_reminder(reminder, calendar) for reminder in identity.reminders]
    lines += lines_of.of_conflicts(identity.conflicts, calendar)
    lines += [lines_of.of_signal(signal, calendar) for signal in identity.signals.signals]
    values = Counter(line.slot for line in lines if line.began)
    lines = [
        lines_of.dated(line, calendar) if line.began and values[line.slot] > 1 else line
        for line in lines
    ]
    return sorted(lines, key=lambda line: (not line.is_profile, -line.weight))
