"""The decision block."""

from collections.abc import Mapping, Sequence
from typing import Any, Unpack
from uuid import uuid4

from ledger.client import keywords
from ledger.client.calls import Async, M, Sync, call
from ledger.client.channels import Channel, Steps
from ledger.client.costs import costs_of
from ledger.client.evidence import OPEN, Notes
from ledger.client.reporting import Asking, Reporter
from ledger.client.requests import values_of
from ledger.domain.core.inputs import Limits
from ledger.domain.core.scope import Scope
from ledger.wire import endpoints
from ledger.wire.common import Json, Record
from ledger.wire.decisions import DecisionReceipt, NewDecision
from ledger.wire.errors import ValidationError
from ledger.wire.recall import Hit

_MOST_EVIDENCE = Limits().batch_items


class Block(Reporter[M]):
    """Notes what is read until `choose`, and records the decision when the block ends.

    Afterwards it is the handle on which to report the outcome.
    """

    def __init__(
        self, channel: Channel, scope: Scope, mode: type[M], fields: Mapping[str, Any]
    ) -> None:
        super().__init__(channel, scope, mode)
        self.id: str = str(fields.get("id") or uuid4())
        self._fields = {**fields, "id": self.id}
        self._check(choice=None, confidence=0)
        self._notes = Notes(self._channel, self._scope)
        self._cited: dict[str, None] = {}
        self._entered = self._ended = False

    @property
    def evidence(self) -> list[str]:
        """The ids that were cited, then those that were read."""
        return [*(self._cited | self._notes.ids)]

    def cite(self, *records: str | Record | Hit) -> None:
        """Add evidence that was not read within the block."""
        self._require_open()
        for one in records:
            self._cited[one if isinstance(one, str) else one.id] = None
            if isinstance(one, Record) and self._notes.position is not None:
                self._notes.position = max(self._notes.position, one.position)

    def choose(
        self,
        choice: Json,
        confidence: float,
        *,
        rationale: str | None = None,
        alternatives: Sequence[Json] | None = None,
    ) -> None:
        """`confidence` is the chance that `choice` is right. Later reads are not evidence."""
        self._require_open()
        reasons = {"rationale": rationale, "alternatives": alternatives}
        answer = {"choice": choice, "confidence": confidence}
        answer |= {name: given for name, given in reasons.items() if given is not None}
        self._check(**answer)
        self._fields |= answer
        self._notes.taking = False

    @call
    def may_act(
        self,
        *,
        target: float | None = None,
        cost_of_error: float | None = None,
        cost_of_asking: float | None = None,
        max_age_seconds: float | None = None,
    ) -> Steps[bool]:
        """Has the choice earned acting without asking? The answer is recorded as `automated`."""
        self._require_open()
        self._require_choice()
        given = self._fields
        asking = Asking(
            question=given["question"],
            confidence=float(given["confidence"]),
            policy=given.get("policy"),
            agent_id=given.get("agent_id"),
            target=target,
            costs=costs_of(cost_of_error, cost_of_asking),
            max_age_seconds=max_age_seconds,
        )
        allowed, version = yield from self._may_act(asking)
        self._fields |= {"automated": allowed, "reflex_version": version}
        return allowed

    @call
    def report_outcome(self, **outcome: Unpack[keywords.Reporting]) -> Steps[DecisionReceipt]:
        """Say whether the choice was `correct`, or what the `actual` answer was."""
        return self._report(self.id, outcome)

    def __enter__(self: "Block[Sync]") -> "Block[Sync]":
        self._begin(Sync, "async with")
        return self

    def __exit__(self: "Block[Sync]", kind: type | None, *_error: object) -> None:
        self._channel.run(self._end(kind))

    async def __aenter__(self: "Block[Async]") -> "Block[Async]":
        self._begin(Async, "with")
        return self

    async def __aexit__(self: "Block[Async]", kind: type | None, *_error: object) -> None:
        await self._channel.run_async(self._end(kind))

    def _begin(self, mode: type, instead: str) -> None:
        if self._mode is not mode:
            raise TypeError(f"use `{instead}` for this client's decisions")
        if self._entered:
            raise RuntimeError("a block makes one decision; call `decide` again for another")
        self._entered = True
        OPEN.set((*OPEN.get(), self._notes))

    def _end(self, raised: type | None) -> Steps[None]:
        """A choice is recorded even if acting on it failed, but an interruption is not delayed."""
        OPEN.set(tuple(notes for notes in OPEN.get() if notes is not self._notes))
        self._ended, self._notes.taking = True, False
        if raised and not (issubclass(raised, Exception) and "choice" in self._fields):
            return
        self._require_choice()
        decision, evidence = dict(self._fields), self.evidence
        decision |= {"evidence": evidence[:_MOST_EVIDENCE], "seen_position": self._notes.position}
        if omitted := len(evidence[_MOST_EVIDENCE:]):
            decision["metadata"] = {**(decision.get("metadata") or {}), "evidence_omitted": omitted}
        yield from self._write(endpoints.DECISIONS_RECORD, {"decisions": [decision]})

    def _check(self, **answer: object) -> None:
        """Now, and not when the agent has already acted."""
        values_of(NewDecision, self._fields | answer)

    def _require_open(self) -> None:
        if not self._entered or self._ended:
            raise RuntimeError("this belongs inside the decision's `with` block")

    def _require_choice(self) -> None:
        if "choice" not in self._fields:
            raise ValidationError("call `choose` first, within the block", field="choice")


DecisionBlock = Block[Sync]
AsyncDecisionBlock = Block[Async]
