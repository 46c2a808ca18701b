"""The last checkpoint, and how far each read model has come."""

from ledger.console.visit import ROOT, Nothing, Redirect, Screen, Shown, Visit, url
from ledger.service.audit import checkpoints
from ledger.service.browsing.checkpoints import last
from ledger.service.engine import rebuilds
from ledger.service.operations import status
from ledger.wire.common import Input, Text


class Watched(Input):
    """The query of the status page.

    `rebuild` is the sealed name of the read model whose rebuild this session asked for.
    """

    rebuild: Text | None = None


async def page(visit: Visit, given: Watched) -> Shown:
    return Shown(
        "status.html",
        may_audit=visit.may(last),
        checkpoint=await visit.ask(last) if visit.may(last) else None,
        status=await visit.ask(status.status),
        may_rebuild=visit.may(rebuilds.request),
        watched=visit.seal.open(str, given.rebuild),
    )


async def sign(visit: Visit, _given: Nothing) -> Redirect:
    await visit.ask(checkpoints.checkpoint)
    return Redirect(f"{ROOT}/status")


async def rebuild(visit: Visit, name: str, _given: Nothing) -> Redirect:
    await visit.ask(rebuilds.request, name)
    return Redirect(url(f"{ROOT}/status", rebuild=visit.seal.close(name)))


SCREENS = [
    Screen("GET", "/status", page, Watched),
    Screen("POST", "/checkpoint", sign),
    Screen("POST", "/projections/{name:str}/rebuild", rebuild),
]
