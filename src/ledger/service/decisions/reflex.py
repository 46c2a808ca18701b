"""Read what an agent needs at the moment of deciding: the reflex policy, and calibrated chances."""

from contextlib import ExitStack

from ledger.domain.decisions import bands, reflex
from ledger.domain.decisions.decisions import BASELINE_POLICY
from ledger.service.engine.callers import Caller
from ledger.service.engine.ledger import Ledger, as_asked
from ledger.service.engine.tasks import task
from ledger.service.engine.use_cases import Reply, serves
from ledger.service.process.watches import Watches
from ledger.wire import endpoints
from ledger.wire.calibration import (
    CalibrationBand,
    CalibrationEstimate,
    CalibrationQuery,
    CurveQuery,
    EstimateQuery,
)
from ledger.wire.reflex import ReflexPolicy, ReflexQuery

_DEFAULT_TARGET = ReflexQuery().target


@serves(endpoints.REFLEX_POLICY)
@task()
def policy(ledger: Ledger, caller: Caller, query: ReflexQuery) -> Reply[ReflexPolicy]:
    """Give each question's lowest confidence at or above which accuracy reaches the target."""
    watches = _watches(ledger, caller, query, query.target)
    with watches.lock, ledger.view(caller) as present:
        view = as_asked(present, query)
        found = watches.thresholds(view, _selection(query))
    return Reply(reflex.policy_of(found, query.target), view.position)


@serves(endpoints.CALIBRATION_ESTIMATE)
@task()
def estimate(ledger: Ledger, caller: Caller, query: EstimateQuery) -> Reply[CalibrationEstimate]:
    """Estimate the chance that a decision made with this confidence is right."""
    evidence, position = _since_suspension(ledger, caller, query)
    return Reply(bands.estimate(evidence, bands.band_of(query.confidence)), position)


@task()
def curve(ledger: Ledger, caller: Caller, query: CurveQuery) -> Reply[list[CalibrationBand]]:
    """Give the estimate of every band of confidence, lowest first."""
    evidence, position = _since_suspension(ledger, caller, query)
    return Reply(bands.curve(evidence), position)


def suspensions(
    ledger: Ledger, caller: Caller, policy: str, question: str, target: float
) -> list[int]:
    """The position of each outcome that has withdrawn this question's threshold."""
    query = ReflexQuery(policy=policy, target=target)
    watches = _watches(ledger, caller, query, target)
    with watches.lock, ledger.view(caller) as view:
        return list(watches.watch_of(view, _selection(query), question).suspensions)


def _since_suspension(
    ledger: Ledger, caller: Caller, query: CurveQuery
) -> tuple[bands.Tallies, int]:
    """The outcomes since the later suspension of the two targets, and the position read."""
    # Sorted, so that two requests take the locks in the same order.
    targets = sorted({_DEFAULT_TARGET, query.target or _DEFAULT_TARGET})
    by_target = [_watches(ledger, caller, query, target) for target in targets]
    with ExitStack() as held:
        for watches in by_target:
            held.enter_context(watches.lock)
        view = as_asked(held.enter_context(ledger.view(caller)), query)
        found = [watches.watch_of(view, _selection(query), query.question) for watches in by_target]
        latest = max(found, key=lambda watch: watch.suspended_by or 0)
        return dict(latest.evidence), view.position


def _selection(query: ReflexQuery | CurveQuery) -> CalibrationQuery:
    return CalibrationQuery(policy=query.policy or BASELINE_POLICY, user_id=query.user_id)


def _watches(
    ledger: Ledger, caller: Caller, query: ReflexQuery | CurveQuery, target: float
) -> Watches:
    if query.as_of is not None or query.as_of_position is not None:
        return Watches(target)
    selection = (caller.credential.tenant_id, caller.scope, _selection(query).policy, query.user_id)
    return ledger.watches(selection, target)
