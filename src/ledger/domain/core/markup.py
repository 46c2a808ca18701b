"""Lines of stored text as XML or Markdown, in which that text can never become structure."""

import re
from collections.abc import Mapping
from typing import Protocol

from ledger.wire.context import ContextFormat

TagAttributes = Mapping[str, str]

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_BREAKS = "\t\n\r\x85\u2028\u2029"
_XML_TEXT = str.maketrans(
    {"&": "&amp;", "<": "&lt;", ">": "&gt;"} | {one: f"&#{ord(one)};" for one in _BREAKS}
)
# An underscore within a word and a hash sign after one mean nothing, so they stay readable.
_MARKDOWN_SYNTAX = re.compile(r"[\\`*\[\]<>~|]|&(?=#?\w+;)|(?<![^\W_])[_#]|_(?![^\W_])")
_LIST_MARKER_OR_COLON = re.compile(r"^[-+]|(?<=\d)[.)]|:")


class Markup(Protocol):
    """Each part but the closing one ends with a newline. `line` and `turn` take stored text."""

    def opening(self, omitted: int) -> str: ...
    def closing(self, omitted: int) -> str: ...
    def section(self, name: str, attributes: TagAttributes) -> tuple[str, str]: ...
    def line(
        self, kind: str, names: TagAttributes, attributes: TagAttributes, text: str
    ) -> str: ...
    def day(self, date: str) -> str: ...
    def turn(self, speaker: str, attributes: TagAttributes, text: str) -> str: ...


class _Xml:
    def opening(self, omitted: int) -> str:
        return f'<context omitted="{omitted}">\n'

    def closing(self, omitted: int) -> str:
        return "</context>"

    def section(self, name: str, attributes: TagAttributes) -> tuple[str, str]:
        return f"<{name}{_xml_attributes(attributes)}>\n", f"</{name}>\n"

    def line(self, kind: str, names: TagAttributes, attributes: TagAttributes, text: str) -> str:
        return f"<{kind}{_xml_attributes({**names, **attributes})}>{_xml(text)}</{kind}>\n"

    def day(self, date: str) -> str:
        return f"{date}\n"

    def turn(self, speaker: str, attributes: TagAttributes, text: str) -> str:
        """Tags would outweigh most turns, so only one that has attributes gets them."""
        said = self.line("memory", {}, attributes, text) if attributes else f"{_xml(text)}\n"
        return f"{_xml(speaker).replace(':', '&#58;')}: {said}"


class _Markdown:
    def opening(self, omitted: int) -> str:
        return "# Context\n"

    def closing(self, omitted: int) -> str:
        return f"\n{omitted} more left out.\n" if omitted else ""

    def section(self, name: str, attributes: TagAttributes) -> tuple[str, str]:
        return f"\n## {name.capitalize()}{_in_brackets(attributes)}\n\n", ""

    def line(self, kind: str, names: TagAttributes, attributes: TagAttributes, text: str) -> str:
        """The ledger's own word comes first, so stored text never starts a block."""
        label = _markdown(" ".join([kind.capitalize(), *names.values()]))
        return f"- {label}{_in_brackets(attributes)}: {_markdown(text)}\n"

    def day(self, date: str) -> str:
        return f"\n{date}\n"

    def turn(self, speaker: str, attributes: TagAttributes, text: str) -> str:
        name = _LIST_MARKER_OR_COLON.sub(r"\\\g<0>", _markdown(speaker))
        return f"- {name}{_in_brackets(attributes)}: {_markdown(text)}\n"


MARKUP: dict[ContextFormat, Markup] = {"xml": _Xml(), "markdown": _Markdown()}


def _xml(text: str) -> str:
    if text.isprintable() and not ("&" in text or "<" in text or ">" in text):
        return text
    return _NOT_IN_XML.sub("\ufffd", text).translate(_XML_TEXT)


def _xml_attributes(attributes: TagAttributes) -> str:
    quoted = {name: _xml(value).replace('"', "&quot;") for name, value in attributes.items()}
    return "".join(f' {name}="{value}"' for name, value in quoted.items())


def _markdown(text: str) -> str:
    one_line = _NOT_IN_XML.sub("\ufffd", " ".join(text.split()))
    return _MARKDOWN_SYNTAX.sub(r"\\\g<0>", one_line)


def _in_brackets(attributes: TagAttributes) -> str:
    listed = ", ".join(f"{name} {_markdown(value)}" for name, value in attributes.items())
    return f" ({listed})" if listed else ""
