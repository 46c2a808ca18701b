"""What a reply came from: the records that its model was given, and the turn that it answers."""

from base64 import b85decode, b85encode
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from msgspec.structs import replace

from ledger.domain.conversations.conversations import Turn
from ledger.domain.conversations.resends import Conversation, ResendPlan
from ledger.domain.memories.memory_events import TurnRecorded
from ledger.wire.common import Record
from ledger.wire.conversations import Message
from ledger.wire.errors import ValidationError

_PROVENANCE = ("evidence", "seen_position", "model")


class Citable(NamedTuple):
    """What the ids in a request's evidence name.

    records: by id, those that the writer sees.
    erased: by id, the positions of those that have been erased.
    head: the log's last position before the request.
    """

    records: Mapping[str, Record]
    erased: Mapping[str, int]
    head: int

    def position_of(self, record_id: str) -> int | None:
        record = self.records.get(record_id)
        return self.erased.get(record_id) if record is None else record.position


def require_replies(messages: Sequence[Message]) -> None:
    """Only a reply has a model behind it."""
    for index, message in enumerate(messages):
        if message.role != "assistant":
            for name in _PROVENANCE:
                if getattr(message, name) is not None:
                    field = f"messages[{index}].{name}"
                    raise ValidationError("is only for an assistant's message", field=field)


def with_provenance(
    event: TurnRecorded, message: Message, citable: Citable, answers: int | None
) -> TurnRecorded:
    """A reply is never refused for what it cites, because the user has already read it.

    It may have waited in an outbox through an erasure or a restore. So an id that names nothing
    is dropped, and a position past the head stands for the head.
    """
    if event.role != "assistant":
        return event
    event = replace(event, model=message.model, answers_position=answers)
    ids, seen = message.evidence or (), message.seen_position
    if not ids and seen is None:
        return event
    users = {citable.records[cited].user_id for cited in ids if cited in citable.records}
    return replace(
        event,
        evidence=pack(filter(None, map(citable.position_of, ids))),
        seen_position=citable.head if seen is None else min(seen, citable.head),
        seen_position_inferred=seen is None,
        saw_other_users=not users <= {None, event.owner.user_id},
    )


def dropped(ids: Collection[str], citable: Citable) -> int:
    return sum(citable.position_of(cited) is None for cited in ids)


def answers_out_of_order(
    turns: Sequence[Turn], plan: ResendPlan, conversation: Conversation
) -> dict[str, int]:
    """For each new reply to an earlier turn than the last, by digest, that turn's position.

    Any other reply answers the last user's turn before it, and so needs no mark.
    """
    answers: dict[str, int] = {}
    asked, last_asked = None, None
    for turn, place in zip(turns, plan.places, strict=True):
        if turn.role == "user":
            asked = place
            if place is None:
                last_asked = conversation.length
        elif place is None and asked is not None:
            if last_asked is None:
                last_asked = _last_asked(conversation)
            if asked != last_asked:
                answers[turn.digest] = conversation.at(asked)[-1].record
    return answers


def _last_asked(conversation: Conversation) -> int:
    place = conversation.length - 1
    while place > 0 and not any(stored.by_user for stored in conversation.at(place)):
        place -= 1
    return place


def pack(positions: Iterable[int]) -> str:
    """The gaps between the sorted positions, in a Rice code, as the export format describes.

    Whatever the positions, each takes about two bits more than their mean gap would.
    """
    ordered = sorted(set(positions))
    if not ordered:
        return ""
    width = (ordered[-1] // len(ordered)).bit_length() - 1
    bits = "1"
    for before, position in pairwise([0, *ordered]):
        high, low = divmod(position - before, 1 << width)
        bits += "0" * high + f"{(1 << width) + low:b}"
    return b85encode(bytes([width]) + int(bits, 2).to_bytes((len(bits) + 7) // 8)).decode()


def unpack(packed: str) -> list[int]:
    if not packed:
        return []
    width, *data = b85decode(packed)
    bits = f"{int.from_bytes(data):b}"
    positions, position, start = [], 0, 1
    while start < len(bits):
        mark = bits.index("1", start)
        high, start = mark - start, mark + 1 + width
        position += (high << width) + int(bits[mark:start], 2) - (1 << width)
        positions.append(position)
    return positions
