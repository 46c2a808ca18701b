"""Read the reflex policy."""

from ledger.domain.decisions import reflex
from ledger.domain.decisions.decisions import BASELINE_POLICY
from ledger.service.engine.callers import Caller
from ledger.service.engine.ledger import Ledger, as_asked
from ledger.service.engine.tasks import task
from ledger.service.engine.use_cases import Reply, serves
from ledger.service.process.watches import Watches
from ledger.wire import endpoints
from ledger.wire.calibration import CalibrationQuery
from ledger.wire.reflex import ReflexPolicy, ReflexQuery


@serves(endpoints.REFLEX_POLICY)
@task()
def policy(ledger: Ledger, caller: Caller, query: ReflexQuery) -> Reply[ReflexPolicy]:
    """Give each question's lowest confidence at or above which accuracy reaches the target."""
    label = query.policy or BASELINE_POLICY
    if query.as_of is None and query.as_of_position is None:
        selection = (caller.credential.tenant_id, caller.scope, label, query.user_id)
        watches = ledger.watches(selection, query.target)
    else:
        watches = Watches(query.target)
    with watches.lock, ledger.view(caller) as present:
        view = as_asked(present, query)
        found = watches.thresholds(view, CalibrationQuery(policy=label, user_id=query.user_id))
    return Reply(reflex.policy_of(found, query.target), view.position)
