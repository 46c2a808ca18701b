"""Look at the context that a model would be given."""

from msgspec import Struct

from ledger.domain.search.context_reasons import ExplainedLine, explain
from ledger.service.engine.callers import Caller
from ledger.service.engine.ledger import Ledger
from ledger.service.engine.tasks import task
from ledger.service.engine.use_cases import Reply
from ledger.service.search.context import composed
from ledger.wire.context import Context, ContextQuery


class ExplainedContext(Struct, frozen=True):
    context: Context
    lines: list[ExplainedLine]


@task()
def explained(ledger: Ledger, caller: Caller, query: ContextQuery) -> Reply[ExplainedContext]:
    """Give a context line by line. Looking keeps no memory from fading."""
    made = composed(ledger, caller, query)
    return Reply(ExplainedContext(made.context, explain(made)), made.context.position)
