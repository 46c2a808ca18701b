"""Splits Markdown or plain text into passages, at its headings and then between its blocks."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from ledger.domain.conversations.conversations import split
from ledger.wire.errors import ValidationError

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

PASSAGE_BYTES = 1500
"""Not counting its headings."""
MOST_LINES = 100_000

_HEADING_CHARACTERS = 200
"""A longer heading counts as a paragraph, since every passage under a heading repeats it."""
_FRONT_MATTER = re.compile(r"---\n[\w-]+:.*\n(?:.+\n)*?---(?:\n|$)")


class _Block(NamedTuple):
    """A paragraph, list, table or the like. Only a heading has a `level`, from 1."""

    text: str
    level: int = 0


def passages_of(text: str) -> list[str]:
    """Each starts with the headings that it stands under, so that it can be read alone."""
    passages: list[str] = []
    for headings, blocks in _sections(_blocks(text)):
        trail = " > ".join(heading for heading in headings if heading)
        bodies = [body.strip("\n").rstrip() for body in _packed(blocks)] or [""]
        passages += [f"{trail}\n\n{body}".strip("\n") for body in bodies]
    return list(dict.fromkeys(passage for passage in passages if passage.strip()))


def _sections(blocks: Iterator[_Block]) -> Iterator[tuple[list[str], list[str]]]:
    """A heading without text is a section only if no other stands under it."""
    above: list[_Block] = []
    body: list[str] = []
    for block in blocks:
        if not block.level:
            body.append(block.text)
            continue
        if body or (above and above[-1].level >= block.level):
            yield [heading.text for heading in above], body
        above, body = [*(heading for heading in above if heading.level < block.level), block], []
    yield [heading.text for heading in above], body


def _packed(blocks: Sequence[str]) -> Iterator[str]:
    """As many whole blocks as fit. One that is too long is cut at a line or a word."""
    packed = ""
    for block in blocks:
        if packed and len((packed + block).encode()) > PASSAGE_BYTES:
            yield packed
            packed = ""
        *whole, packed = split(packed + block, PASSAGE_BYTES)
        yield from (part for part in whole if part.strip())
    if packed.strip():
        yield packed


def _blocks(text: str) -> Iterator[_Block]:
    """How lines end depends on the editor, and must not make a passage another."""
    lines = re.split(r"\r\n?|\n", text.removeprefix("\ufeff"), maxsplit=MOST_LINES + 1)
    if len(lines) > MOST_LINES + 1:
        raise ValidationError(f"has over {MOST_LINES:,} lines, the limit", field="text")
    text = "\n".join(line.rstrip() for line in lines)
    if front_matter := _FRONT_MATTER.match(text):  # Its last line would make it a heading.
        yield _Block(front_matter[0])
        text = text[front_matter.end() :]
    lines, tokens = text.split("\n"), _parser().parse(text)
    starts: dict[int, _Block | None] = {0: None}
    for index, token in enumerate(tokens):
        if token.level == 0 and token.map is not None:
            first, after = token.map
            starts[first] = None
            if token.type == "heading_open":
                heading = " ".join(tokens[index + 1].content.split())
                if len(heading) <= _HEADING_CHARACTERS:
                    starts |= {first: _Block(heading, int(token.tag[1])), after: None}
    for first, following in pairwise([*starts, len(lines)]):
        block = starts[first] or _Block("\n".join(lines[first:following]) + "\n")
        if block.level or block.text.strip():
            yield block


@cache
def _parser() -> "MarkdownIt":
    """It is imported late, so that a process which stores no document starts sooner."""
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark").disable("inline")
