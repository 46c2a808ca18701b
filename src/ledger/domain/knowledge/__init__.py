"""Knowledge objects and their shares. A released migration imports `hash_of` from here."""

from hashlib import sha256

from ledger.domain.core.values import canonical
from ledger.wire.beliefs import Belief


def hash_of(belief: Belief) -> str:
    content = [belief.project, belief.subject, belief.predicate, belief.value]
    return sha256(canonical(content)).hexdigest()
