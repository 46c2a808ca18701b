"""What a recall found, one line each, within a budget of bytes."""

import json
from collections.abc import Sequence

from ledger.domain.beliefs.starts import has_a_given_start
from ledger.domain.knowledge.briefings import one_line
from ledger.wire.knowledge import KnowledgeObject
from ledger.wire.recall import Hit

_LEAST_TEXT_BYTES = 300
_FOOTER_BYTES = 60
_NAME_CHARACTERS = 60
_PART_CHARACTERS = 200
_MOST_CURRENT = 5


def listing(hits: Sequence[Hit | KnowledgeObject], most_bytes: int) -> str:
    """Short texts are whole, and long ones share the room that is left. Objects are teammates'."""
    heads = [_head(hit) if isinstance(hit, Hit) else _shared_head(hit) for hit in hits]
    texts = [one_line(_text(hit)).encode() for hit in hits]
    room = most_bytes - _FOOTER_BYTES
    share = _share(sorted(map(len, texts)), room - sum(len(one.encode()) + 1 for one in heads))
    lines: list[str] = []
    for head, text in zip(heads, texts, strict=True):
        line = head + _cut(text, max(share, _LEAST_TEXT_BYTES))
        room -= len(line.encode()) + 1
        if room < 0:
            return "\n".join([*lines, f"{len(hits) - len(lines)} more did not fit."])
        lines.append(line)
    return "\n".join(lines)


def _share(sizes: Sequence[int], room: int) -> int:
    for place, size in enumerate(sizes):
        if size > (share := room // (len(sizes) - place)):
            return share
        room -= size
    return max(sizes, default=0)


def _cut(text: bytes, most: int) -> str:
    return text.decode() if len(text) <= most else text[: most - 3].decode(errors="ignore") + "…"


def _text(hit: Hit | KnowledgeObject) -> str:
    if isinstance(hit, Hit):
        return hit.content
    return f"{hit.subject} {hit.predicate}: {hit.object_value}"


def _shared_head(ko: KnowledgeObject) -> str:
    notes = [f"shared by {one_line(ko.user_id or '', _NAME_CHARACTERS)}", "read-only"]
    if ko.project:
        notes.append(f"project {one_line(ko.project, _NAME_CHARACTERS)}")
    return f"- {ko.id} <{', '.join(notes)}>: "


def _head(hit: Hit) -> str:
    notes: list[str] = ["fact" if hit.belief else hit.kind]
    if hit.memory:
        notes.append(hit.date or "")
        if hit.memory.speaker:
            notes.append(f"said by {one_line(hit.memory.speaker, _NAME_CHARACTERS)}")
        if source := hit.memory.document:
            notes.append(f"from {one_line(source.title or source.key, _PART_CHARACTERS)}")
    elif hit.date and (record := hit.belief or hit.relationship):
        notes.append(f"{'since' if has_a_given_start(record) else 'recorded'} {hit.date}")
    if (filed := hit.belief or hit.memory) and filed.project:
        notes.append(f"project {one_line(filed.project, _NAME_CHARACTERS)}")
    if hit.belief and hit.belief.doubted:
        notes.append("doubted")
    if hit.belief and hit.belief.contested:
        notes.append("contested")
    if hit.outdated:
        current = " and ".join(hit.current[:_MOST_CURRENT])
        mark = f"outdated by {current}" if current else "outdated"
        # As a JSON string without a closing bracket, a part cannot pose as more notes.
        parts = one_line(" … ".join(hit.outdated_parts), _PART_CHARACTERS).replace(">", "›")
        notes.append(f"only {json.dumps(parts, ensure_ascii=False)} is {mark}" if parts else mark)
    return f"- {hit.id} <{', '.join(notes)}>: "
