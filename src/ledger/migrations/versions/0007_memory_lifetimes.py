"""When memories were last served, and when imported ones expire."""

from ledger.migrations.shapes import create_table

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    create_table("memory_uses", key="tenant_id int, memory int", columns="used_at int")
    create_table(
        "import_expiries",
        key="tenant_id int, generation int, record int",
        columns="expires_at int?",
    )
