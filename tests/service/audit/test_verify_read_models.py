"""On a database, verify covers what is served as well as the log."""

import pytest

from ledger.store.log import tenants

OWN = "tenant_id = {tenant}"
COLUMNS = "tenant_id, generation, {}, until, user_id, agent_id, subject, released, state"


@pytest.fixture
def edited(site):
    api = site.tenant()
    for value in "gold", "free":
        api.believe("user:ines", "plan", value)
    api.post("/v1/holds", {"user_id": "ines", "reference": "case"})
    decision = {"id": "d", "question": "q", "choice": 1, "confidence": 0.5}
    api.post("/v1/decisions", {"decisions": [decision]})
    api.cli("verify")
    return api


def forge(api):
    first = f"SELECT state FROM beliefs WHERE {OWN} AND record = 1 AND since = 1"
    api.sql(f"UPDATE beliefs SET state = ({first}) WHERE {OWN} AND record > 1")
    assert set(api.values("user:ines")) == {"gold"}


def test_a_forged_belief_fails_verify_until_a_rebuild(edited):
    forge(edited)
    failure = edited.cli_json("verify", exits=1)
    assert failure["position"] > 1 and "ledger rebuild beliefs" in failure["cause"]
    edited.cli("rebuild", "beliefs")
    edited.cli("verify")
    assert "free" in edited.values("user:ines")


@pytest.mark.parametrize(
    "statement",
    [
        f"DELETE FROM holds WHERE {OWN}",
        f"UPDATE decisions SET user_id = 'odo' WHERE {OWN}",
        f"UPDATE calibration_cells SET correct = 9 WHERE {OWN}",
        # The index by record leaves such a row out, and the others serve it.
        f"INSERT INTO holds ({COLUMNS.format('record, since')}) "
        f"SELECT {COLUMNS.format('99, -1')} FROM holds WHERE {OWN}",
    ],
)
def test_a_row_that_is_removed_changed_or_added_fails_verify(edited, statement):
    edited.sql(statement)
    assert "read model" in edited.cli("verify", exits=1).stdout


def test_a_read_model_of_an_earlier_release_is_rebuilt_and_not_passed_over(edited):
    forge(edited)
    with edited.ledger.database.write() as connection:
        [head] = tenants.lock(connection, [edited.tenant_id])
        tenants.point(connection, head, {"beliefs": head.live("beliefs")._replace(version=0)})
    assert "beliefs" in edited.cli_json("verify")["warnings"][-1]
    assert "free" in edited.values("user:ines")
