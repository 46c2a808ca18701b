"""Memories and the search indexes."""

from ledger.migrations.shapes import create_record_table, create_table

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    create_record_table(
        "memories",
        columns="thread text?, project text?, active int, pinned int",
        indexes={"thread": "thread record", "project": "project record"},
        links=True,
    )
    create_record_table("links", links=True)
    create_record_table("recalls")
    of_memory = "tenant_id int, generation int, memory int"
    create_table("memory_accesses", key=f"{of_memory}, recall int", columns="accessed_at int")
    create_table("memory_strengths", key=of_memory, columns="accesses int, gain_millionths int")
    create_table("memory_associations", key=f"{of_memory}, other int", columns="millionths int")
