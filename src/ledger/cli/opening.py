"""Which ledger a command acts on. Only one that is meant to start a ledger or tenant makes one."""

import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ledger.cli.common import printable, settings, usage

if TYPE_CHECKING:
    from ledger.mcp.runners import Runner
    from ledger.service.engine.callers import Caller
    from ledger.service.engine.ledger import Check, Ledger
    from ledger.settings import Settings

Opened = tuple["Ledger", "Caller"]


@contextmanager
def opened(
    tenant: str, *, create: bool = False, check: "Check" = "brief", recover: bool = True
) -> Iterator[Opened]:
    """The local ledger. With `LEDGER_URL` set, it must be the one that the server there uses."""
    given = settings()
    may_create = create and given.url is None
    with _ledger(given, create=may_create, check=check, recover=recover) as ledger:
        if given.url is not None:
            from ledger.cli.named_server import require_served

            require_served(ledger)
        yield ledger, _caller(ledger, tenant, create=create)


@contextmanager
def opened_to_migrate(tenant: str) -> Iterator[Opened]:
    """A server is often stopped for an upgrade, so it is not asked.

    It adds no event, so that a restored backup can be migrated and then take a newer export.
    """
    from ledger.service.engine.databases import place_of

    given = settings()
    with _ledger(given, create=given.url is None, check="whole", recover=False) as ledger:
        caller = _caller(ledger, tenant, create=True)
        if given.url is not None:
            said = f"This acts on the tenant {tenant} in {place_of(given)}, not on LEDGER_URL."
            click.echo(printable(said), err=True)
        yield ledger, caller


@contextmanager
def opened_to_serve(tenant: str) -> Iterator[Opened]:
    """`LEDGER_URL` is then for this server's clients."""
    with _ledger(settings(), create=True, check="whole") as ledger:
        yield ledger, _caller(ledger, tenant, create=True)


@contextmanager
def opened_or_stand_in(tenant: str, *, recover: bool = True) -> Iterator[Opened]:
    """For work that is of use before there is a ledger, such as a dry run."""
    given = settings()
    if _is_there(given, tenant):
        with opened(tenant, recover=recover) as found:
            yield found
    else:
        with _stand_in(given, tenant) as empty, _ledger(empty, create=True) as ledger:
            yield ledger, _caller(ledger, tenant, create=True)


@contextmanager
def opened_runner(
    tenant: str, *, create: bool = False, dry_run: bool = False
) -> Iterator["Runner"]:
    """The server at `LEDGER_URL`, or else the local ledger."""
    from ledger.mcp.runners import runner_for

    given = settings()
    if given.url is None and not create:
        with opened(tenant):
            pass
    elif given.url is None and dry_run and not _is_there(given, tenant):
        with _stand_in(given, tenant) as empty, closing(runner_for(empty, tenant)) as made:
            yield made
        return
    with closing(runner_for(given, tenant)) as found:
        yield found


def _ledger(
    given: "Settings", *, create: bool, check: "Check" = "brief", recover: bool = True
) -> "Ledger":
    from ledger.service.capabilities import CAPABILITIES
    from ledger.service.engine.databases import NoLedgerError
    from ledger.service.engine.ledger import Ledger
    from ledger.service.process.process_tuning import collect_less_often

    try:
        ledger = Ledger(given, CAPABILITIES, create=create, check=check, recover=recover)
    except NoLedgerError as error:
        variable = "LEDGER_DATABASE_URL" if given.database_url else "LEDGER_HOME"
        advice = f"Check {variable}, or start one with `ledger migrate`."
        if given.url is not None:
            advice = (
                "LEDGER_URL is set, but this command cannot work on a server: run it where the "
                "server's database is, or use the API. To start a ledger here, unset LEDGER_URL."
            )
        raise NoLedgerError(f"{error}, so nothing was done. {advice}") from None
    collect_less_often()
    return ledger


def _caller(ledger: "Ledger", tenant: str, *, create: bool) -> "Caller":
    with usage():
        return ledger.local(tenant, create=create)


def _is_there(given: "Settings", tenant: str) -> bool:
    from ledger.service.engine.databases import NoLedgerError
    from ledger.wire.errors import NotFoundError

    try:
        with _ledger(given, create=False, check="none", recover=False) as ledger, usage():
            try:
                ledger.local(tenant)
            except NotFoundError:
                return False
    except NoLedgerError:
        if given.url is not None:
            raise
        return False
    return True


@contextmanager
def _stand_in(given: "Settings", tenant: str) -> Iterator["Settings"]:
    from ledger.service.engine.databases import place_of

    said = f"There is no tenant {tenant} in {place_of(given)} yet, and this makes none."
    click.echo(printable(said), err=True)
    outside = ("database_url", "signing_key_file", "checkpoint_folder", "erasure_folder")
    with tempfile.TemporaryDirectory(prefix="ledger-") as home:
        yield given.model_copy(update={"home": Path(home), **dict.fromkeys(outside)})
