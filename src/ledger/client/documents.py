"""`client.documents`."""

from typing import Unpack

from ledger.client import keywords
from ledger.client.calls import M, Namespace, call
from ledger.client.channels import Steps
from ledger.wire import endpoints
from ledger.wire.documents import Document, DocumentChange


class Documents(Namespace[M]):
    """Long texts, which are stored and recalled as passages."""

    @call
    def put(
        self, key: str, text: str, **more: Unpack[keywords.DocumentsPut]
    ) -> Steps[DocumentChange]:
        """Store a document, in place of its owner's document with this key."""
        return self._write(endpoints.DOCUMENTS_PUT, dict(more, text=text), key)

    @call
    def delete(self, key: str, **more: Unpack[keywords.DocumentsDelete]) -> Steps[DocumentChange]:
        """Take a document's passages out of every list and recall. The log keeps them."""
        return self._write(endpoints.DOCUMENTS_DELETE, more, key)

    @call
    def list(self, **more: Unpack[keywords.DocumentsQuery]) -> Steps[list[Document]]:
        """List the documents, the last to gain a passage first."""
        return self._list(endpoints.DOCUMENTS_QUERY, more)


NAMESPACES = {"documents": Documents}
