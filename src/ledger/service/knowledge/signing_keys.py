"""Register and list the keys with which users sign knowledge objects."""

from ledger.domain.core.scope import Owner, owner_of
from ledger.domain.knowledge import signing_keys as rules
from ledger.projections.knowledge.signing_keys import BY_KEY, SIGNING_KEYS
from ledger.service.engine.use_cases import reads, serves, writes
from ledger.service.engine.write import Write
from ledger.store.models.view import View
from ledger.wire import endpoints
from ledger.wire.beliefs import Signature
from ledger.wire.common import Page, Paged
from ledger.wire.knowledge import NewKnowledge
from ledger.wire.signing_keys import NewSigningKey, SigningKey


@serves(endpoints.SIGNING_KEYS_REGISTER)
@writes("signing_keys.register")
def register(write: Write, command: NewSigningKey) -> SigningKey:
    """Register a public key. Repeating it changes nothing."""
    rules.public_key(command.public_key)
    return _registered(write, write.scope.owner_for(command), command.public_key, command.label)


@serves(endpoints.SIGNING_KEYS_QUERY)
@reads()
def query(view: View, query: Paged) -> Page[SigningKey]:
    """List signing keys."""
    return view.rows(SIGNING_KEYS).where(user_id=query.user_id).page(query.cursor, query.limit)


def accept(write: Write, command: NewKnowledge, owner: Owner) -> Signature | None:
    """Check a write's signature, if it has one. A key is registered by its first use."""
    signature = rules.checked_signature(command)
    if signature is not None:
        _registered(write, owner, signature.public_key, None)
    return signature


def _registered(write: Write, owner: Owner, public_key: str, label: str | None) -> SigningKey:
    for known in write.unit(SIGNING_KEYS).find(BY_KEY, (public_key,)):
        if owner_of(known) == owner:
            return known
    new_id = write.mint(SIGNING_KEYS)()
    event = rules.SigningKeyRegistered(id=new_id, owner=owner, public_key=public_key, label=label)
    write.emit([event])
    return write.written(SIGNING_KEYS, new_id)
