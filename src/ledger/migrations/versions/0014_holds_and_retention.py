"""Legal holds and retention rules."""

from ledger.migrations.shapes import create_record_table

revision = "0014"
down_revision = "0013"


def upgrade() -> None:
    create_record_table(
        "holds",
        columns="subject text?, released int",
        indexes={"subject": "subject", "released": "released until record"},
    )
    create_record_table("retention_rules", columns="removed int")
