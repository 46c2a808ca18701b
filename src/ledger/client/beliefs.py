"""`client.assertions`, `client.predicates` and `client.relationships`."""

from collections.abc import Iterable, Mapping
from typing import Any, Unpack

from ledger.client import keywords
from ledger.client.calls import M, Namespace, call
from ledger.client.channels import Steps
from ledger.client.requests import name_of
from ledger.wire import endpoints
from ledger.wire.beliefs import Belief, Cardinality, Predicate
from ledger.wire.common import Json
from ledger.wire.errors import ValidationError
from ledger.wire.hindsight import Impact
from ledger.wire.log import HistoryLine
from ledger.wire.relationships import Relationship


class Assertions(Namespace[M]):
    """The calls that store and read beliefs.

    An assertion is the act, and a belief is what results.
    """

    @call
    def create(
        self, subject: str, predicate: str, value: Json, **more: Unpack[keywords.BeliefsCreate]
    ) -> Steps[Belief]:
        """Assert a belief. An equal one that already holds is reinforced instead."""
        fields = dict(more, subject=subject, predicate=predicate, value=value)
        return self._write(endpoints.BELIEFS_CREATE, fields)

    @call
    def create_many(
        self, items: Iterable[Mapping[str, Any]], **more: Unpack[keywords.BeliefsCreateMany]
    ) -> Steps[list[Belief]]:
        """Assert beliefs in order, all or nothing. Each item has the arguments of `create`."""
        fields = dict(more, items=[*items])
        return (yield from self._write(endpoints.BELIEFS_CREATE_MANY, fields)).items

    @call
    def get(self, assertion_id: str, **more: Unpack[keywords.BeliefsGet]) -> Steps[Belief]:
        """Read a belief, in any status."""
        return self._read(endpoints.BELIEFS_GET, more, assertion_id)

    @call
    def query(self, subject: str, **more: Unpack[keywords.BeliefsQuery]) -> Steps[list[Belief]]:
        """List the beliefs that hold about a subject, newest first."""
        return Assertions.list.steps(self, subject=name_of(subject, "subject"), **more)

    @call
    def supersede(
        self,
        original_assertion_id: str,
        value: Json,
        *,
        subject: str | None = None,
        predicate: str | None = None,
        **more: Unpack[keywords.BeliefsSupersede],
    ) -> Steps[Belief]:
        """Replace a belief. `subject` and `predicate`, if given, must be the original's."""
        named = {"subject": subject, "predicate": predicate}
        if expected := {name: name_of(one, name) for name, one in named.items() if one is not None}:
            original = yield from Assertions.get.steps(self, original_assertion_id)
            for name, one in expected.items():
                if one != getattr(original, name):
                    raise ValidationError("differs from the original's", field=name)
        fields = dict(more, value=value)
        return (yield from self._write(endpoints.BELIEFS_SUPERSEDE, fields, original_assertion_id))

    @call
    def retract(self, assertion_id: str, **more: Unpack[keywords.BeliefsRetract]) -> Steps[Belief]:
        """Stop believing it, for every time in the world. The log keeps it."""
        return self._write(endpoints.BELIEFS_RETRACT, more, assertion_id)

    @call
    def update(self, assertion_id: str, **more: Unpack[keywords.BeliefsUpdate]) -> Steps[Belief]:
        """Change a belief's attributes. To change its value, supersede it."""
        return self._write(endpoints.BELIEFS_UPDATE, more, assertion_id)

    @call
    def history(
        self, assertion_id: str, **more: Unpack[keywords.BeliefsHistory]
    ) -> Steps[list[HistoryLine]]:
        """List the events of a belief's whole supersession chain, newest first."""
        return self._list(endpoints.BELIEFS_HISTORY, more, assertion_id)

    @call
    def impact(self, assertion_id: str, **more: Unpack[keywords.BeliefsImpact]) -> Steps[Impact]:
        """Find the decisions and beliefs that rest on a belief."""
        return self._read(endpoints.BELIEFS_IMPACT, more, assertion_id)

    @call
    def list(
        self, *, subject: str | None = None, **more: Unpack[keywords.BeliefsQuery]
    ) -> Steps[list[Belief]]:
        """List the beliefs that hold, newest first."""
        fields = dict(more, subject=subject)
        return self._list(endpoints.BELIEFS_QUERY, fields)


class PredicateRules(Namespace[M]):
    """The calls that declare and list predicates.

    Whether a predicate has one value at a time, or many.
    """

    @call
    def declare(
        self, name: str, cardinality: Cardinality, **more: Unpack[keywords.PredicatesDeclare]
    ) -> Steps[Predicate]:
        """Govern later writes. It needs an admin."""
        fields = dict(more, cardinality=cardinality)
        return self._write(endpoints.PREDICATES_DECLARE, fields, name)

    @call
    def list(self, **more: Unpack[keywords.PredicatesQuery]) -> Steps[list[Predicate]]:
        """List the built-in and the declared predicates."""
        return self._list(endpoints.PREDICATES_QUERY, more)


class Relationships(Namespace[M]):
    """Directed, typed edges between subjects."""

    @call
    def create(
        self,
        from_subject: str,
        to_subject: str,
        relationship_type: str,
        **more: Unpack[keywords.RelationshipsCreate],
    ) -> Steps[Relationship]:
        """Assert a relationship, which reads as "from, type, to"."""
        ends = {"from_subject": from_subject, "to_subject": to_subject}
        fields = dict(more, relationship_type=relationship_type, **ends)
        return self._write(endpoints.RELATIONSHIPS_CREATE, fields)

    @call
    def get(
        self, relationship_id: str, **more: Unpack[keywords.RelationshipsGet]
    ) -> Steps[Relationship]:
        """Read a relationship, in any status."""
        return self._read(endpoints.RELATIONSHIPS_GET, more, relationship_id)

    @call
    def query(
        self, subject: str, **more: Unpack[keywords.RelationshipsQuery]
    ) -> Steps[list[Relationship]]:
        """List the relationships that hold with this subject at either end."""
        return Relationships.list.steps(self, subject=name_of(subject, "subject"), **more)

    @call
    def end(
        self, relationship_id: str, **more: Unpack[keywords.RelationshipsEnd]
    ) -> Steps[Relationship]:
        """End a relationship and its inverse. They still answer for earlier times."""
        return self._write(endpoints.RELATIONSHIPS_END, more, relationship_id)

    @call
    def retract(
        self, relationship_id: str, **more: Unpack[keywords.RelationshipsRetract]
    ) -> Steps[Relationship]:
        """Stop believing a relationship and its inverse, for every time in the world."""
        return self._write(endpoints.RELATIONSHIPS_RETRACT, more, relationship_id)

    @call
    def list(
        self, *, subject: str | None = None, **more: Unpack[keywords.RelationshipsQuery]
    ) -> Steps[list[Relationship]]:
        """List the relationships that hold, newest first."""
        fields = dict(more, subject=subject)
        return self._list(endpoints.RELATIONSHIPS_QUERY, fields)


NAMESPACES = {
    "assertions": Assertions,
    "predicates": PredicateRules,
    "relationships": Relationships,
}
