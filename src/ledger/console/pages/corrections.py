"""The forms that put a belief, a memory or a relationship right, or forget it."""

from ledger.console.visit import ROOT, PageResult, Redirect, Screen, Shown, Visit, url
from ledger.domain.core.inputs import from_json, from_values
from ledger.domain.intake.review import Remedy
from ledger.service.review import corrections
from ledger.service.review.corrections import Correction, TargetQuery
from ledger.wire.common import Input, Json, Position, Text
from ledger.wire.errors import ConflictError, ValidationError
from ledger.wire.time import Time


class Choice(Input):
    """The query of the correction page.

    `done` is the time of the correction that has just been made.
    """

    remedy: Remedy | None = None
    done: Time | None = None


class CorrectionForm(Input, kw_only=True):
    remedy: Remedy
    seen: Position
    reason: Text | None = None
    value: Text | None = None
    is_json: bool = False
    valid_from: Time | None = None
    restore_previous: bool = False


async def page(visit: Visit, record_id: str, given: Choice) -> Shown:
    target, made = await visit.ask(corrections.target, record_id, TargetQuery(done=given.done))
    return Shown("correction.html", target=target, made=made)


async def submit(visit: Visit, record_id: str, form: CorrectionForm) -> PageResult:
    visit.require(corrections.correct)
    if form.reason is None:
        raise ValidationError("say why, for the log", field="reason")
    correction = Correction(
        remedy=form.remedy,
        seen=form.seen,
        reason=form.reason,
        value=_value(visit, form) if form.remedy in ("correct", "replace") else None,
        valid_from=form.valid_from,
        restore_previous=form.restore_previous,
    )
    try:
        done = await visit.ask(corrections.correct, record_id, correction)
    except ConflictError as error:
        return await _again(visit, record_id, refusal=error.cause)
    return Redirect(url(f"{ROOT}/corrections/{record_id}", done=done))


async def _again(visit: Visit, record_id: str, refusal: str | None = None) -> Shown:
    """The form now stands for the record as it is, so it must say what has changed meanwhile."""
    query = from_values(TargetQuery, {"seen": visit.given.get("seen")}, from_text=True)
    target, missed = await visit.ask(corrections.target, record_id, query)
    return Shown("correction.html", target=target, missed=missed, refusal=refusal)


def _value(visit: Visit, form: CorrectionForm) -> Json:
    if form.value is None:
        raise ValidationError("give the new value", field="value")
    if not form.is_json:
        return form.value
    try:
        return from_json(Json, form.value, visit.ledger.settings.limits)
    except ValidationError as error:
        raise ValidationError(error.cause, field="value") from None


_TYPED = ("value", "valid_from", "reason")
SCREENS = [
    Screen("GET", "/corrections/{id:str}", page, Choice),
    Screen("POST", "/corrections/{id:str}", submit, CorrectionForm, typed=_TYPED, again=_again),
]
