from ledger.domain.erasure import LogErased
from ledger.domain.events import Event
from ledger.domain.signing import LogKeyChanged
from ledger.projections import tree
from ledger.store.projection import Projection

PROJECTIONS: list[Projection] = [tree.PROJECTION]
LOG_EVENTS: list[type[Event]] = [LogErased, LogKeyChanged]
