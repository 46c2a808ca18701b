"""What must be true of a log, whether it is read from a file or from a database."""

import re
from collections.abc import Sequence
from hashlib import sha256
from typing import NamedTuple, TypeVar

import msgspec
from msgspec import Struct

from ledger.audit.lines import ExportLine, VerificationError
from ledger.audit.notes import Checkpoint, VerifierKey, from_base64
from ledger.domain.audit.erasure import LogErased
from ledger.domain.audit.merkle import Frontier, leaf_hash
from ledger.domain.audit.signatures import LogKeyChanged, handover
from ledger.domain.core.events import SALT_BYTES
from ledger.wire.errors import ValidationError

T = TypeVar("T")

_is_time = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}Z", re.ASCII).fullmatch
_PRESENT, _MISSING, _ERASED = range(3)


class _Erasure(Struct):
    positions: list[tuple[int, int]]


class _Handover(Struct):
    old: str
    new: str
    signature: str | None = None


class KeyChange(NamedTuple):
    position: int
    old: VerifierKey
    new: VerifierKey
    signature: bytes

    def is_signed(self, origin: str) -> bool:
        return self.old.verifies(handover(origin, self.position, str(self.new)), self.signature)


def leaves_of(lines: Sequence[ExportLine]) -> list[bytes]:
    return [
        leaf_hash(e.position, e.record, e.type, e.version, e.recorded_at, e.body_hash)
        for e in lines
    ]


def check_body(line: ExportLine) -> None:
    try:
        salt = bytes.fromhex(line.salt or "")
    except ValueError:
        salt = b""
    # With a salt of any length, the start of a body could be moved into it.
    if len(salt) != SALT_BYTES or salt.hex() != line.salt or line.body is None:
        raise VerificationError("its salt or its body is missing or malformed", line.position)
    if sha256(salt + line.body.encode()).hexdigest() != line.body_hash:
        raise VerificationError("the body does not match its hash", line.position)


class LogKeys:
    """The keys that a log has been signed with."""

    def __init__(self) -> None:
        self.changes: list[KeyChange] = []

    def note(self, line: ExportLine) -> None:
        body = _body(_Handover, line)
        try:
            old, new = VerifierKey.parse(body.old), VerifierKey.parse(body.new)
        except ValidationError:
            raise VerificationError("it names no verifier key", line.position) from None
        if self.changes and self.changes[-1].new != old:
            raise VerificationError("it replaces a key that was not in use", line.position)
        self.changes.append(KeyChange(line.position, old, new, from_base64(body.signature or "")))

    def check(self, origin: str, current: VerifierKey, trusted: VerifierKey | None) -> None:
        """Only a signed change passes trust on: anyone can write an unsigned one."""
        if self.changes and (last := self.changes[-1]).new != current:
            cause = "the log is not signed with the key that it changed to here"
            raise VerificationError(cause, last.position)
        if trusted in (None, current):
            return
        start = max((n for n, one in enumerate(self.changes) if one.old == trusted), default=None)
        if start is None:
            raise VerificationError(f"the log is signed by {current}, which is not the trusted key")
        for change in self.changes[start:]:
            if not change.is_signed(origin):
                raise VerificationError(
                    f"an unsigned key change: the trusted key does not vouch for {change.new}. "
                    "Confirm that key with its owner, then trust it instead",
                    change.position,
                )

    def have_signed(self, checkpoint: Checkpoint, current: VerifierKey) -> bool:
        return any(map(checkpoint.is_signed_by, [current, *(one.old for one in self.changes)]))


class WholeLog:
    """Takes every event in order. It keeps one byte for each, and the roots at the given sizes."""

    def __init__(self, sizes: Sequence[int] = ()) -> None:
        self.keys = LogKeys()
        self.tree = Frontier()
        self.roots = {0: self.tree.root()}
        self._sizes = sorted({size for size in sizes if size}, reverse=True)
        self._bodies = bytearray(1)
        self._time = ""

    @property
    def erased(self) -> int:
        return self._bodies.count(_ERASED)

    def take(self, lines: Sequence[ExportLine]) -> list[bytes]:
        """Gives their leaves."""
        bodies = self._bodies
        for line in lines:
            position = len(bodies)
            if line.position != position:
                cause = f"the event is missing or out of order; {line.position} is in its place"
                raise VerificationError(cause, position)
            if line.recorded_at != self._time:
                self._check_time(line)
            if line.body is None and line.salt is None:
                bodies.append(_MISSING)
            else:
                check_body(line)
                bodies.append(_PRESENT)
            if line.record != position:
                self._check_record(line)
            if line.type.startswith("log."):
                self._take_log_event(line)
        leaves = rest = leaves_of(lines)
        while self._sizes and (wanted := self._sizes[-1] - self.tree.size) <= len(rest):
            self.tree.extend(rest[:wanted])
            self.roots[self._sizes.pop()], rest = self.tree.root(), rest[wanted:]
        self.tree.extend(rest)
        return leaves

    def check_erasures(self) -> None:
        if (position := self._bodies.find(_MISSING)) > 0:
            raise VerificationError("the body is missing, and no erasure lists it", position)

    def check_extends(self, earlier: Checkpoint, what: str) -> None:
        """`earlier` must be of one of the given sizes."""
        if earlier.size > self.tree.size:
            cause = f"the log ends before this, but {what} covers {earlier.size} events"
            raise VerificationError(cause, self.tree.size + 1)
        if self.roots[earlier.size] != earlier.root:
            raise VerificationError(
                f"history was rewritten between positions 1 and {earlier.size}: "
                f"those events are not the ones that {what} covers"
            )

    def _check_time(self, line: ExportLine) -> None:
        if not _is_time(line.recorded_at):
            raise VerificationError("its time is malformed", line.position)
        self._time = line.recorded_at

    def _check_record(self, line: ExportLine) -> None:
        if not 0 < line.record < line.position:
            raise VerificationError("its record is not an earlier position", line.position)
        if (self._bodies[line.record] == _PRESENT) != (line.body is not None):
            pair = (line.record, line.position)
            without, kept = pair if line.body is not None else pair[::-1]
            cause = f"the body is missing, but event {kept} of the same record has its body"
            raise VerificationError(cause, without)

    def _take_log_event(self, line: ExportLine) -> None:
        if line.body is None:
            raise VerificationError(f"a {line.type} event is never erased", line.position)
        if line.type == LogKeyChanged.TYPE:
            self.keys.note(line)
        elif line.type == LogErased.TYPE:
            for first, last in _body(_Erasure, line).positions:
                if not 0 < first <= last < line.position:
                    raise VerificationError("it lists positions not before it", line.position)
                if (kept := self._bodies.find(_PRESENT, first, last + 1)) > 0:
                    cause = f"the body is there, though event {line.position} says it was erased"
                    raise VerificationError(cause, kept)
                self._bodies[first : last + 1] = bytes([_ERASED]) * (last + 1 - first)


def _body(shape: type[T], line: ExportLine) -> T:
    try:
        return msgspec.json.decode(line.body or "", type=shape)
    except (ValueError, RecursionError) as error:
        raise VerificationError(f"its body cannot be read: {error}", line.position) from None
