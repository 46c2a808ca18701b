"""Whom a command writes for, on the local ledger or on the server at `LEDGER_URL`."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import NamedTuple

import click
from msgspec.structs import replace

from ledger.cli.common import printable, settings, usage
from ledger.cli.opening import opened, opened_or_stand_in
from ledger.domain.core.inputs import check_header
from ledger.domain.core.scope import WHOLE_TENANT, Scope
from ledger.mcp.remote import Remote
from ledger.mcp.runners import Direct, Runner
from ledger.service.access import identity


class Acting(NamedTuple):
    runner: Runner
    scope: Scope


@contextmanager
def acting_as(
    named: Scope, tenant: str, *, as_nobody: bool = False, dry_run: bool = False
) -> Iterator[Acting]:
    """The user is the one named, else the key's, else the one whom the assistants here serve."""
    given = settings()
    with usage():
        user_id = named.user_id and check_header("--user", named.user_id, given.limits)
    scope = replace(named, user_id=user_id)
    if given.url is None:
        opening = opened_or_stand_in(tenant) if dry_run else opened(tenant, create=True)
        with opening as (ledger, caller):
            if not user_id and not as_nobody:
                scope = replace(scope, user_id=identity.local_user(ledger.settings))
            yield Acting(Direct(ledger, replace(caller, scope=scope)), scope)
        return
    with closing(Remote(given, WHOLE_TENANT)) as server:
        me = server.run(identity.whoami)
    if me.user_id is not None and (as_nobody or user_id not in (None, me.user_id)):
        cause = f"LEDGER_API_KEY is bound to {me.user_id}, and writes for nobody else"
        raise click.ClickException(printable(cause))
    scope = Scope(me.user_id, me.agent_id).narrowed(user_id, scope.agent_id)
    if scope.user_id is None and not as_nobody:
        if not given.user:
            raise click.UsageError(
                "LEDGER_API_KEY is bound to nobody; give --user NAME or, for documents, --public"
            )
        scope = replace(scope, user_id=identity.local_user(given))
    with closing(Remote(given, scope)) as server:
        yield Acting(server, scope)
