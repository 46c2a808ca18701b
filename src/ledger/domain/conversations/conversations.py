"""How messages become turns, and turns memories."""

from collections import Counter
from collections.abc import Iterator
from hashlib import blake2b
from typing import NamedTuple, TypeVar

from msgspec import Struct
from msgspec.structs import fields, replace

from ledger.domain.core.scope import Owner, Scope
from ledger.domain.ids import Mint
from ledger.domain.memories.memories import Defaults
from ledger.domain.memories.memory_events import TurnRecorded
from ledger.wire.codec import encode
from ledger.wire.conversations import Content, Message, NewMessages
from ledger.wire.errors import LedgerError, ValidationError
from ledger.wire.memories import TurnRole
from ledger.wire.time import Time

REPLACED = "replaced"
"""The reason for which an edited turn is retracted."""

TEXT_PARTS = ("text", "input_text", "output_text")
_PART_KEYS = ("type", "text")
_SHORT_WORDS = 3
_SHORT_BYTES = 24
_EVENT_DEFAULTS = {field.name: field.default for field in fields(TurnRecorded)}
_Number = TypeVar("_Number", bound=float | None)


class Turn(Struct, frozen=True, gc=False):
    """A message that is worth storing. `digest` says who said what, and `key` stands for its id."""

    message: Message
    role: TurnRole
    owner: Owner
    text: str
    digest: str
    key: str | None

    @property
    def is_short(self) -> bool:
        """Such as "yes, please", which people say again and again."""
        text = self.text.strip()
        return len(text.encode()) <= _SHORT_BYTES and len(text.split()) <= _SHORT_WORDS


class StoredInClear(Message, kw_only=True):
    """A masked message that its conversation has with the secret in it, under this `digest`."""

    digest: str


class Arrival(NamedTuple):
    """What the turns of one request share."""

    request: NewMessages
    conversation: str
    resent: bool
    extract: bool
    defaults: Defaults
    now: Time


class Placement(NamedTuple):
    """Where a turn goes. An edit keeps the turn's place, and its time unless it has one."""

    place: int
    first_position: int | None = None
    occurred_at: Time | None = None
    replaces: bool = False
    utc_offset_minutes: int | None = None


def conversation_of(owner: Owner, thread: str | None) -> str:
    """The turns that an owner sends without a thread are one conversation too."""
    return _hash(owner.user_id, owner.agent_id, thread)


def key_of(owner: Owner, thread: str | None, message_id: str | None, digest: str) -> str | None:
    """Outside a thread, ids may start anew with each chat, so other text is another turn."""
    if message_id is None:
        return None
    return _hash(owner.user_id, message_id, digest if thread is None else None)


def text_of(content: Content) -> str:
    """Images, tool calls, their results and a model's thinking are not text."""
    if content is None or isinstance(content, str):
        return content or ""
    texts = (
        part if isinstance(part, str) else part.get("text")
        for part in ([content] if isinstance(content, dict) else content)
        if isinstance(part, str) or part.get("type", "text") in TEXT_PARTS
    )
    return "\n".join(text for text in texts if text and isinstance(text, str))


def digest_of(message: Message, sender: Owner) -> str:
    """Who said what."""
    if isinstance(message, StoredInClear):
        return message.digest
    said = text_of(message.content).strip()
    return _hash(message.user_id or sender.user_id, message.role, message.name, said)


def turns_of(request: NewMessages, scope: Scope) -> list[Turn]:
    """An id that several messages share is a placeholder, and counts as none."""
    turns: list[Turn] = []
    usual = scope.owner_for(request)
    for index, message in enumerate(request.messages):
        owner = usual
        if message.user_id is not None:
            try:
                owner = Owner(scope.narrowed(message.user_id, None).user_id, usual.agent_id)
            except LedgerError as error:
                raise error.within(f"messages[{index}]") from None
        if message.role not in ("user", "assistant"):
            continue
        if isinstance(message.content, dict) and message.content.keys().isdisjoint(_PART_KEYS):
            cause = "is not a part, which has a `type` or a `text`"
            raise ValidationError(cause, field=f"messages[{index}].content")
        if (text := text_of(message.content)).strip():
            digest = digest_of(message, usual)
            key = key_of(owner, request.thread, message.id, digest)
            turn = Turn(message, message.role, owner, text, digest, key)
            if key is None or turns[-1:] != [turn]:
                turns.append(turn)
    uses = Counter(turn.key for turn in turns if turn.key)
    return [without_id(turn) if turn.key and uses[turn.key] > 1 else turn for turn in turns]


def without_id(turn: Turn) -> Turn:
    return replace(turn, message=replace(turn.message, id=None), key=None)


def parts_of(turn: Turn, most_bytes: int) -> list[str]:
    """The texts of a turn's memories."""
    return [part for part in split(turn.text, most_bytes) if not part.isspace()]


def split(text: str, most_bytes: int) -> Iterator[str]:
    """Parts that fit, and join up to the text. Each ends with a line or a word if it can."""
    data, start = text.encode(), 0
    while len(data) - start > most_bytes:
        window = data[start : start + most_bytes]
        cut = window.rfind(b"\n", most_bytes // 2) + 1 or window.rfind(b" ", most_bytes // 2) + 1
        # A limit of under four bytes may hold no whole character.
        part = window[: cut or None].decode(errors="ignore")
        part = part or data[start : start + 4].decode(errors="ignore")[0]
        start += len(part.encode())
        yield part
    yield data[start:].decode()


def record(
    turn: Turn, part: str, arrival: Arrival, standing: Placement, mint: Mint
) -> TurnRecorded:
    message, request, defaults = turn.message, arrival.request, arrival.defaults
    given = message.occurred_at
    return TurnRecorded(
        id=mint(),
        owner=turn.owner,
        content=part,
        importance=_usual("importance", float(defaults.importance)),
        stability=_usual("stability", float(defaults.stability)),
        decay_days=_usual("decay_days", defaults.decay_of("episodic")),
        occurred_at=given or standing.occurred_at or arrival.now,
        utc_offset_minutes=given.given_offset if given else standing.utc_offset_minutes,
        thread=request.thread,
        speaker=message.name or turn.role,
        project=request.project,
        metadata=request.metadata,
        role=turn.role,
        message_id=message.id,
        first_position=standing.first_position,
        conversation=arrival.conversation,
        place=standing.place,
        digest=turn.digest,
        resent=arrival.resent,
        replaces=standing.replaces,
        extract=arrival.extract,
        own_user=message.user_id is not None,
        named=message.name is not None,
    )


def _usual(name: str, value: _Number) -> _Number:
    """A body leaves out a field only if it is the default itself, and not just equal to it."""
    default: _Number = _EVENT_DEFAULTS[name]
    return default if value == default else value


def _hash(*parts: str | None) -> str:
    """Events keep these, so they are a stored format."""
    return blake2b(encode(parts), digest_size=16).hexdigest()
