"""Beliefs and relationships from the knowledge graph of the MCP memory server."""

from collections.abc import Iterator

from msgspec import Struct, field

from ledger.domain.core.inputs import Limits, check, from_values
from ledger.domain.core.values import canonical
from ledger.importers import beliefs
from ledger.importers.fields import Options, items_of
from ledger.importers.files import File, FileRow
from ledger.service.beliefs import relationships
from ledger.service.importing.imports import BadRow, ImportItem
from ledger.wire.common import Name
from ledger.wire.errors import ValidationError
from ledger.wire.relationships import NewRelationship


class _Entity(Struct, rename="camel"):
    name: Name
    entity_type: str
    observations: list[str]


class _Relation(Struct, rename="camel"):
    from_: Name = field(name="from")
    to: Name
    relation_type: Name


def read(file: File, options: Options) -> Iterator[ImportItem | BadRow]:
    """The file has no dates, so everything in it has an unknown start."""
    unread: set[str] = set()

    def convert(row: FileRow) -> Iterator[ImportItem]:
        # What its `read_graph` tool returns may have no `type`.
        kind = row.fields.get("type", "relation" if "relationType" in row.fields else "entity")
        if kind == "entity":
            yield from _entity(row, options, file.limits)
        elif kind == "relation":
            yield _relation(row, options, file.limits)
        else:
            raise ValidationError("must be entity or relation", field="type")
        shape = _Entity if kind == "entity" else _Relation
        unread.update(row.fields.keys() - {"type", *shape.__struct_encode_fields__})

    yield from items_of(file, file.json_rows(), convert)
    if unread:
        file.warnings.append(f"Unknown keys were left out: {', '.join(sorted(unread))[:200]}.")


def _entity(row: FileRow, options: Options, limits: Limits) -> Iterator[ImportItem]:
    entity = from_values(_Entity, row.fields)
    observed = [("observation", text) for text in dict.fromkeys(entity.observations)]
    for predicate, value in [("entity_type", entity.entity_type), *observed]:
        if value.strip():
            claim = {"subject": entity.name, "predicate": predicate, "value": value}
            yield beliefs.item(row.line, claim | {"valid_from": None}, options, limits)


def _relation(row: FileRow, options: Options, limits: Limits) -> ImportItem:
    relation = from_values(_Relation, row.fields)
    edge = NewRelationship(
        from_subject=relation.from_,
        to_subject=relation.to,
        relationship_type=relation.relation_type,
        valid_from=None,
        user_id=options.user_id,
        agent_id=options.agent_id,
    )
    check(edge, limits)
    names = [edge.from_subject, edge.relationship_type, edge.to_subject]
    identity = canonical(["relationship", *names, edge.user_id, edge.agent_id])
    return ImportItem(row.line, "relationships", identity, relationships.create, edge)
