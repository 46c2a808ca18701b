from ledger.domain.erasure import LogErased
from ledger.domain.events import Event
from ledger.store.projection import Projection

PROJECTIONS: list[Projection] = []
LOG_EVENTS: list[type[Event]] = [LogErased]
