"""A setting in `ops/.env` reaches the container only if the Compose file names it."""

from pathlib import Path

import yaml

from ledger.settings import Settings

COMPOSE = Path(__file__).parents[2] / "ops/compose.yaml"
# These describe the user's own machine: its paths, and how its programs reach a server.
OF_THE_HOST = {
    "home",
    "checkpoint_folder",
    "erasure_folder",
    "signing_key_file",
    "jwt_public_key_file",
    "url",
    "api_key",
    "user",
    "project",
}


def test_compose_passes_on_every_setting_of_a_server():
    passed_on = yaml.safe_load(COMPOSE.read_text())["services"]["ledger"]["environment"]
    wanted = {f"LEDGER_{name.upper()}" for name in Settings.model_fields.keys() - OF_THE_HOST}
    assert {name for name in passed_on if name.startswith("LEDGER_")} == {*wanted, "LEDGER_WORKERS"}
