"""Direct edits to both databases, restores, and signing keys."""

import shutil
from hashlib import sha256

import pytest

from ledger.service.audit import checkpoints
from ledger.store.db import citus
from ops.installation import wait_until
from tests.support import exports
from tests.support.api import Api
from tests.support.site import Site

TENANT = "tenant_id = {tenant}"
FORGED = b'{"id":"x","owner":{}}'
BYTES = {"salt": bytes(16), "body": FORGED, "hash": sha256(bytes(16) + FORGED).digest()}
TRIGGERS = ("events_no_delete", "events_no_update")
UNGUARD = {
    "sqlite": [f"DROP TRIGGER {name}" for name in TRIGGERS],
    "postgres": [f"DROP TRIGGER {name} ON events" for name in TRIGGERS],
    "citus": [
        "ALTER TABLE events DROP CONSTRAINT events_append_only",
        "GRANT UPDATE, DELETE ON events TO CURRENT_USER",
    ],
}


@pytest.fixture(scope="module")
def own_site(new_database):
    """Its log has no guards, as when the database's owner has dropped them."""
    with new_database() as place, Site(*place) as site:
        with site.ledger.database.write() as connection:
            on_citus = place[1] and connection.execute(citus.IS_INSTALLED)[0][0]
            for statement in UNGUARD["citus" if on_citus else "postgres" if place[1] else "sqlite"]:
                connection.execute(statement)
        yield site


@pytest.fixture
def log(own_site):
    """Position 3 retracts position 2."""
    api = own_site.tenant()
    api.believe("a", "p", 0)
    api.post(f"/v1/assertions/{api.believe('a', 'p', 1)['id']}/retract")
    items = [{"subject": "b", "predicate": "p", "value": n} for n in range(37)]
    api.post("/v1/assertions/batch", {"items": items})
    api.signed = api.get("/v1/checkpoint")
    return api


def edit(api, *statements):
    literal = "'\\x{}'::bytea" if api.ledger.settings.database_url else "x'{}'"
    for statement in statements:
        for name, value in BYTES.items():
            statement = statement.replace(f":{name}", literal.format(value.hex()))
        api.sql(statement)


def update(change, position):
    return f"UPDATE events SET {change} WHERE {TENANT} AND position = {position}"


def cut_after(position):
    return [
        f"DELETE FROM events WHERE {TENANT} AND position > {position}",
        f"UPDATE tenants SET position = {position} WHERE {TENANT}",
    ]


REWRITE = update("salt = :salt, body = :body, body_hash = :hash", 5)
FORGET_TREE = [f"DELETE FROM {table} WHERE {TENANT}" for table in ("tree_tiles", "builds")]
FORGET_CHECKPOINT = f"DELETE FROM origins WHERE {TENANT}"


@pytest.mark.parametrize(
    ("statements", "position"),
    [
        ([update("body = :body", 5)], 5),
        ([REWRITE], 5),
        ([update("recorded_at = recorded_at + 1", 39)], 39),
        ([update("type = 'belief.amended'", 3)], 3),
        ([update("salt = NULL, body = NULL", 3)], 3),
        ([update("salt = NULL, body = NULL", 7)], 7),
        ([f"DELETE FROM events WHERE {TENANT} AND position = 6"], 6),
        ([f"DELETE FROM events WHERE {TENANT} AND position = 40"], 40),
        ([update(f"position = {to}", at) for at, to in [(8, 99), (9, 8), (99, 9)]], 8),
        (
            [
                "INSERT INTO events SELECT tenant_id, 41, 41, type, version, recorded_at, "
                f"body_hash, salt, body FROM events WHERE {TENANT} AND position = 40"
            ],
            41,
        ),
        (cut_after(35), 36),
        ([*cut_after(35), *FORGET_TREE], 36),
    ],
)
def test_a_direct_edit_is_found_at_its_position(log, statements, position):
    assert log.cli_json("verify", "--key", log.signed["verifier_key"])["events"] == 40
    edit(log, *statements)
    assert log.cli_json("verify", exits=1)["position"] == position


def test_a_rewritten_history_is_not_signed_even_if_the_database_forgets_its_checkpoint(log):
    edit(log, REWRITE, *FORGET_TREE, FORGET_CHECKPOINT)

    assert "does not extend" in log.get("/v1/checkpoint", 409)["detail"]
    assert "does not extend" in log.cli("export", exits=1).stderr
    assert "not those that were signed" in log.cli("verify", exits=1).stdout


def test_a_history_signed_again_by_the_operator_fails_against_an_older_checkpoint(log, tmp_path):
    (older := tmp_path / "older").write_bytes(log.signed["checkpoint"].encode())
    edit(log, update("recorded_at = recorded_at + 1", 40), *FORGET_TREE, FORGET_CHECKPOINT)
    shutil.rmtree(log.ledger.settings.home / "checkpoints" / log.name)
    log.cli("rebuild")

    log.cli("verify", "--key", log.signed["verifier_key"])
    assert "positions 1 and 40" in log.cli("verify", "--checkpoint", older, exits=1).stdout


def test_a_signed_event_that_gives_no_read_model_fails_verify(log):
    edit(log, REWRITE, *FORGET_TREE, FORGET_CHECKPOINT)
    shutil.rmtree(log.ledger.settings.home / "checkpoints" / log.name)
    assert "event 5 cannot be read" in log.cli_json("verify", exits=1)["cause"]


def test_after_lost_events_signing_goes_on_only_under_a_new_origin(log):
    edit(log, *cut_after(35), *FORGET_TREE, FORGET_CHECKPOINT)
    log.cli("rebuild")
    assert "35 events, and 40 were signed" in log.get("/v1/checkpoint", 409)["detail"]

    new = log.cli_json("checkpoint", "--new-origin")

    origin, size, _root = exports.opened(new["checkpoint"], new["verifier_key"])
    assert origin.endswith(f"/{log.name}") and not log.signed["checkpoint"].startswith(origin)
    assert log.cli_json("verify", "--key", new["verifier_key"])["events"] == size
    log.cli("verify", "--key", log.signed["verifier_key"], exits=1)


def test_a_rotation_hands_every_log_over_and_deletes_the_old_key(new_database, monkeypatch):
    with new_database() as place, Site(*place) as site:
        tenants, key_file = [site.tenant("a"), site.tenant("b")], place[0] / "signing.key"
        first = [one.get("/v1/checkpoint")["verifier_key"] for one in tenants]
        old_secret = key_file.read_text()
        with monkeypatch.context() as patch:
            patch.setattr(checkpoints, "_tenant_names", lambda _ledger: ["a"])
            patch.setattr(checkpoints.Keyring, "drop_older", lambda _keyring: None)
            checkpoints.rotate(site.ledger, lost=False)  # As if it was interrupted before b.
        assert tenants[1].get("/v1/checkpoint")["verifier_key"] == first[1]

        new = tenants[1].cli("signing-key", "rotate").stdout.strip()

        assert new == tenants[1].get("/v1/checkpoint")["verifier_key"] != first[1]
        assert old_secret not in key_file.read_text() and key_file.stat().st_mode & 0o077 == 0
        for one, key in zip(tenants, first, strict=True):
            assert one.cli_json("verify", "--key", key)["warnings"] == []

        key_file.unlink()
        assert "rotate --lost" in tenants[1].get("/v1/checkpoint", 409)["detail"]
        assert "No new checkpoint" in tenants[1].cli("verify", "--key", new).stdout
        tenants[1].cli("signing-key", "rotate", exits=1)
        newest = tenants[1].cli("signing-key", "rotate", "--lost").stdout.strip()
        assert "unsigned" in tenants[1].cli("verify", "--key", new, exits=1).stdout
        assert "unsigned" in tenants[1].cli("verify", "--key", newest).stdout


def test_a_server_puts_checkpoints_in_their_folder_on_a_schedule(installation, tmp_path):
    installation.env |= {
        "LEDGER_CHECKPOINT_FOLDER": str(tmp_path),
        "LEDGER_CHECKPOINT_INTERVAL_SECONDS": "0.2",
        "LEDGER_INSTALLATION": "ledger.example.org",
    }
    key = installation.key()
    with installation.serving() as server:
        api = Api(server.url, key)
        for size in (1, 2):
            api.believe("a", "p", size)
            [path] = wait_until(lambda n=size: list(tmp_path.rglob(f"0*{n}.note")), "a checkpoint")
        assert path.read_bytes().decode() == api.get("/v1/checkpoint")["checkpoint"]
        assert path.read_bytes().startswith(b"ledger.example.org/default\n2\n")


def test_another_logs_checkpoint_is_not_taken_for_a_rewritten_history(own_site, log, tmp_path):
    other = own_site.tenant()
    other.believe("a", "p", 0)
    (note := tmp_path / "note").write_bytes(other.get("/v1/checkpoint")["checkpoint"].encode())
    log.cli("export", "--output", str(export := tmp_path / "log.jsonl"))
    for file in ([], [str(export)]):
        done = log.cli("verify", *file, "--checkpoint", note, exits=1)
        assert "the older checkpoint is of another" in done.stdout
