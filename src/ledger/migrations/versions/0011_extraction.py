"""The extractor's runs, and where each user turn stands with it."""

from ledger.migrations.shapes import create_index, create_record_table, create_table

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    create_record_table(
        "extractions", columns="extractor text", indexes={"extractor": "extractor record"}
    )
    table = "turn_extractions"
    create_table(
        table,
        key="tenant_id int, generation int, turn int",
        columns="conversation text, run int?, due_at int?, tries int, error text?",
    )
    for name, columns, condition in (
        ("unseen", "conversation turn", "turn <> -1"),
        ("waiting", "conversation turn", "due_at IS NOT NULL"),
        ("failed", "turn", "error IS NOT NULL"),
    ):
        where = f"run IS NULL AND {condition}"
        create_index(f"{table}_{name}", table, f"tenant_id generation {columns}", where)
