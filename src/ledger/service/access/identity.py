"""Who a caller is, and who stands in where a credential names no user."""

import getpass
from contextlib import suppress

from msgspec.structs import replace

from ledger.domain.core.inputs import check_name
from ledger.service.engine.callers import Caller
from ledger.service.engine.ledger import Ledger
from ledger.service.engine.tasks import task
from ledger.service.engine.use_cases import Reply, serves
from ledger.service.people import users
from ledger.settings import Settings
from ledger.store.models.view import View
from ledger.store.tables import erased_users
from ledger.wire import endpoints
from ledger.wire.errors import ForbiddenError, LedgerError
from ledger.wire.keys import Role
from ledger.wire.knowledge import Me
from ledger.wire.time import Time

_USER_FILE = "user"


@serves(endpoints.WHOAMI)
@task()
def whoami(ledger: Ledger, caller: Caller) -> Reply[Me]:
    """Say which user, agent and role this request acts as."""
    user_id = caller.scope.user_id
    with ledger.view(caller) as view:
        profile = users.profile_of(view, user_id) if user_id else None
        erased_at = _erased_at(view, user_id) if user_id else None
    email = profile.email if profile else None
    role, agent_id = caller.credential.role, caller.scope.agent_id
    me = Me(role, user_id, agent_id, email, ledger.settings.mask_secrets, erased_at)
    return Reply(me, view.position)


def _erased_at(view: View, user_id: str) -> Time | None:
    hashed = erased_users.hash_of(view.head, user_id)
    micros = erased_users.last_erased(view.connection, view.head, hashed)
    return None if micros is None else Time.from_micros(micros)


def with_user(ledger: Ledger, caller: Caller) -> Caller:
    """An admin who names no user acts as the local one."""
    require_user_or_admin(caller.credential.role, caller.scope.user_id)
    if caller.scope.user_id is not None:
        return caller
    return replace(caller, scope=caller.scope.narrowed(local_user(ledger.settings), None))


def require_user_or_admin(role: Role, user_id: str | None) -> None:
    """If any key could stand for the local user, all who hold one would share a memory."""
    if user_id is None and role != "admin":
        raise ForbiddenError(
            "this key names no user, so it has no memory of its own. "
            "Make one for each person with `ledger keys create --user NAME`"
        )


def stand_in_user(settings: Settings, role: Role) -> str:
    """For a key that names no user. Two people may share a login name, so only admins use it."""
    if not settings.user:
        require_user_or_admin(role, None)
    return local_user(settings)


def local_user(settings: Settings) -> str:
    """The login name is saved, because an assistant may start us with another environment."""
    try:
        return check_name(settings.user or _saved_user(settings), settings.limits)
    except LedgerError as error:
        raise error.within("LEDGER_USER") from None


def _saved_user(settings: Settings) -> str:
    path = settings.home / _USER_FILE
    with suppress(OSError):
        if saved := path.read_text("utf-8-sig").strip():
            return saved
    try:
        name = getpass.getuser()
    except (KeyError, OSError):  # A container's user may have no name.
        name = "local"
    with suppress(OSError):  # Its home may be read-only, too.
        settings.home.mkdir(0o700, parents=True, exist_ok=True)
        path.write_text(name + "\n", "utf-8")
    return name
