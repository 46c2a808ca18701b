"""`client.knowledge` and `client.shares`."""

from collections.abc import Iterable
from typing import Unpack, cast

from ledger.client import keywords
from ledger.client.calls import M, Namespace, call
from ledger.client.channels import Steps
from ledger.wire import endpoints
from ledger.wire.common import Page
from ledger.wire.endpoint import Endpoint
from ledger.wire.knowledge import Briefing, KnowledgeObject, KnowledgeStats
from ledger.wire.shares import Share

Objects = str | KnowledgeObject | Iterable[str | KnowledgeObject]
"""One knowledge object or several, or their ids or hashes."""


class Knowledge(Namespace[M]):
    """What an assistant remembers for its user: one value for a subject, predicate and project."""

    @call
    def put(
        self, subject: str, predicate: str, object_value: str, **more: Unpack[keywords.KnowledgePut]
    ) -> Steps[KnowledgeObject]:
        """Write an object, in place of the one with its key. What is left out keeps its value."""
        fields = dict(more, subject=subject, predicate=predicate, object_value=object_value)
        return self._write(endpoints.KNOWLEDGE_PUT, fields)

    @call
    def get(
        self, subject: str, predicate: str, **more: Unpack[keywords.KnowledgeLookup]
    ) -> Steps[KnowledgeObject]:
        """Read the user's own object, or else one that another shared or made public."""
        fields = dict(more, subject=subject, predicate=predicate)
        return self._read(endpoints.KNOWLEDGE_LOOKUP, fields)

    @call
    def search(
        self, query: str, **more: Unpack[keywords.KnowledgeSearch]
    ) -> Steps[list[KnowledgeObject]]:
        """Search own, shared and public objects, best first."""
        return (yield from self._read(endpoints.KNOWLEDGE_SEARCH, dict(more, query=query))).items

    @call
    def update(
        self, ko_id: str, **more: Unpack[keywords.KnowledgeUpdate]
    ) -> Steps[KnowledgeObject]:
        """Change an object's attributes. `project=None` takes it out of its project."""
        return self._write(endpoints.KNOWLEDGE_UPDATE, more, ko_id)

    @call
    def delete(
        self, ko_id: str, **more: Unpack[keywords.KnowledgeDelete]
    ) -> Steps[KnowledgeObject]:
        """Retract an object. The log keeps it."""
        return self._write(endpoints.KNOWLEDGE_DELETE, more, ko_id)

    @call
    def briefing(self, **more: Unpack[keywords.KnowledgeBriefing]) -> Steps[Briefing]:
        """Put the user's own objects into Markdown, for the start of a conversation."""
        return self._read(endpoints.KNOWLEDGE_BRIEFING, more)

    @call
    def stats(self, **more: Unpack[keywords.KnowledgeStats]) -> Steps[KnowledgeStats]:
        """Count the user's own objects."""
        return self._read(endpoints.KNOWLEDGE_STATS, more)

    @call
    def list(self, **more: Unpack[keywords.KnowledgeQuery]) -> Steps[list[KnowledgeObject]]:
        """List the user's own objects, newest first."""
        # Its page is a `Page` with a total.
        return self._list(cast(Endpoint[Page[KnowledgeObject]], endpoints.KNOWLEDGE_QUERY), more)


class Shares(Namespace[M]):
    """Letting one other user read knowledge objects. A recipient is an id, email or ORCID iD."""

    @call
    def create(
        self, recipient: str, ko_hashes: Objects, **more: Unpack[keywords.SharesCreate]
    ) -> Steps[list[Share]]:
        """Share these values. One that replaces them later is not shared."""
        fields = dict(more, recipient=recipient, ko_hashes=_names_of(ko_hashes))
        return (yield from self._write(endpoints.SHARES_CREATE, fields)).items

    @call
    def revoke(
        self,
        recipient: str,
        ko_hashes: Objects | None = None,
        **more: Unpack[keywords.SharesRevoke],
    ) -> Steps[list[Share]]:
        """End these shares with the recipient, or all of them. Gives those that were ended."""
        fields = dict(more, recipient=recipient, ko_hashes=_names_of(ko_hashes))
        return (yield from self._write(endpoints.SHARES_REVOKE, fields)).items

    @call
    def list(self, **more: Unpack[keywords.SharesQuery]) -> Steps[list[Share]]:
        """List the shares that the user has made and not revoked."""
        return self._list(endpoints.SHARES_QUERY, more)


def _names_of(given: Objects | None) -> object:
    """What is of another type is left for the request's check to refuse."""
    many = [given] if isinstance(given, str | KnowledgeObject) else given
    if not isinstance(many, Iterable):
        return many
    return [one.id if isinstance(one, KnowledgeObject) else one for one in many]


NAMESPACES = {"knowledge": Knowledge, "shares": Shares}
