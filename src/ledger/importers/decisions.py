"""Decisions from CSV or JSON, each with its outcome in the same row if that is known."""

from collections.abc import Iterator
from hashlib import sha256
from typing import Any

from ledger.domain.core.inputs import Limits, check, from_values
from ledger.domain.core.values import canonical
from ledger.domain.decisions.near_misses import require_comparable
from ledger.importers.fields import Options, fraction, items_of, json_cell, list_cell, truth
from ledger.importers.files import File, FileRow
from ledger.importers.spellings import PLACEHOLDERS
from ledger.service.decisions import decisions
from ledger.service.importing.imports import BadRow, ImportItem
from ledger.wire.decisions import DecisionBatch, NewDecision, NewOutcome
from ledger.wire.errors import ValidationError

_REQUIRED = ("id", "question", "choice", "confidence")
_OUTCOME = ("correct", "actual", "observed_at")
_OPTIONAL = [name for name in (*_OUTCOME, *NewDecision.__struct_fields__) if name not in _REQUIRED]
_NO_ANSWER = PLACEHOLDERS | {"tbd", "pending"}


def read(file: File, options: Options) -> Iterator[ImportItem | BadRow]:
    is_json = file.is_json

    def convert(row: FileRow) -> list[ImportItem]:
        fields = row.fields
        if not is_json:
            _require_answer(fields.get("choice", ""), fields.get("actual"))
            fields = {name: _cell(name, text, file.limits) for name, text in fields.items()}
            # An exported sheet has both. If they disagree, the outcome is refused.
            if "actual" in fields and fields.get("correct") is (
                fields["actual"] == fields.get("choice")
            ):
                del fields["correct"]
        return [_item(row.line, options.owned(fields), options, file.limits)]

    return items_of(
        file, file.json_rows() if is_json else file.csv_rows(_REQUIRED, _OPTIONAL), convert
    )


def _item(line: int, fields: dict[str, Any], options: Options, limits: Limits) -> ImportItem:
    for name in ("decided_at", "observed_at"):
        fields[name] = options.time(fields.get(name), name)
    answer = {name: given for name in _OUTCOME if (given := fields.pop(name, None)) is not None}
    decision = from_values(NewDecision, fields)
    check(decision, limits)
    outcomes = []
    if answer:
        # The same answer has the same id, so only a changed one becomes a later outcome.
        digest = sha256(canonical([decision.id, answer])).hexdigest()[:32]
        ids = {"id": f"outcome:{digest}", "decision_id": decision.id}
        outcomes.append(from_values(NewOutcome, ids | answer))
    stated = {name: value for name in fields if (value := getattr(decision, name)) is not None}
    batch = DecisionBatch(decisions=[decision], outcomes=outcomes)
    return ImportItem(
        line, "decisions", canonical(["decision", stated, answer]), decisions.record, batch
    )


def _require_answer(choice: str, actual: str | None) -> None:
    """Cells are compared as text, so a slip in one would count as a wrong decision."""
    if actual is None or actual == choice:
        return
    if {actual, actual.lower()} & _NO_ANSWER:
        doubt = "may mean no outcome; leave it empty, or use `correct`"
        raise ValidationError(f"{actual!r} {doubt}", field="actual")
    require_comparable(actual, choice)


def _cell(name: str, text: str, limits: Limits) -> object:
    match name:
        case "correct" | "automated" | "shared":
            return truth(text, name)
        case "confidence":
            return fraction(text, name)
        case "metadata" | "seen_position":
            return json_cell(text, name, limits)
        case "evidence" | "alternatives":
            return list_cell(text, name, limits)
    return text
