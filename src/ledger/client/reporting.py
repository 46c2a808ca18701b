"""The steps that `client.decisions` and a decision block share."""

import time

from ledger.client.calls import M, Namespace
from ledger.client.channels import Steps
from ledger.client.replies import value_of
from ledger.client.requests import Fields, request_of
from ledger.domain.core.scope import Scope
from ledger.wire import endpoints
from ledger.wire.decisions import DecisionReceipt
from ledger.wire.reflex import ReflexPolicy

# So that a suspension is obeyed within 10 seconds, even if a fetch is slow.
_CACHE_SECONDS = 5


class Reporter(Namespace[M]):
    def _report(self, decision_id: str, given: Fields) -> Steps[DecisionReceipt]:
        outcome = dict(given, decision_id=decision_id)
        key = outcome.pop("idempotency_key", None)
        fields = {"outcomes": [outcome], "idempotency_key": key}
        return self._write(endpoints.DECISIONS_RECORD, fields)

    def _cached_policy(
        self,
        agent_id: str | None,
        target: float | None,
        policy: str | None,
        max_age_seconds: float | None,
    ) -> Steps[ReflexPolicy]:
        """Measured over all users: one user has few outcomes, and may have reported them."""
        scope = Scope(None, self._scope.narrowed(None, agent_id).agent_id)
        cache, key, now = self._channel.reflex_policies, (scope, target, policy), time.monotonic()
        max_age = _CACHE_SECONDS if max_age_seconds is None else max_age_seconds
        if key not in cache or now - cache[key][0] >= max_age:
            # Not by way of `_read`: a policy is not evidence that a decision rests on.
            fields = {"target": target, "policy": policy}
            request = request_of(endpoints.REFLEX_POLICY, (), fields, scope)
            cache[key] = (now, value_of(ReflexPolicy, (yield from self._channel.exchange(request))))
        return cache[key][1]
