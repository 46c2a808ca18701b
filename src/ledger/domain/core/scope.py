"""Who owns a record, who sees it, and what a role may do."""

from collections.abc import Sequence

from msgspec import Struct

from ledger.wire.common import Owned, Record, Scoped
from ledger.wire.corrections import Forgetting, NewCorrection
from ledger.wire.errors import ForbiddenError, ValidationError
from ledger.wire.intake import Submission
from ledger.wire.keys import Role

USER_PREFIX = "user:"
DEFAULT_AGENT = "default"

_ROLES_THAT_INCLUDE: dict[Role, tuple[Role, ...]] = {
    "reader": ("reader", "writer", "auditor", "admin"),
    "writer": ("writer", "admin"),
    "auditor": ("auditor", "admin"),
    "admin": ("admin",),
}


def may_act_as(role: Role, needed: Role) -> bool:
    return role in _ROLES_THAT_INCLUDE[needed]


class Owner(Struct, frozen=True, omit_defaults=True, gc=False):
    user_id: str | None = None
    agent_id: str | None = None


NOBODY = Owner()


def owner_of(record: Record) -> Owner:
    return Owner(record.user_id, record.agent_id)


class Scope(Struct, frozen=True, gc=False):
    """What a caller acts as. With neither a user nor an agent, it is the whole tenant."""

    user_id: str | None = None
    agent_id: str | None = None

    def narrowed(self, user_id: str | None, agent_id: str | None) -> "Scope":
        """A scope can be narrowed, but never moved to someone else."""
        if user_id is None and agent_id is None:
            return self
        if user_id is not None and self.user_id not in (None, user_id):
            raise ForbiddenError("names another user than the scope's", field="user_id")
        if agent_id is not None and self.agent_id not in (None, agent_id):
            raise ForbiddenError("names another agent than the scope's", field="agent_id")
        return Scope(user_id or self.user_id, agent_id or self.agent_id)

    def owner_for(self, request: Owned, subject: str | None = None) -> Owner:
        """The owner of a record that this scope makes."""
        named = self.narrowed(request.user_id, request.agent_id)
        user_id = named.user_id
        if user_id is None and subject is not None and subject.startswith(USER_PREFIX):
            user_id = subject.removeprefix(USER_PREFIX) or None
        return Owner(user_id, None if request.shared else named.agent_id)

    def sees(self, record: Record, *, common: bool = False) -> bool:
        """`common` marks a record with no user that every user may read."""
        return (self.user_id in (None, record.user_id) or common) and (
            self.agent_id is None or record.agent_id in (None, self.agent_id)
        )

    def require_change(self, record: Record) -> None:
        """What a user sees only because it is common to all, it cannot change."""
        if not self.sees(record):
            raise ForbiddenError(f"{record.id} is read-only in this scope")


WHOLE_TENANT = Scope()


def agent_named(command: Scoped, scope: Scope) -> str | None:
    """Intake needs an agent, so a submission may ask for the default one where none is named."""
    if isinstance(command, Submission) and command.default_agent:
        return command.agent_id or scope.agent_id or DEFAULT_AGENT
    return command.agent_id


def scope_of_call(scope: Scope, arguments: Sequence[object]) -> Scope:
    """A call about a record, by its id, sees what the user whom it names would see."""
    match arguments:
        case (str(), *_, Scoped(user_id=str() as user_id)):
            return scope.narrowed(user_id, None)
        case (Forgetting(user_id=named) | NewCorrection(user_id=named),):
            return scope.narrowed(named, None)
    return scope


def is_near(record: object, project: str | None) -> bool:
    """It is of this project or of none. Without a project to ask about, everything is."""
    return project is None or getattr(record, "project", None) in (None, project)


def require_bindable(role: Role, bound: Scope) -> None:
    if role in ("auditor", "admin") and bound != WHOLE_TENANT:
        raise ValidationError(f"an {role} is bound to no user or agent", field="role")
