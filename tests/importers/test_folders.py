import json

import pytest
from click.testing import CliRunner

from ledger.cli.main import ledger


@pytest.fixture
def folder(tmp_path):
    return filled(
        tmp_path / "shop" / "docs",
        {"deploys.md": "# Deploys\nOn Tuesdays.", "people/Zoë.txt": "Zoë keeps the keys."},
    )


def filled(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder


def texts(api):
    return {memory["document"]["key"]: memory["content"] for memory in api.items("/v1/memories")}


def counts(summary):
    return summary["imported"], summary["skipped"], summary["deleted"]


def test_a_second_run_follows_edits_and_deletions(api, folder):
    ines = api.with_key(user_id="ines")
    assert counts(api.cli_json("import", folder, "--public")) == (2, 0, 0)
    assert counts(api.cli_json("import", folder, "--public")) == (0, 2, 0)
    filled(folder, {"deploys.md": "# Deploys\nOn Fridays.", "new.md": "Wax melts."})
    (folder / "people/Zoë.txt").unlink()

    assert api.cli_json("import", folder, "--public", "--dry-run")["deleted"] == 1
    assert counts(api.cli_json("import", folder, "--public")) == (2, 0, 1)
    assert texts(ines) == {"docs/deploys.md": "Deploys\n\nOn Fridays.", "docs/new.md": "Wax melts."}


def test_each_count_of_the_report_has_a_line(api, folder):
    filled(folder, {"logo.png": b"PNG"})
    assert api.cli("import", folder, "--public").stdout.splitlines()[-2:] == [
        "Documents for everyone. New or changed: 2. Unchanged: 0. Deleted: 0.",
        "Left out (not Markdown or text): 1.",
    ]


def test_on_a_server_a_folder_is_the_keys_users_unless_it_is_public(api, folder, tmp_path):
    def run(client, *options):
        env = {"LEDGER_URL": api.url, "LEDGER_API_KEY": client.key, "LEDGER_HOME": str(tmp_path)}
        return CliRunner().invoke(ledger, ["import", str(folder), "--json", *options], env=env)

    ines, odo = api.with_key(user_id="ines"), api.with_key(user_id="odo")
    assert "bound to ines" in run(ines, "--public").output
    assert "--public" in run(api.with_key()).output
    assert counts(json.loads(run(ines).stdout)) == (2, 0, 0)
    assert len(texts(ines)) == 2 and texts(odo) == {}
    assert run(api.with_key(), "--public").exit_code == 0 and len(texts(odo)) == 2


def test_another_folder_of_the_same_name_replaces_nothing_unasked(api, folder, tmp_path):
    other = filled(tmp_path / "blog" / "docs", {"style.md": "Be brief."})
    api.cli("import", folder, "--public")
    assert "--name docs" in api.cli("import", other, "--public", exits=1).output
    api.cli("import", other, "--public", "--name", "docs/blog")
    api.cli("import", folder, "--public")
    assert sorted(texts(api)) == ["docs/blog/style.md", "docs/deploys.md", "docs/people/Zoë.txt"]


def test_an_unpacked_export_of_chats_is_not_taken_for_documents(api, folder):
    filled(folder, {"User Online Activity/Conversations_1.zip": "damaged"})
    assert "cannot be unpacked" in api.cli("import", folder, "--user", "ines", exits=1).output
    assert api.cli_json("import", folder, "--public", "--format", "documents")["imported"] == 2


def test_what_is_left_out_is_counted_and_a_bad_file_keeps_its_document(api, folder, tmp_path):
    filled(folder, {".git/x.md": "x", "logo.png": "x", "empty.md": "\n"})
    (folder / "link.md").symlink_to(filled(tmp_path, {"diary.md": "Private."}) / "diary.md")
    assert api.cli_json("import", folder, "--public")["left_out"] == dict.fromkeys(
        ["hidden, or node_modules", "a link", "not Markdown or text", "empty"], 1
    )
    before = texts(api)
    filled(folder, {"deploys.md": "Café".encode("cp1252"), "new.md": "Wax melts."})
    assert (
        "docs/deploys.md: it is not utf-8" in api.cli("import", folder, "--public", exits=1).output
    )
    assert texts(api) == before
    api.cli("import", folder, "--public", "--skip-invalid")
    assert texts(api) == before | {"docs/new.md": "Wax melts."}
