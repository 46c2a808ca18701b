"""`client.intake`, and `client.memory`, which stores beliefs by way of it."""

import re
import warnings
from collections.abc import Iterable, Mapping
from typing import Any, Literal, Unpack, overload
from uuid import uuid4

from ledger.client import keywords
from ledger.client.beliefs import Assertions
from ledger.client.calls import Async, Later, M, Namespace, Sync, call
from ledger.client.channels import Steps
from ledger.wire import endpoints
from ledger.wire.beliefs import Belief
from ledger.wire.common import Json
from ledger.wire.intake import (
    Acknowledged,
    IntakeAction,
    IntakeItem,
    IntakeResult,
    IntakeStats,
)

_NOT_A_SEARCH = (
    'memory.recall() looks up a subject, such as "user:ada", and found none of this name. '
    "To search by words, use client.recall(query)."
)


def _is_query(text: str) -> bool:
    """Several words or a question, without a subject's prefix such as `person:`."""
    return bool(re.search(r"\S\s+\S|[?\uff1f]$", text)) and not re.match(r"[\w-]+:\S", text)


class Intake(Namespace[M]):
    """The calls that submit facts and resolve conflicts.

    Candidate assertions are checked for duplicates and contradictions before they count.
    """

    @call
    def submit(
        self, candidates: Iterable[Mapping[str, Any]], **more: Unpack[keywords.IntakeSubmit]
    ) -> Steps[IntakeResult]:
        """Judge candidates, each with the arguments of `assertions.create`."""
        fields = dict(more, candidates=[*candidates])
        if fields.get("correlation_id") is None:
            # A repeat under the caller's own key must be the same request.
            fields["correlation_id"] = more.get("idempotency_key") or uuid4().hex
        return self._write(endpoints.INTAKE_SUBMIT, fields)

    @call
    def pending(
        self, agent_id: str | None = None, **more: Unpack[keywords.IntakePending]
    ) -> Steps[list[IntakeItem]]:
        """List the conflicts and requests for clarification that still wait."""
        fields = dict(more, agent_id=agent_id)
        return self._list(endpoints.INTAKE_PENDING, fields)

    @call
    def get(self, item_id: str, **more: Unpack[keywords.IntakeGet]) -> Steps[IntakeItem]:
        """Read an item."""
        return self._read(endpoints.INTAKE_GET, more, item_id)

    @call
    def resolve(
        self, item_id: str, action: IntakeAction, **more: Unpack[keywords.IntakeResolve]
    ) -> Steps[IntakeItem]:
        """Settle a conflict: keep what is believed, replace it from now on, or correct it."""
        fields = dict(more, action=action)
        return self._write(endpoints.INTAKE_RESOLVE, fields, item_id)

    @call
    def acknowledge(
        self, item_id: str, **more: Unpack[keywords.IntakeAcknowledge]
    ) -> Steps[IntakeItem]:
        """Take an item off the pending list. It can still be resolved."""
        return self._write(endpoints.INTAKE_ACKNOWLEDGE, more, item_id)

    @call
    def acknowledge_all(
        self, agent_id: str | None = None, **more: Unpack[keywords.IntakeAcknowledgeAll]
    ) -> Steps[Acknowledged]:
        """Take all of an agent's items off the pending list."""
        fields = dict(more, agent_id=agent_id)
        return self._write(endpoints.INTAKE_ACKNOWLEDGE_ALL, fields)

    @call
    def stats(
        self, agent_id: str | None = None, **more: Unpack[keywords.IntakeStats]
    ) -> Steps[IntakeStats]:
        """Count what became of an agent's candidates."""
        fields = dict(more, agent_id=agent_id)
        return self._read(endpoints.INTAKE_STATS, fields)

    @call
    def list(self, **more: Unpack[keywords.IntakeQuery]) -> Steps[list[IntakeItem]]:
        """List the items, whatever became of them."""
        return self._list(endpoints.INTAKE_QUERY, more)


class BeliefMemory(Namespace[M]):
    """Beliefs in three verbs. For free text, see `client.memories`."""

    # fmt: off
    @overload
    def store(
        self: "BeliefMemory[Sync]", subject: str, predicate: str, value: Json,
        *, raw: Literal[False] = False, **more: Unpack[keywords.BeliefsCreate],
    ) -> IntakeItem: ...
    @overload
    def store(
        self: "BeliefMemory[Sync]", subject: str, predicate: str, value: Json,
        *, raw: Literal[True], **more: Unpack[keywords.BeliefsCreate],
    ) -> Belief: ...
    @overload
    def store(
        self: "BeliefMemory[Async]", subject: str, predicate: str, value: Json,
        *, raw: Literal[False] = False, **more: Unpack[keywords.BeliefsCreate],
    ) -> Later[IntakeItem]: ...
    @overload
    def store(
        self: "BeliefMemory[Async]", subject: str, predicate: str, value: Json,
        *, raw: Literal[True], **more: Unpack[keywords.BeliefsCreate],
    ) -> Later[Belief]: ...
    # fmt: on
    def store(
        self,
        subject: str,
        predicate: str,
        value: Json,
        *,
        raw: bool = False,
        **more: Unpack[keywords.BeliefsCreate],
    ) -> Any:
        """Submit one candidate to intake, and give its item. With `raw`, assert it directly."""
        if raw:
            return self._run(Assertions.create.steps(self, subject, predicate, value, **more))
        return self._run(
            self._submit(dict(more, subject=subject, predicate=predicate, value=value))
        )

    @call
    def forget(self, assertion_id: str, **more: Unpack[keywords.BeliefsRetract]) -> Steps[Belief]:
        """Forget a belief as `client.forget` does, and give the belief."""
        if more.get("with_turns") is None:
            more["with_turns"] = True
        return Assertions.retract.steps(self, assertion_id, **more)

    @call
    def recall(self, subject: str, **more: Unpack[keywords.BeliefsQuery]) -> Steps[list[Belief]]:
        """List the beliefs that hold about a subject. To search by words, use `client.recall`."""
        found = yield from Assertions.query.steps(self, subject, **more)
        if not found and _is_query(subject):
            warnings.warn(_NOT_A_SEARCH, stacklevel=1)
        return found

    def _submit(self, candidate: dict[str, Any]) -> Steps[IntakeItem]:
        key, agent_id = candidate.pop("idempotency_key", None), candidate.pop("agent_id", None)
        unnamed = agent_id is None and self._scope.agent_id is None
        result = yield from Intake.submit.steps(
            self, [candidate], agent_id=agent_id, default_agent=unnamed or None, idempotency_key=key
        )
        return result.items[0]


NAMESPACES = {"intake": Intake, "memory": BeliefMemory}
