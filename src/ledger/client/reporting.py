"""The steps that `client.decisions` and a decision block share."""

import time
from typing import NamedTuple, cast

from ledger.client.calls import M, Namespace
from ledger.client.channels import Steps, T
from ledger.client.costs import Costs
from ledger.client.replies import value_of
from ledger.client.requests import Fields, request_of
from ledger.domain.core.scope import Scope
from ledger.domain.core.values import millionths
from ledger.wire import endpoints
from ledger.wire.decisions import DecisionReceipt
from ledger.wire.endpoint import Endpoint

# So that a suspension is obeyed within 10 seconds, even if a fetch is slow.
_CACHE_SECONDS = 5
_MOST_CACHED = 10_000


class Asking(NamedTuple):
    """What `may_act` was asked."""

    question: str
    confidence: float
    policy: str | None
    agent_id: str | None
    target: float | None
    costs: Costs | None
    max_age_seconds: float | None


class Reporter(Namespace[M]):
    def _report(self, decision_id: str, given: Fields) -> Steps[DecisionReceipt]:
        outcome = dict(given, decision_id=decision_id)
        key = outcome.pop("idempotency_key", None)
        fields = {"outcomes": [outcome], "idempotency_key": key}
        return self._write(endpoints.DECISIONS_RECORD, fields)

    def _may_act(self, asking: Asking) -> Steps[tuple[bool, str | None]]:
        """The answer, and the version of the reflex policy if that gave it."""
        fields: dict[str, object] = {"target": asking.target, "policy": asking.policy}
        if asking.costs is None:
            policy = yield from self._cached(endpoints.REFLEX_POLICY, fields, asking)
            return bool(policy.may_act(asking.question, asking.confidence)), policy.version
        if not 0 <= (kept := round(asking.confidence, 6)) <= 1:
            return False, None
        if asking.target is None:
            fields["target"] = asking.costs.target()
        # No band splits a hundredth, so its confidences share one cached estimate.
        fields |= {"question": asking.question, "confidence": millionths(kept) // 10_000 / 100}
        estimate = yield from self._cached(endpoints.CALIBRATION_ESTIMATE, fields, asking)
        return asking.costs.favour_acting(estimate.low), None

    def _cached(self, endpoint: Endpoint[T], fields: Fields, asking: Asking) -> Steps[T]:
        """Measured over all users: one user has few outcomes, and may have reported them."""
        scope = Scope(None, self._scope.narrowed(None, asking.agent_id).agent_id)
        cache, key, now = self._channel.cached_replies, (scope, *fields.items()), time.monotonic()
        max_age = _CACHE_SECONDS if asking.max_age_seconds is None else asking.max_age_seconds
        if (known := cache.get(key)) and now - known[0] < max_age:
            return cast(T, known[1])
        # Not by way of `_read`: this is not evidence that a decision rests on.
        request = request_of(endpoint, (), fields, scope)
        reply: T = value_of(endpoint.gives, (yield from self._channel.exchange(request)))
        if len(cache) >= _MOST_CACHED:
            cache.clear()
        cache[key] = (now, reply)
        return reply
