"""People, agents and intake."""

from ledger.migrations.shapes import create_record_table

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    create_record_table(
        "profiles",
        columns="email text?, orcid text?",
        indexes={"email": "email until", "orcid": "orcid until"},
    )
    create_record_table(
        "relationships",
        columns="from_subject text, to_subject text, relationship_type text, "
        "valid_from int, valid_to int",
        indexes={"from": "from_subject until to_subject", "to": "to_subject until"},
    )
    create_record_table("agents", columns="id text, deleted int", indexes={"id": "id until"})
    create_record_table(
        "reminders",
        columns="about_subject text?, due_at int, dismissed int",
        indexes={"user": "user_id until dismissed due_at"},
    )
    create_record_table(
        "intake_items",
        columns="subject text, correlation_id text, status text, reason text, pending int?, "
        "resolved int, open_against text?",
        indexes={
            "user": "user_id pending record",
            "subject": "subject record",
            "correlation": "correlation_id record",
            "pending": "pending until agent_id",
            "against": "open_against until",
        },
        links=True,
    )
