"""The markers in ChatGPT's text, which its app draws as names, links, citations and pictures.

A marker is a kind and its arguments, set off by characters of private use.
"""

import json
import re
from contextlib import suppress

_BETWEEN = "\ue202"
# A reply that was cut off can end within a marker.
_MARKER = re.compile(r"( ?)\ue200(\w*)([^\ue200\ue201]*)(?:\ue201|\Z)")
_LEFTOVER = re.compile(r"[\ue200-\ue206]| ?【\d+(?::\d+)?†[^【】]*】")
_LABELLED = ("url", "link_title", "video")


def without_markers(text: str) -> tuple[str, int]:
    """The text as it was read, and how many pictures and other widgets it has lost."""
    widgets = 0

    def replacement(marker: re.Match[str]) -> str:
        nonlocal widgets
        space, kind, arguments = marker.groups()
        if words := _words(kind, arguments.removeprefix(_BETWEEN).split(_BETWEEN)):
            return space + words
        # A citation refers to nothing in the export.
        widgets += not kind.endswith("cite")
        return space if marker.string[marker.end() : marker.end() + 1].isalnum() else ""

    return _LEFTOVER.sub("", _MARKER.sub(replacement, text)), widgets


def _words(kind: str, arguments: list[str]) -> str | None:
    """Those that stand in the sentence, if any."""
    first, last = arguments[0], arguments[-1]
    if kind in _LABELLED:
        is_link = last != first and last.startswith(("https://", "http://"))
        return f"[{first}]({last})" if is_link else first
    if kind.endswith("entity") and not first.startswith(("[", "{")):
        return first
    with suppress(ValueError, RecursionError):
        match json.loads(first):
            case [_type, str() as name, *_] if kind.endswith(("entity", "product")):
                return name
            case dict() as widget if kind == "genui":
                for name, fields in widget.items():
                    if name.startswith("math") and isinstance(fields, dict):
                        return str(fields.get("content") or "")
    return None
