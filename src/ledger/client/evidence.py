"""What has been read within the decision blocks that are open in this thread or task."""

from contextvars import ContextVar
from dataclasses import dataclass, field

from ledger.client.channels import Channel
from ledger.client.replies import ids_in
from ledger.domain.core.scope import Scope


@dataclass(eq=False)
class Notes:
    """The records that a decision block has read.

    `ids` is an ordered set. `position` is None until something has been read.
    """

    channel: Channel
    scope: Scope
    ids: dict[str, None] = field(default_factory=dict)
    position: int | None = None
    taking: bool = True

    def covers(self, channel: Channel, reader: Scope) -> bool:
        """A decision can cite only what its own scope sees."""
        return (
            channel is self.channel
            and self.scope.user_id in (None, reader.user_id)
            and self.scope.agent_id in (None, reader.agent_id)
        )


OPEN: ContextVar[tuple[Notes, ...]] = ContextVar("ledger_decisions", default=())


def note(channel: Channel, reader: Scope, value: object, position: int | None) -> None:
    for notes in OPEN.get():
        if notes.taking and position is not None and notes.covers(channel, reader):
            notes.ids.update(dict.fromkeys(ids_in(value)))
            notes.position = max(notes.position or 0, position)
