"""`client.webhooks`."""

from collections.abc import Sequence
from typing import Unpack

from ledger.client import keywords
from ledger.client.calls import M, Namespace, call
from ledger.client.channels import Steps
from ledger.wire import endpoints
from ledger.wire.webhooks import Webhook


class Webhooks(Namespace[M]):
    """URLs that the ledger tells of events. All of it needs an admin."""

    @call
    def create(
        self, url: str, types: Sequence[str], **more: Unpack[keywords.WebhooksCreate]
    ) -> Steps[Webhook]:
        """Register a URL. Only the first reply has the `secret`: if that was lost, it is None."""
        return self._write(endpoints.WEBHOOKS_CREATE, {"url": url, "types": types, **more})

    @call
    def delete(self, webhook_id: str, **more: Unpack[keywords.WebhooksDelete]) -> Steps[Webhook]:
        """Delete a webhook, and drop what it has not yet been sent."""
        return self._write(endpoints.WEBHOOKS_DELETE, more, webhook_id)

    @call
    def list(self) -> Steps[list[Webhook]]:
        """List the webhooks, with how far each has come."""
        return (yield from self._read(endpoints.WEBHOOKS_QUERY, {})).items


NAMESPACES = {"webhooks": Webhooks}
