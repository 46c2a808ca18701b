"""Erasure: say what, see what that takes, and confirm. In a URL, names are sealed."""

from typing import Literal
from unicodedata import normalize

from msgspec import Struct
from msgspec.structs import replace

from ledger.console.visit import ROOT, Redirect, Screen, Shown, Visit, url
from ledger.domain.core.inputs import from_values
from ledger.service.engine import rebuilds
from ledger.service.review import erasures
from ledger.service.review.erasures import Confirmation, Preview, PreviewQuery
from ledger.wire.common import Input, Position, Text
from ledger.wire.erasure import NewErasure
from ledger.wire.errors import ConflictError, ValidationError


class ErasureForm(Input, kw_only=True):
    """The form that previews or confirms an erasure.

    To confirm, `typed` repeats the name, and `previewed` is the preview's version.

    A button that asks for the page at `start` confirms nothing.
    """

    by: Literal["user_id", "subject", "id"] = "user_id"
    name: Text | None = None
    thread: Text | None = None
    owner: Text | None = None
    keep: Text | None = None
    reference: Text | None = None
    typed: Text | None = None
    previewed: Text | None = None
    start: Position | None = None


class Asked(Struct):
    """A preview that was asked for when the log stood at `position`. Back may ask for it again."""

    form: ErasureForm
    refusal: str | None = None
    position: int | None = None


class Done(Struct):
    """What a finished erasure reports.

    `held` has each hold's reference, and how many records it kept.
    """

    records: int
    events: int
    held: list[tuple[str, int]]
    scrub_pending: bool
    with_keys: bool


class ErasureStep(Input):
    asked: Text | None = None
    done: Text | None = None


async def page(visit: Visit, given: ErasureStep) -> Shown:
    visit.require(erasures.erase)
    asked, preview = visit.seal.open(Asked, given.asked) or Asked(ErasureForm()), None
    form = asked.form
    try:
        preview = await _preview(visit, form) if form.name else None
    except ValidationError as error:
        field = (error.field or "").partition("[")[0]
        if field == "user_id" and form.owner is not None:
            field = "owner"
        is_own_field = field in ("thread", "owner", "keep", "reference")
        visit.errors[field if is_own_field else "name"] = error.cause
    since = asked.position
    return Shown(
        "erasure.html",
        form=form,
        preview=preview,
        refusal=asked.refusal,
        is_outdated=since is not None and await visit.ask(erasures.has_erased_since, since),
        done=visit.seal.open(Done, given.done),
    )


async def submit(visit: Visit, form: ErasureForm) -> Redirect:
    visit.require(erasures.erase)
    if form.start or not (form.previewed and form.typed):
        return await _to_preview(visit, form)
    if normalize("NFC", form.typed) != normalize("NFC", form.name or "").strip():
        return await _to_preview(visit, form, "that is not the same name")
    try:
        result = await visit.ask(erasures.erase, Confirmation(_command(form), form.previewed))
    except (ConflictError, ValidationError) as error:
        return await _to_preview(visit, form, error.cause)
    held = [(one.reference, len(one.ids)) for one in result.held]
    with_keys = form.by == "user_id" and form.thread is None
    done = Done(result.records, result.events, held, result.scrub_pending, with_keys)
    return Redirect(url(f"{ROOT}/erasure", done=visit.seal.close(done)))


async def _to_preview(visit: Visit, form: ErasureForm, refusal: str | None = None) -> Redirect:
    position = (await visit.ask(rebuilds.status)).position
    asked = Asked(replace(form, typed=None, previewed=None), refusal, position)
    return Redirect(url(f"{ROOT}/erasure", asked=visit.seal.close(asked)))


async def _preview(visit: Visit, form: ErasureForm) -> Preview:
    return await visit.ask(erasures.preview, PreviewQuery(_command(form), form.start or 0))


def _command(form: ErasureForm) -> NewErasure:
    keep = list(dict.fromkeys((form.keep or "").replace(",", " ").split()))
    given = {form.by: form.name, "thread": form.thread, "keep": keep, "reference": form.reference}
    if form.owner is not None:
        if form.by != "subject":
            raise ValidationError("is only for a subject", field="owner")
        given["user_id"] = form.owner
    return from_values(NewErasure, given)


SCREENS = [
    Screen("GET", "/erasure", page, ErasureStep),
    Screen(
        "POST",
        "/erasure",
        submit,
        ErasureForm,
        typed=("thread", "owner", "keep", "reference", "typed"),
        exact=("thread", "owner"),
    ),
]
