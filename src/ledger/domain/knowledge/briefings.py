"""Knowledge objects as Markdown for a prompt, within a budget that never cuts what is pinned."""

from collections.abc import Mapping, Sequence
from itertools import zip_longest

from ledger.domain.knowledge.knowledge import text_of
from ledger.wire.beliefs import Belief
from ledger.wire.knowledge import Briefing, BriefingQuery

_VALUE_CHARACTERS = 600
_FOOTER_BYTES = 80


def one_line(text: str, most: int | None = None) -> str:
    """Stored text must not start a line of its own, where it could pose as a heading."""
    flat = " ".join(text.split())
    return flat if most is None or len(flat) <= most else flat[: most - 1] + "…"


def brief(
    query: BriefingQuery,
    pinned: Sequence[Belief],
    sections: Mapping[str, Sequence[Belief]],
    unpinned: int,
) -> Briefing:
    """Sections take turns, newest first, so that a full one does not crowd out the others."""
    title = "# Memory" + (f" for {one_line(query.project, 100)}" if query.project else "")
    lines = {"Pinned": [_line(one, None) for one in pinned], **{name: [] for name in sections}}
    ids = dict.fromkeys(one.id for one in pinned)
    fixed = "\n".join([title, *(f"\n## {name}" for name in lines), *lines["Pinned"]])
    room = query.max_bytes - len(fixed.encode()) - _FOOTER_BYTES
    for turn in zip_longest(*sections.values()):
        for name, one in zip(sections, turn, strict=True):
            if one is None or one.id in ids or len(ids) - len(pinned) == query.limit:
                continue
            line = _line(one, _VALUE_CHARACTERS)
            if (size := len(line.encode()) + 1) <= room:
                room -= size
                ids[one.id] = None
                lines[name].append(line)
    omitted = unpinned - (len(ids) - len(pinned))
    blocks = ["\n".join([f"## {name}", *own]) for name, own in lines.items() if own]
    if omitted:
        blocks.append(f"{omitted} more not shown; ko_search and ko_list find them.")
    return Briefing("\n\n".join([title, *blocks]) if blocks else "", list(ids), omitted)


def _line(belief: Belief, most: int | None) -> str:
    project = f" [{belief.project}]" if belief.project else ""
    key = one_line(f"- **{belief.subject}** ({belief.predicate}){project}")
    return f"{key}: {one_line(text_of(belief), most)}"
