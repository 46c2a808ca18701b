"""Moving in from ChatGPT and Claude. The two samples hold the same conversation."""

import json
import zipfile
from contextlib import suppress
from itertools import product
from pathlib import Path

import pytest

from ledger.importers.chats import ChatExport
from ledger.wire.errors import ValidationError
from tests.support.chats import thread

SAMPLES = Path(__file__).with_name("samples")
KEPT = ["We moved to São Paulo", "It rains a lot there.", "I like rain"]
sqlite_only = pytest.mark.parametrize("new_database", ["sqlite"], indirect=True)
each_system = pytest.mark.parametrize("system", ["chatgpt", "claude"])


def sample(system):
    return json.loads((SAMPLES / f"{system}.json").read_bytes())


def grown(system, text="It is snowing"):
    chats = sample(system)
    if system == "chatgpt":
        message = {"author": {"role": "user"}, "content": {"parts": [text]}}
        chats[0]["mapping"]["u3"] = {"parent": "u2", "message": message}
        chats[0]["current_node"] = "u3"
    else:
        message = {"uuid": "u3", "sender": "human", "text": text, "created_at": "2025-04-01"}
        chats[0]["chat_messages"].append({**message, "parent_message_uuid": "u2"})
    return chats


def zipped(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return path


@each_system
def test_the_kept_branch_becomes_a_thread_with_its_dates(api, system):
    summary = api.cli_json("import", SAMPLES / f"{system}.json", "--user", "maya")
    assert (summary["format"], summary["kinds"], summary["warnings"]) == (system, {"turns": 3}, [])
    turns = api.items("/v1/messages", thread="c1", user_id="maya")
    assert [(one["role"], one["content"], one["occurred_at"]) for one in turns] == [
        ("user", KEPT[0], "2025-03-04T09:30:01.250000Z"),
        ("assistant", KEPT[1], "2025-03-04T09:30:01.250000Z"),
        ("user", KEPT[2], "2025-03-05T09:30:00.000000Z"),
    ]
    assert turns[0]["metadata"] == {system: {"title": "Moving"}}


@sqlite_only
@pytest.mark.parametrize(
    ("written", "offset"), [("09:30:00-08:00", -480), ("09:30:00", 60), ("09:30:00+00:00", None)]
)
def test_a_turn_keeps_the_offset_of_its_place(api, file, written, offset):
    export = json.dumps(sample("claude")).replace("05T09:30:00Z", f"05T{written}")
    api.cli("import", file(export), "--user", "maya", "--timezone", "Europe/Rome")
    turns = api.items("/v1/messages", thread="c1", user_id="maya")
    assert [turn["utc_offset_minutes"] for turn in turns] == [None, None, offset]


@each_system
def test_a_later_export_adds_only_its_new_turns_even_after_an_erasure(api, file, system):
    def counts(chats, *options):
        summary = api.cli_json("import", file(json.dumps(chats)), "--user", "maya", *options)
        return summary["imported"], summary["skipped"]

    assert counts(sample(system), "--dry-run") == counts(sample(system)) == (3, 0)
    assert counts(sample(system) * 2) == (0, 6)
    api.post("/v1/erasures", {"id": api.items("/v1/messages", thread="c1")[0]["id"]})
    assert counts(grown(system)) == (1, 3)
    assert thread(api, "c1") == [KEPT[2], "It is snowing"]  # The reply goes with its question.


@sqlite_only
@each_system
@pytest.mark.parametrize("form", ["zip", "zipped again", "numbered", "folder", "one", "lines"])
def test_an_export_is_read_as_it_comes_or_was_saved(api, tmp_path, file, system, form):
    first, empty = (json.dumps(one) for one in sample(system))
    whole = f"\ufeff[{first},\r\n{empty}]"
    archives = {
        "zip": {"chat.html": "<p>", "users.json": "[]", "conversations.json": whole},
        "zipped again": {"x/conversations.json": whole, "__MACOSX/x/._conversations.json": "\0"},
        "numbered": {
            "conversations-000.json": f"[{empty}]",
            "conversations-001.json": f"[{first}]",
        },
    }
    if form in archives:
        path = zipped(tmp_path / "export.zip", archives[form])
    elif form == "folder":
        path = file(whole, "conversations.json").parent
    else:
        path = file(first if form == "one" else f"{first}\n{empty}\n")
    assert "--user" in api.cli_json("import", path)["warnings"][0]
    assert thread(api, "c1") == KEPT


@sqlite_only
def test_without_a_leaf_the_latest_branch_counts_and_without_parents_every_message(api, file):
    chatgpt, claude = sample("chatgpt")[0], sample("claude")[0]
    del chatgpt["current_node"]
    for message in claude["chat_messages"]:
        del message["parent_message_uuid"]
    for user, chat in (("a", chatgpt), ("b", claude)):
        api.cli("import", file(json.dumps([chat])), "--user", user)
    assert thread(api, "c1", user_id="a") == [KEPT[0], "An answer that was not kept"]
    assert len(thread(api, "c1", user_id="b")) == 4


@sqlite_only
@each_system
def test_text_that_is_long_or_cannot_be_stored_costs_no_conversation(api, file, system):
    api.cli("import", file(json.dumps(grown(system, "cut \ud83d\0" + "x" * 70_000))))
    assert "".join(thread(api, "c1")[3:]) == "cut \ufffd\ufffd" + "x" * 70_000


@sqlite_only
def test_a_bad_conversation_is_named_and_stops_the_import_unless_skipped(api, file):
    loop = {"title": "", "current_node": "a", "mapping": {"a": {"parent": "a"}}}
    path = file(json.dumps([*sample("chatgpt"), loop, 7]))
    said = api.cli("import", path, exits=1).output
    assert "conversation 3: the message 'a' is its own" in said and "conversation 4" in said
    assert thread(api, "c1") == []
    api.cli("import", path, "--skip-invalid")
    assert thread(api, "c1") == KEPT


@sqlite_only
def test_what_is_no_whole_export_is_refused_with_its_cause(api, tmp_path, file):
    text = json.dumps(sample("claude"))
    whole = zipped(tmp_path / "a.zip", {"conversations.json": text})
    (tmp_path / "cut.zip").write_bytes(whole.read_bytes()[:-40])
    (tmp_path / "empty").mkdir()
    two = {"a/conversations.json": text, "b/conversations.json": text}
    for path, cause in (
        (tmp_path / "cut.zip", "cannot be unpacked"),
        (tmp_path / "empty", "has no conversations.json"),
        (zipped(tmp_path / "b.zip", two), "several exports"),
        (zipped(tmp_path / "c.zip", {"conversations.json": "[]"}), "has no conversations"),
        (zipped(tmp_path / "d.zip", {"conversations.json": "[{}]"}), "neither"),
        (file(text.replace('"human"', '"Human"'), "sender.json"), "chat_messages[0].sender"),
        (file(text[:-1]), "not valid JSON"),
    ):
        assert cause in api.cli("import", path, exits=1).output
    assert thread(api, "c1") == []


def test_a_zip_with_any_byte_damaged_is_read_whole_or_refused(tmp_path):
    path = zipped(tmp_path / "a.zip", {"é/conversations.json": '[{"id": "c1"}]'})
    whole = path.read_bytes()
    for place, byte in product(range(4, len(whole)), (0, 12, 14, 255)):
        path.write_bytes(whole[:place] + bytes([byte]) + whole[place + 1 :])
        with suppress(ValidationError):
            assert list(ChatExport(path, "utf-8").conversations()) == [{"id": "c1"}]


def test_an_export_past_a_limit_in_all_is_refused_before_it_is_read(tmp_path, monkeypatch):
    files = {f"conversations-{number}.json": "[{}]" + " " * 2**23 for number in range(5)}
    export = ChatExport(zipped(tmp_path / "a.zip", files), "utf-8")
    with pytest.raises(ValidationError, match="over 100 times its size"):
        next(export.conversations())
    monkeypatch.setattr("ledger.importers.chats.MAX_EXPORT_BYTES", 2**25)
    with pytest.raises(ValidationError, match="over 32 MiB of conversations"):
        next(export.conversations())


@sqlite_only
def test_a_belief_about_a_mapping_is_still_a_belief(api, file):
    row = {"value": {"mapping": {}, "title": "t"}, "subject": "s", "predicate": "p"}
    path = file(json.dumps(row) + "\nnot JSON\n")
    assert api.cli_json("import", path, "--skip-invalid")["format"] == "beliefs"
