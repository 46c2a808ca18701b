"""Legal holds."""

from typing import Literal

from ledger.console.visit import ROOT, Nothing, Paging, Redirect, Screen, Shown, Visit, url
from ledger.domain.core.inputs import from_values
from ledger.service.audit import hold_releases, holds
from ledger.service.browsing import records
from ledger.service.browsing.records import RecordsQuery
from ledger.wire.common import Id, Input, Name, Position, Text
from ledger.wire.errors import ValidationError
from ledger.wire.holds import Hold, HoldQuery, NewHold

_RECORDS_NAMED = 5
"""So many of a hold's records are shown in words, and the rest by their ids."""


class HoldsQuery(Paging, kw_only=True):
    """The query of the holds page. `changed` is the hold that has just been placed or released.

    `erased` counts what a release took, which may include the hold.
    """

    released: bool = False
    changed: Id | None = None
    erased: Position = 0


class HoldForm(Input, kw_only=True):
    by: Literal["user_id", "subject", "ids"] = "user_id"
    name: Text | None = None
    reference: Name | None = None


async def listing(visit: Visit, given: HoldsQuery) -> Shown:
    query = HoldQuery(released=given.released, cursor=given.cursor, limit=50)
    page = await visit.ask(holds.query, query)
    found = await visit.ask(records.find, RecordsQuery(ids=[*filter(None, [given.changed])]))
    changed = next((one.record for one in found.values() if isinstance(one.record, Hold)), None)
    shown = [*page.items, *filter(None, [changed])]
    standing = {hold.id for hold in shown if hold.released_at is None}
    named = [record_id for hold in shown for record_id in hold.ids[:_RECORDS_NAMED]]
    return Shown(
        "holds.html",
        page=page,
        released=given.released,
        changed=changed,
        covered=await visit.ask(holds.count_covered, list(standing)),
        named=await visit.ask(records.find, RecordsQuery(ids=named)),
        erased=given.erased,
    )


async def place(visit: Visit, form: HoldForm) -> Redirect:
    visit.require(holds.create)
    for field in ("name", "reference"):
        if getattr(form, field) is None:
            raise ValidationError("is required", field=field)
    name = (form.name or "").replace(",", " ").split() if form.by == "ids" else form.name
    try:
        command = from_values(NewHold, {form.by: name, "reference": form.reference})
        hold = await visit.ask(holds.create, command)
    except ValidationError as error:
        raise ValidationError(error.cause, field="name") from None
    return Redirect(url(f"{ROOT}/holds", changed=hold.id))


async def release(visit: Visit, hold_id: str, _given: Nothing) -> Redirect:
    hold = await visit.ask(hold_releases.release, hold_id)
    return Redirect(url(f"{ROOT}/holds", changed=hold.id, erased=hold.erased or None))


async def _again(visit: Visit) -> Shown:
    return await listing(visit, HoldsQuery())


SCREENS = [
    Screen("GET", "/holds", listing, HoldsQuery),
    Screen(
        "POST",
        "/holds",
        place,
        HoldForm,
        typed=("name", "reference"),
        exact=("name",),
        again=_again,
    ),
    Screen("POST", "/holds/{id:str}/release", release),
]
