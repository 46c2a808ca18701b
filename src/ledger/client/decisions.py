"""`client.decisions`."""

from collections.abc import Iterable, Mapping
from typing import Any, Unpack

from ledger.client import keywords
from ledger.client.calls import M, call
from ledger.client.channels import Steps
from ledger.client.costs import costs_of
from ledger.client.deciding import Block
from ledger.client.reporting import Asking, Reporter
from ledger.wire import endpoints
from ledger.wire.calibration import Calibration, CalibrationBucket, CalibrationEstimate
from ledger.wire.decisions import CSV_CUT_OFF, Decision, DecisionReceipt, Outcome
from ledger.wire.errors import UnavailableError
from ledger.wire.hindsight import DecisionReplay
from ledger.wire.reflex import ReflexPolicy


class Decisions(Reporter[M]):
    """What was decided, how sure the agent was, and how it turned out."""

    def decide(self, question: str, **more: Unpack[keywords.Deciding]) -> Block[M]:
        """A `with` block that records one decision, with what was read within it as evidence."""
        return Block(self._channel, self._scope, self._mode, dict(more, question=question))

    @call
    def record(
        self,
        decisions: Iterable[Mapping[str, Any]] | None = None,
        outcomes: Iterable[Mapping[str, Any]] | None = None,
        **more: Unpack[keywords.DecisionsRecord],
    ) -> Steps[DecisionReceipt]:
        """Record decisions and outcomes, all or nothing. Ids that are known are skipped."""
        fields = dict(more, decisions=[*(decisions or ())], outcomes=[*(outcomes or ())])
        return self._write(endpoints.DECISIONS_RECORD, fields)

    @call
    def report_outcome(
        self, decision_id: str, **more: Unpack[keywords.Reporting]
    ) -> Steps[DecisionReceipt]:
        """Say whether a decision was `correct`, or what the `actual` answer was."""
        return self._report(decision_id, more)

    @call
    def get(self, decision_id: str, **more: Unpack[keywords.DecisionsGet]) -> Steps[Decision]:
        """Read a decision, with the verdict that counts."""
        return self._read(endpoints.DECISIONS_GET, more, decision_id)

    @call
    def replay(
        self, decision_id: str, **more: Unpack[keywords.DecisionsReplay]
    ) -> Steps[DecisionReplay]:
        """Show a decision's evidence as it was then, and as it is now."""
        return self._read(endpoints.DECISIONS_REPLAY, more, decision_id)

    @call
    def outcomes(self, **more: Unpack[keywords.OutcomesQuery]) -> Steps[list[Outcome]]:
        """List outcomes, newest first."""
        return self._list(endpoints.OUTCOMES_QUERY, more)

    @call
    def calibration(self, **more: Unpack[keywords.Calibration]) -> Steps[Calibration]:
        """Measure how often decisions were right, against how sure they were."""
        return self._read(endpoints.CALIBRATION, more)

    @call
    def calibration_series(
        self, **more: Unpack[keywords.CalibrationSeries]
    ) -> Steps[list[CalibrationBucket]]:
        """Measure calibration by period, newest first."""
        return self._list(endpoints.CALIBRATION_SERIES, more)

    @call
    def calibrate(
        self, question: str, confidence: float, **more: Unpack[keywords.CalibrationEstimate]
    ) -> Steps[CalibrationEstimate]:
        """Estimate the chance that a decision made with this confidence is right."""
        fields = dict(more, question=question, confidence=confidence)
        return self._read(endpoints.CALIBRATION_ESTIMATE, fields)

    @call
    def reflex_policy(self, **more: Unpack[keywords.ReflexPolicy]) -> Steps[ReflexPolicy]:
        """Fetch each question's threshold, for this client's scope."""
        return self._read(endpoints.REFLEX_POLICY, more)

    @call
    def may_act(
        self,
        question: str,
        confidence: float,
        *,
        target: float | None = None,
        policy: str | None = None,
        cost_of_error: float | None = None,
        cost_of_asking: float | None = None,
        max_age_seconds: float | None = None,
    ) -> Steps[bool]:
        """Has this confidence earned acting without asking? The answer is cached for 5 seconds.

        With both costs, it has if (1 - `low`) * `cost_of_error` is at most `cost_of_asking`.
        """
        costs = costs_of(cost_of_error, cost_of_asking)
        asking = Asking(question, float(confidence), policy, None, target, costs, max_age_seconds)
        allowed, _version = yield from self._may_act(asking)
        return allowed

    @call
    def export_csv(self, **more: Unpack[keywords.DecisionsCsv]) -> Steps[bytes]:
        """Get the decisions that `list` would, as a file for a spreadsheet."""
        sheet = yield from self._read(endpoints.DECISIONS_CSV, more)
        if sheet.endswith(CSV_CUT_OFF):
            raise UnavailableError("the export failed midway; try again")
        return sheet

    @call
    def list(self, **more: Unpack[keywords.DecisionsQuery]) -> Steps[list[Decision]]:
        """List decisions, newest first."""
        return self._list(endpoints.DECISIONS_QUERY, more)


NAMESPACES = {"decisions": Decisions}
