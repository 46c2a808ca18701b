"""How the items of an OpenAI history belong together, and how to mend one that has lost some.

OpenAI refuses a tool's call without its output, an output without its call, reasoning without the
item that followed it, and an item with an `id` whose reasoning is missing.
"""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

from ledger.client.tool_results import records_in

HistoryItem = Mapping[str, Any]

ItemMark = Literal["lone", "reasoned", "summary"]
"""Stored with an item: it came without its partner, after reasoning, or in place of a history."""

_CALLS = (
    "apply_patch_call",
    "computer_call",
    "custom_tool_call",
    "function_call",
    "local_shell_call",
    "program",
    "shell_call",
    "tool_search_call",
)


class HistoryEntry(NamedTuple):
    """An item in its history. It is `after_gap` unless it was stored right after the one before."""

    item: HistoryItem
    marks: Sequence[ItemMark] = ()
    after_gap: bool = False


def mended(entries: Sequence[HistoryEntry]) -> list[HistoryItem]:
    """Without the items that have lost a partner. One that never had any stays."""
    broken = {place for place in _unpartnered(entries) if "lone" not in entries[place].marks}
    items, has_reasoning, had_reasoning = [], False, False
    for place, (item, marks, _after_gap) in enumerate(entries):
        if not is_from_model(item):
            has_reasoning = had_reasoning = False
        elif is_reasoning(item):
            has_reasoning, had_reasoning = place not in broken, True
        elif (had_reasoning or "reasoned" in marks) and not has_reasoning:
            item = {name: value for name, value in item.items() if name != "id"}
        if place not in broken:
            items.append(item)
    return items


def marks_of(items: Sequence[HistoryItem]) -> list[list[ItemMark]]:
    """For items that are stored together."""
    lone = _unpartnered([HistoryEntry(item) for item in items])
    marks: list[list[ItemMark]] = [["lone"] if place in lone else [] for place in range(len(items))]
    has_reasoning = False
    for item, own in zip(items, marks, strict=True):
        if has_reasoning and is_from_model(item):
            own.append("reasoned")
        else:
            has_reasoning = is_reasoning(item)
    return marks


def records_held(items: Sequence[HistoryItem]) -> list[list[str]]:
    """For each item, the records in a memory tool's output. A call holds those of its output."""
    held: list[list[str]] = [[] for _item in items]
    for call, output in _pairs(items):
        held[call] = held[output] = records_in(items[call].get("name"), items[output].get("output"))
    return held


def rest_of_response(items: Sequence[HistoryItem], place: int) -> range:
    """The places of what the model gave after this item, in the same response."""
    end = place + 1
    while end < len(items) and is_from_model(items[end]):
        end += 1
    return range(place + 1, end)


def has_output_without_call(items: Sequence[HistoryItem]) -> bool:
    return len(_pairs(items)) < sum(map(_is_output, items))


def is_reasoning(item: HistoryItem) -> bool:
    return item.get("type") == "reasoning"


def is_from_model(item: HistoryItem) -> bool:
    if "role" in item:
        return bool(item["role"] == "assistant")
    return not str(item.get("type")).endswith(("_output", "_response"))


def _is_call(item: HistoryItem) -> bool:
    return item.get("type") in _CALLS and bool(item.get("call_id"))


def _is_output(item: HistoryItem) -> bool:
    return str(item.get("type")).endswith("_output") and bool(item.get("call_id"))


def _pairs(items: Sequence[HistoryItem]) -> list[tuple[int, int]]:
    """The places of each call and its output. Some models use a call's id again."""
    pairs, open_calls = [], dict[str, int]()
    for place, item in enumerate(items):
        if _is_call(item):
            open_calls[item["call_id"]] = place
        elif _is_output(item) and item["call_id"] in open_calls:
            pairs.append((open_calls.pop(item["call_id"]), place))
    return pairs


def _unpartnered(entries: Sequence[HistoryEntry]) -> set[int]:
    items = [entry.item for entry in entries]
    places = {place for place, item in enumerate(items) if _is_call(item) or _is_output(item)}
    places -= {place for pair in _pairs(items) for place in pair}
    is_followed = False
    for place, (item, marks, after_gap) in reversed([*enumerate(entries)]):
        if is_reasoning(item) and not is_followed:
            places.add(place)
        stays = place not in places or "lone" in marks
        is_followed = stays and is_from_model(item) and not after_gap
    return places
