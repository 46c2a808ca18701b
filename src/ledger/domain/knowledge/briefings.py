"""Knowledge as Markdown for a prompt, within a budget that never cuts the user's pins."""

from collections.abc import Mapping, Sequence
from itertools import zip_longest

from ledger.domain.knowledge.knowledge import text_of
from ledger.wire.beliefs import Belief
from ledger.wire.knowledge import Briefing, BriefingQuery, KnowledgeObject
from ledger.wire.memories import Memory

_VALUE_CHARACTERS = 600
_FOOTER_BYTES = 80
_TEAM_TITLE = "## Shared by teammates"


def one_line(text: str, most: int | None = None) -> str:
    """Stored text must not start a line of its own, where it could pose as a heading."""
    flat = " ".join(text.split())
    return flat if most is None or len(flat) <= most else flat[: most - 1] + "…"


def brief(
    query: BriefingQuery,
    pinned: Sequence[Belief | Memory],
    sections: Mapping[str, Sequence[Belief | Memory]],
    unpinned: int,
    marks: Mapping[str, str],
) -> Briefing:
    """Sections take turns, newest first, so that a full one does not crowd out the others.

    marks: by id, what a reader must know of a memory, such as that it is outdated.
    """
    title = "# Memory" + (f" for {one_line(query.project, 100)}" if query.project else "")
    lines = {"Pinned": [_line(record, None, marks) for record in pinned]}
    lines |= {name: [] for name in sections}
    ids = dict.fromkeys(record.id for record in pinned)
    fixed = "\n".join([title, *(f"\n## {name}" for name in lines), *lines["Pinned"]])
    room = query.max_bytes - len(fixed.encode()) - _FOOTER_BYTES
    for turn in zip_longest(*sections.values()):
        for name, record in zip(sections, turn, strict=True):
            if record is None or record.id in ids or len(ids) - len(pinned) == query.limit:
                continue
            line = _line(record, _VALUE_CHARACTERS, marks)
            if (size := len(line.encode()) + 1) <= room:
                room -= size
                ids[record.id] = None
                lines[name].append(line)
    omitted = unpinned - (len(ids) - len(pinned))
    blocks = ["\n".join([f"## {name}", *own]) for name, own in lines.items() if own]
    if omitted:
        finders = "recall and ko_list" if query.all_kinds else "ko_search and ko_list"
        blocks.append(f"{omitted} more not shown; {finders} find them.")
    return Briefing("\n\n".join([title, *blocks]) if blocks else "", list(ids), omitted)


def is_teammates(ko: KnowledgeObject) -> bool:
    """One that has no user is tenant knowledge, which context and recall have already."""
    return ko.access != "own" and ko.user_id is not None


def of_teammates(objects: Sequence[KnowledgeObject], max_bytes: int, unread: int = 0) -> Briefing:
    """Each line starts with its author, so that no text can pass for the user's or another's.

    A teammate's pin gets no more room than the rest. `unread` counts further objects.
    """
    theirs = list(filter(is_teammates, objects))
    lines, room = {}, max_bytes - len(_TEAM_TITLE) - _FOOTER_BYTES
    for ko in theirs:
        key = one_line(f"- Shared by {ko.user_id}: {_key(ko)}")
        line = f"{key}: {one_line(ko.object_value, _VALUE_CHARACTERS)}"
        if (size := len(line.encode()) + 1) <= room:
            room -= size
            lines[ko.id] = line
    omitted = unread + len(theirs) - len(lines)
    more = [f"{omitted} more not shown; recall finds them."] if omitted else []
    text = "\n".join([_TEAM_TITLE, *lines.values(), *more]) if theirs else ""
    return Briefing(text, list(lines), omitted)


def _line(record: Belief | Memory, most: int | None, marks: Mapping[str, str]) -> str:
    if isinstance(record, Belief):
        key, text = _key(record), text_of(record)
    else:
        mark = f" ({marks[record.id]})" if record.id in marks else ""
        label = f"Said by {record.speaker}" if record.speaker else "Note"
        key, text = f"{label}{mark}{_project(record)}", record.content
    return f"- {one_line(key)}: {one_line(text, most)}"


def _key(record: Belief | KnowledgeObject) -> str:
    return f"**{record.subject}** ({record.predicate}){_project(record)}"


def _project(record: Belief | KnowledgeObject | Memory) -> str:
    return f" [{record.project}]" if record.project else ""
