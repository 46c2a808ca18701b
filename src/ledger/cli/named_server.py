"""Keeps a command off a local ledger that is not the one behind `LEDGER_URL`."""

from contextlib import suppress

import click
from click.core import ParameterSource

from ledger.cli.common import printable
from ledger.client.clients import Client
from ledger.client.retry import Retry
from ledger.service.access.trial_keys import trial_key
from ledger.service.engine.callers import Caller
from ledger.service.engine.databases import place_of
from ledger.service.engine.ledger import DEFAULT_TENANT, Ledger
from ledger.wire.errors import AuthenticationError, LedgerError

_TIMEOUT_SECONDS = 10
_RETRY = Retry(max_retries=0)


def require_served(ledger: Ledger) -> None:
    """Otherwise an erasure, a hold or a check would report success, and spare the server."""
    place, caller = place_of(ledger.settings), ledger.local(DEFAULT_TENANT)
    with trial_key(ledger, caller) as key:
        try:
            with Client(ledger.settings.url, key, timeout=_TIMEOUT_SECONDS, retry=_RETRY) as server:
                server.audit.status()
        except AuthenticationError:
            raise _refusal(f"the server at LEDGER_URL does not use {place}") from None
        except LedgerError as error:
            doubt = f"the server at LEDGER_URL could not confirm that it uses {place} ({error})"
            raise _refusal(doubt) from None
    if _key_is_of_another_tenant(ledger, caller) and not _is_tenant_given():
        raise click.ClickException(
            f"LEDGER_API_KEY is not a key of the tenant {DEFAULT_TENANT}, so nothing was done. "
            "Name the tenant with --tenant."
        )


def _refusal(cause: str) -> click.ClickException:
    return click.ClickException(
        f"{printable(cause)}, so nothing was done. Run this where the server's database is, or "
        "use the API. To work on the ledger here, unset LEDGER_URL."
    )


def _key_is_of_another_tenant(ledger: Ledger, caller: Caller) -> bool:
    if (key := ledger.settings.api_key) is not None:
        with suppress(AuthenticationError):
            credential = ledger.authenticate(key.get_secret_value().strip())
            return credential.tenant_id != caller.credential.tenant_id
    return False


def _is_tenant_given() -> bool:
    return click.get_current_context().get_parameter_source("tenant") is not ParameterSource.DEFAULT
