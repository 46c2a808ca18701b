"""`client.audit` and `client.keys`."""

from typing import Unpack

from ledger.client import keywords
from ledger.client.calls import PAGE_SIZE, M, Namespace, call, total_of
from ledger.client.channels import Steps
from ledger.client.following import EventStream, Follower, Types, filter_of
from ledger.wire import endpoints
from ledger.wire.audit import Proof, SignedCheckpoint
from ledger.wire.disclosures import Disclosure
from ledger.wire.erasure import Erasure
from ledger.wire.keys import Key
from ledger.wire.log import EventLine, LedgerStatus, ProjectionStatus


class Audit(Namespace[M]):
    """The log and its proofs. All but `status` need an auditor or an admin, and no scope."""

    @call
    def status(self) -> Steps[LedgerStatus]:
        """Read the log's last position, and how far each read model and subscription has come."""
        return self._read(endpoints.STATUS, {})

    @call
    def events(
        self,
        *,
        after: int = 0,
        limit: int | None = None,
        types: Types = None,
        user_id: str | None = None,
    ) -> Steps[list[EventLine]]:
        """List the events after a position, oldest first. No filter hides `log.erased`."""
        wanted, found = total_of(limit), list[EventLine]()
        while True:
            size = min(wanted - len(found), PAGE_SIZE)
            fields = {**filter_of(types, user_id), "after": after, "limit": size}
            page = yield from self._read(endpoints.EVENTS, fields)
            found += page.items
            after = page.read_to
            if len(page.items) < size or len(found) == wanted:
                return found

    def stream(
        self, *, after: int = 0, types: Types = None, user_id: str | None = None
    ) -> EventStream[M]:
        """Follow the log from a position, in `for` or `async for`, until the client is closed."""
        follower = Follower(self._channel, self._scope, filter_of(types, user_id), after)
        return EventStream(follower, self._mode)

    @call
    def checkpoint(self) -> Steps[SignedCheckpoint]:
        """Get a signed note that covers the whole log. Keep it, to hold the ledger to it later."""
        return self._read(endpoints.CHECKPOINT, {})

    @call
    def inclusion_proof(self, position: int, size: int | None = None) -> Steps[Proof]:
        """Get the proof that an event is in the log of `size` events; by default, today's."""
        fields = {"position": position, "size": size}
        return self._read(endpoints.PROOFS_INCLUSION, fields)

    @call
    def consistency_proof(self, from_: int, to: int | None = None) -> Steps[Proof]:
        """Get the proof that the log of `to` events extends that of `from_`."""
        fields = {"from": from_, "to": to}
        return self._read(endpoints.PROOFS_CONSISTENCY, fields)

    @call
    def export(self, **what: Unpack[keywords.Export]) -> Steps[bytes]:
        """Get a user's, a decision's or a reply's events, as a file for `ledger verify`."""
        return self._read(endpoints.EXPORT, what)

    @call
    def disclosure(self, user_id: str) -> Steps[Disclosure]:
        """Get a user's current and past facts, their sources, and the decisions about them."""
        return self._read(endpoints.DISCLOSURE, {"user_id": user_id})

    @call
    def disclosure_html(self, user_id: str) -> Steps[bytes]:
        """Get the same as one self-contained page, to hand to that user."""
        return self._read(endpoints.DISCLOSURE_HTML, {"user_id": user_id})

    @call
    def erase(self, **what: Unpack[keywords.Erase]) -> Steps[Erasure]:
        """Erase for good a `user_id` or their `thread`, a `subject` or an `id`. For admins."""
        return self._write(endpoints.ERASE, what)

    @call
    def rebuild(self, name: str, **more: Unpack[keywords.Rebuild]) -> Steps[ProjectionStatus]:
        """Start to rebuild a read model from the log. It needs an admin."""
        return self._write(endpoints.REBUILD, more, name)


class Keys(Namespace[M]):
    """API keys. All of it needs an admin."""

    @call
    def create(self, **more: Unpack[keywords.KeysCreate]) -> Steps[Key]:
        """Make a key. Only the first reply has the secret: if that was lost, `key` is None."""
        return self._write(endpoints.KEYS_CREATE, more)

    @call
    def revoke(self, key_id: str, **more: Unpack[keywords.KeysRevoke]) -> Steps[Key]:
        """Revoke a key, at once and on every server."""
        return self._write(endpoints.KEYS_REVOKE, more, key_id)

    @call
    def list(self, **more: Unpack[keywords.KeysQuery]) -> Steps[list[Key]]:
        """List the keys, revoked ones too."""
        return self._list(endpoints.KEYS_QUERY, more)


NAMESPACES = {"audit": Audit, "keys": Keys}
