"""The last checkpoint, and how far each read model, subscription and webhook has come."""

from ledger.console.visit import ROOT, Nothing, Redirect, Screen, Shown, Visit, url
from ledger.service.audit import checkpoints
from ledger.service.browsing.checkpoints import last
from ledger.service.engine import rebuilds
from ledger.service.operations import status
from ledger.service.webhooks import webhooks
from ledger.wire.common import Input, Text
from ledger.wire.subscriptions import WEBHOOK_PREFIX


class Watched(Input):
    """The query of the status page.

    `rebuild` is the sealed name of the read model whose rebuild this session asked for.
    """

    rebuild: Text | None = None


async def page(visit: Visit, given: Watched) -> Shown:
    """An auditor may not list the webhooks, and sees each only as a subscription."""
    standing = await visit.ask(status.status)
    hooks = (await visit.ask(webhooks.query)).items if visit.may(webhooks.query) else None
    followers = dict(standing.subscriptions)
    sent = [(hook, followers.pop(WEBHOOK_PREFIX + hook.id, None)) for hook in hooks or ()]
    return Shown(
        "status.html",
        subscriptions=list(followers.values()),
        webhooks=None if hooks is None else sent,
        may_audit=visit.may(last),
        checkpoint=await visit.ask(last) if visit.may(last) else None,
        status=standing,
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
