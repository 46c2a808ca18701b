"""Gives merged turns their places, after those that their conversations already have here."""

from collections import defaultdict

from msgspec.structs import replace

from ledger.domain.conversations.conversations import conversation_of
from ledger.domain.core.scope import Owner
from ledger.domain.memories.memory_events import TurnRecorded
from ledger.domain.merging.blanks import digest_for, message_of
from ledger.projections.conversations.conversations import StoredConversation
from ledger.projections.memories.memories import MEMORIES
from ledger.service.engine.write import Write
from ledger.service.merging.stretches import Stretch
from ledger.store.log import log
from ledger.wire.secrets import mask


class Turns:
    """Hashes name the user, so those of the other log are made anew."""

    def __init__(self, write: Write, stretch: Stretch, user_id: str) -> None:
        self._write, self._view, self._stretch = write, write.view(), stretch
        self._user_id = user_id
        parts: dict[tuple[str, int, str], dict[int, TurnRecorded]] = defaultdict(dict)
        for incoming in stretch.incoming:
            if isinstance(turn := incoming.event, TurnRecorded) and not incoming.fault:
                parts[message_of(turn)][incoming.sent.position] = turn
        self._digests = {
            message: digest_for(user_id, [*own.values()]) for message, own in parts.items()
        }
        digests = defaultdict(list)
        for message, own in parts.items():
            digests[self._name(next(iter(own.values())))].append(self._digests[message])
        self._stored = {
            name: StoredConversation(self._view, write.unit(MEMORIES), name, own)
            for name, own in digests.items()
        }
        self._lengths = {name: stored.length for name, stored in self._stored.items()}
        self._places: dict[tuple[str, int], int] = {}

    def is_here(self, turn: TurnRecorded) -> bool:
        """Whether this ledger was sent the same turn, even if it has since been erased."""
        conversation = self._stored[self._name(turn)]
        for stored in conversation.at(turn.place):
            if stored.digest == self._digests[message_of(turn)]:
                memory = conversation.memory(stored)
                if memory is None or not self._stretch.is_from_its_log(memory):
                    return True
        return False

    def placed(self, turn: TurnRecorded) -> TurnRecorded:
        """The turn has been translated. The other ledger's extractor has had its chance."""
        name = self._name(turn)
        if (slot := (turn.conversation, turn.place)) not in self._places:
            self._places[slot] = self._place_of_first(turn, name)
            self._lengths[name] = max(self._lengths[name], self._places[slot] + 1)
        return replace(
            turn,
            content=mask(turn.content)[0] if self._write.settings.mask_secrets else turn.content,
            conversation=name,
            place=self._places[slot],
            digest=self._digests[message_of(turn)],
            extract=False,
            saw_other_users=False,
        )

    def _place_of_first(self, turn: TurnRecorded, name: str) -> int:
        """An edit stands where its first version does."""
        view, first = self._view, turn.first_position
        stored = log.at(view.connection, view.head.tenant_id, [first]) if first else []
        for entry in view.catalog.entries(stored):
            if isinstance(entry.event, TurnRecorded) and entry.event.conversation == name:
                return entry.event.place
        return self._lengths[name]

    def _name(self, turn: TurnRecorded) -> str:
        return conversation_of(Owner(self._user_id, turn.owner.agent_id), turn.thread)
