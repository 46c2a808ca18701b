"""The Merkle tree and checkpoints."""

from ledger.migrations.shapes import create_table

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    create_table(
        "tree_tiles",
        key="tenant_id int, generation int, level int, tile int",
        columns="hashes bytes",
    )
    create_table(
        "origins", key="tenant_id int", columns="origin text, verifier_key text, checkpoint text?"
    )
