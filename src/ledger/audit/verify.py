"""Verify an export, in one stream and with no database."""

import codecs
from collections.abc import Iterator, Sequence
from itertools import chain, dropwhile, islice
from typing import IO, Any, NamedTuple

import msgspec
from msgspec import Struct

from ledger.audit import proofs
from ledger.audit.checks import LogKeys, WholeLog, check_body, leaves_of
from ledger.audit.lines import (
    ExportLine,
    FirstLine,
    LastLine,
    MoreTombstones,
    ProvenLine,
    Subtrees,
    VerificationError,
    blocks,
)
from ledger.audit.notes import Checkpoint, VerifierKey, from_base64
from ledger.domain.audit.merkle import Frontier, root_of
from ledger.domain.audit.signatures import LogKeyChanged
from ledger.wire.audit import FORMAT
from ledger.wire.errors import ValidationError

_UNREADABLE = (ValueError, RecursionError)


class Trust(NamedTuple):
    """What the verifier brings of its own: a key, and a checkpoint from an earlier day."""

    key: VerifierKey | None = None
    checkpoint: Checkpoint | None = None


NO_TRUST = Trust()


class Report(Struct, kw_only=True):
    """A log that verified. `size` is what its signature covers, and `warnings` the caveats."""

    origin: str
    events: int
    erased: int
    size: int
    verifier_key: str
    key_trusted: bool
    selective: bool = False
    warnings: list[str]


def verify(file: IO[bytes], trust: Trust = NO_TRUST) -> Report:
    """Raises `VerificationError` at the first fault. The file must be seekable."""
    export = Export(file, trust)
    for _lines in export.events():
        pass
    return export.report


class Export:
    """An export file, verified as it is read.

    Nothing that `events` gives may be relied on until it has ended without an error.
    """

    checkpoint: Checkpoint
    report: Report

    def __init__(self, file: IO[bytes], trust: Trust = NO_TRUST) -> None:
        self._file = file
        self._trust = trust
        self.head = _head(next(self._blocks(), [b""])[0])
        try:
            self.key = VerifierKey.parse(self.head.verifier_key)
        except ValidationError as error:
            raise VerificationError(f"the head's `verifier_key` {error}") from None

    def events(self) -> Iterator[Sequence[ExportLine]]:
        return self._selection() if self.head.selective else self._whole()

    def more_tombstones(self) -> Iterator[str]:
        """The sealed pieces that follow the head's."""
        for line in islice(chain.from_iterable(self._blocks()), 1, None):
            if (sealed := _tombstones_in(line)) is None:
                return
            yield sealed

    def _whole(self) -> Iterator[Sequence[ExportLine]]:
        earlier = self._trust.checkpoint
        log = WholeLog([earlier.size] if earlier else [])
        for lines in self._lines(ExportLine):
            log.take(lines)
            yield lines
        size, signed = log.tree.size, self.checkpoint.size
        self._check_tail(size)
        if size != signed:
            cause = f"the checkpoint covers {signed} events, but the file has {size}"
            raise VerificationError(cause, min(size, signed) + 1)
        if log.tree.root() != self.checkpoint.root:
            raise self._locate()
        log.check_erasures()
        if earlier is not None:
            log.check_extends(earlier, "the older checkpoint")
        self.report = conclude(self.checkpoint, self.key, log.keys, self._trust, size, log.erased)

    def _selection(self) -> Iterator[Sequence[ExportLine]]:
        # The proofs lead to the checkpoint, which comes last.
        last = max((lines[-1].position for lines in self._lines(ProvenLine)), default=0)
        self._check_tail(last)
        _origin, size, root, _note = self.checkpoint
        keys, count, last = LogKeys(), 0, 0
        for lines in self._lines(ProvenLine):
            for line, leaf in zip(lines, leaves_of(lines), strict=True):
                if line.position <= last:
                    raise VerificationError("the event is repeated or out of order", line.position)
                check_body(line)
                proof = [from_base64(one) for one in line.proof]
                if not proofs.is_included(leaf, line.position - 1, size, proof, root):
                    raise VerificationError("its proof does not lead to the root", line.position)
                if line.type == LogKeyChanged.TYPE:
                    keys.note(line)
                count, last = count + 1, line.position
            yield lines
        if earlier := self._trust.checkpoint:
            self._check_extends(earlier)
        self.report = conclude(self.checkpoint, self.key, keys, self._trust, count, 0)
        self.report.selective = True
        self.report.warnings.append(
            "This is a selective export. It proves that its events are in the log, "
            "not that none was left out."
        )

    def _check_extends(self, earlier: Checkpoint) -> None:
        _origin, size, root, _note = self.checkpoint
        given = self.head.extends
        if earlier.size > size:
            raise VerificationError(
                f"this selective export covers {size} events, "
                f"but the older checkpoint covers {earlier.size}"
            )
        if earlier.size in (0, size):
            extends = earlier.root == (root if earlier.size else Frontier().root())
        elif given is None or given.size != earlier.size:
            raise VerificationError(
                f"this selective export has no proof that it extends a checkpoint of {earlier.size}"
                " events; ask for one that is made with `ledger export --checkpoint` and your note"
            )
        else:
            proof = [from_base64(node) for node in given.proof]
            extends = proofs.is_consistent(earlier.size, earlier.root, size, root, proof)
        if not extends:
            raise VerificationError(
                f"history was rewritten between positions 1 and {earlier.size}, or the proof is "
                "damaged: this export does not extend the older checkpoint"
            )

    def _blocks(self) -> Iterator[list[bytes]]:
        self._file.seek(0)
        return blocks(self._file)

    def _lines(self, shape: type[ExportLine]) -> Iterator[list[Any]]:
        """The events between the head and the tail. At its end, `checkpoint` is the tail's."""
        decode = msgspec.json.Decoder(shape).decode
        source, last = self._blocks(), 0
        for block in chain([next(source)[1:]], source):
            if not last:
                block = list(dropwhile(_tombstones_in, block))
            lines: list[ExportLine] = []
            try:
                lines.extend(map(decode, block))
            except _UNREADABLE as error:
                fault = error
            if lines:
                last = lines[-1].position
                yield lines
            if len(lines) < len(block):
                self.checkpoint = _tail(block[len(lines)], last, fault)
                if block[len(lines) + 1 :] or any(source):
                    raise VerificationError("more lines follow the checkpoint", last + 1)
                return
        raise VerificationError("the file ends here without its checkpoint: it was cut", last + 1)

    def _check_tail(self, last: int) -> None:
        if not self.checkpoint.is_signed_by(self.key):
            raise VerificationError(
                f"the checkpoint after position {last} is not signed by the key in the head"
            )
        if self.checkpoint.tenant != self.head.tenant:
            raise VerificationError(
                f"the head names the tenant {self.head.tenant}, "
                f"but the checkpoint is of {self.checkpoint.origin}"
            )
        check_origin(self._trust, self.checkpoint.origin)

    def _locate(self) -> VerificationError:
        """The head's subtrees are believed only if they add up to the signed root."""
        size = self.checkpoint.size
        try:
            hint = msgspec.convert(self.head.subtrees, Subtrees)
        except msgspec.ValidationError:
            return changed_within(1, size)
        hashes = [from_base64(one) for one in hint.hashes]
        if hint.width < 1 or root_of(hashes) != self.checkpoint.root:
            return changed_within(1, size)
        run, signed = Frontier(), iter(hashes)
        for lines in self._lines(ExportLine):
            for line, leaf in zip(lines, leaves_of(lines), strict=True):
                run.extend([leaf])
                if run.size == hint.width or line.position == size:
                    if run.root() != next(signed, None):
                        return changed_within(line.position - run.size + 1, line.position)
                    run = Frontier()
        return changed_within(1, size)


def changed_within(first: int, last: int) -> VerificationError:
    which = "the event" if first == last else f"an event from here to position {last}"
    return VerificationError(f"{which} is not the one that was signed", first)


def check_origin(trust: Trust, origin: str) -> None:
    """Before the roots are compared, so that a mix-up is not reported as a rewritten history."""
    if (earlier := trust.checkpoint) and earlier.origin != origin:
        cause = f"this log is {origin}, and the older checkpoint is of another, {earlier.origin}"
        raise VerificationError(cause, 1)


def conclude(
    checkpoint: Checkpoint, key: VerifierKey, keys: LogKeys, trust: Trust, events: int, erased: int
) -> Report:
    """Check who signed a log whose events agree with its checkpoints."""
    origin, earlier = checkpoint.origin, trust.checkpoint
    keys.check(origin, key, trust.key)
    if earlier is not None and not keys.have_signed(earlier, key):
        raise VerificationError("the older checkpoint is not signed by any key of this log")
    warnings = [
        f"The key change at position {change.position} is unsigned: the key before it does not "
        "vouch for the key after it."
        for change in keys.changes
        if not change.is_signed(origin)
    ]
    if trust.key is None:
        warnings.append(
            "No trusted key was given, so the key inside the file or database had to be trusted. "
            "Whoever can rewrite the log can replace that key too: pass --key."
        )
    return Report(
        origin=origin,
        events=events,
        erased=erased,
        size=checkpoint.size,
        verifier_key=str(key),
        key_trusted=trust.key is not None,
        warnings=warnings,
    )


def _head(line: bytes) -> FirstLine:
    if line.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise VerificationError("the file is UTF-16; save it as UTF-8, or export with --output")
    try:
        head = msgspec.json.decode(line.removeprefix(codecs.BOM_UTF8), type=FirstLine)
    except _UNREADABLE as error:
        raise VerificationError(f"line 1 is not the head of an export: {error}") from None
    if head.format != FORMAT:
        raise VerificationError(f"line 1 gives the format {head.format[:64]}, not {FORMAT}")
    return head


def _tombstones_in(line: bytes) -> str | None:
    try:
        return msgspec.json.decode(line, type=MoreTombstones).tombstones
    except _UNREADABLE:
        return None


def _tail(line: bytes, last: int, as_event: Exception) -> Checkpoint:
    try:
        return Checkpoint.parse(msgspec.json.decode(line, type=LastLine).checkpoint)
    except _UNREADABLE:
        cause = f"the line is neither an event nor the checkpoint: {as_event}"
        raise VerificationError(cause[:300], last + 1) from None
    except ValidationError as error:
        raise VerificationError(f"the checkpoint after position {last} {error}") from None
