"""Beliefs, predicates, signals, calibration and imports."""

from ledger.migrations.shapes import create_record_table, create_table

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    create_record_table(
        "beliefs",
        columns="subject text, predicate text, project text?, slot_key int, value_key int, "
        "valid_from int, valid_to int, hides_slot int?, pinned int, ko_traits int?",
        indexes={
            "subject": "subject until slot_key valid_to value_key",
            "knowledge": "ko_traits until user_id",
            "project": "project record",
            "hiding": "hides_slot subject until",
        },
        links=True,
    )
    create_record_table("predicates", columns="name text", indexes={"name": "name until"})
    create_record_table(
        "signals",
        columns="type text, about_subject text?, occurred_at int, signed_millionths int, "
        "intensity float, half_life_hours float, resolved int",
        indexes={"user": "user_id occurred_at"},
    )
    create_record_table(
        "decisions",
        columns="id text, question text, policy text, subject text?, decided_at int, "
        "confidence_millionths int, correct int?, correct_for_user int?",
        indexes={"id": "id until", "subject": "subject decided_at", "time": "decided_at record"},
        links=True,
    )
    create_record_table(
        "outcomes",
        columns="id text, decision_id text, question text?, policy text?, subject text?, "
        "observed_at int",
        indexes={"id": "id until", "decision": "decision_id until", "time": "observed_at record"},
        links=True,
    )
    create_table(
        "calibration_cells",
        key="tenant_id int, generation int, audience text, question text, policy text, "
        "agent_id text, cell int",
        columns="decisions int, resolved int, correct int, confidence_millionths int, "
        "brier_billionths int, log_loss_billionths int",
    )
    create_table("imports", key="tenant_id int, generation int, import_key text, record int")
