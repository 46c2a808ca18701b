"""What real exports have besides plain turns: markers, thinking, voice notes and nested ZIPs."""

import io
import json
import zipfile

import pytest

from ledger.importers import chatgpt, claude
from ledger.importers.chatgpt_markers import without_markers
from ledger.importers.chats import ChatExport
from ledger.importers.fields import Options
from ledger.wire.errors import ValidationError
from tests.importers.test_chats import KEPT, SAMPLES, sample, sqlite_only, zipped
from tests.support.chats import thread


def marked(text):
    return text.translate(str.maketrans("«»¦", "\ue200\ue201\ue202"))


@pytest.mark.parametrize(
    ("text", "shown", "widgets"),
    [
        ('Try «entity¦["city","Tartu","in Estonia"]», then.', "Try Tartu, then.", 0),
        ('A «product_entity¦["turn0product1","Kiln \\"K2\\""]».', 'A Kiln "K2".', 0),
        ("See «url¦the map¦https://a.example/m».", "See [the map](https://a.example/m).", 0),
        ("See «link_title¦the map¦turn0search1».", "See the map.", 0),
        ('So «genui¦{"math_block_widget":{"content":"x=2"}}»', "So x=2", 0),
        ('Look:\n«image_group¦{"query":["bees"]}»\nNice «i¦turn0image0».', "Look:\n\nNice.", 2),
        ("\ue203It rains.\ue204 «cite¦turn0news1»Often【4:0†source】", "It rains. Often", 0),
        ('Cut at «entity¦["city","Tar', "Cut at", 1),
        ("【Note】 \ue0b0 stays", "【Note】 \ue0b0 stays", 0),
    ],
)
def test_a_marker_leaves_only_the_words_that_it_showed(text, shown, widgets):
    assert without_markers(marked(text)) == (shown, widgets)


@pytest.mark.parametrize(
    ("message", "turns", "left_out"),
    [
        ({"text": "Yes. <antThinking>a\nb</antThinking> Go."}, ["Yes. Go."], {"reasoning": 1}),
        ({"text": "Yes. <antthinking>cut off"}, ["Yes."], {"reasoning": 1}),
        ({"text": "The `<antThinking>` tag"}, ["The `<antThinking>` tag"], {}),
        ({"sender": "human", "text": "<antThinking>?"}, ["<antThinking>?"], {}),
        ({"content": [{"type": "voice_note", "text": "Swim at six"}]}, ["Swim at six"], {}),
        ({"attachments": [{"file_name": "", "extracted_content": "x"}]}, [], {"pasted texts": 1}),
        ({"files": [{"file_name": "a.png"}]}, [], {"images, files and widgets": 1}),
        ({"content": [{"type": "hologram"}]}, [], {"parts of the type 'hologram'": 1}),
        ({"text": " "}, [], {"messages without text": 1}),
    ],
)
def test_a_message_of_claudes_is_stored_or_counted(message, turns, left_out):
    chat = claude.read({"chat_messages": [{"sender": "assistant", **message}]}, Options())
    assert ([turn.text for turn in chat.turns], +chat.left_out) == (turns, left_out)


def test_a_cycle_is_named_even_where_no_leaf_is():
    with pytest.raises(ValidationError, match="its own ancestor"):
        chatgpt.read({"mapping": {"a": {"parent": "b"}, "b": {"parent": "a"}}}, Options())


@sqlite_only
def test_the_report_counts_what_is_left_out_by_its_reason(api):
    summary = api.cli_json("import", SAMPLES / "chatgpt.json", "--dry-run")
    assert summary["left_out"] == 7
    assert summary["left_out_reasons"] == {
        "messages on other branches": 1,
        "hidden messages": 1,
        "images, files and widgets": 1,
        "tool calls and results": 2,
        "reasoning": 1,
        "conversations without turns": 1,
    }
    said = api.cli("import", SAMPLES / "claude.json").stdout
    assert "Left out: 4 (messages on other branches: 1; reasoning: 1; tool calls" in said


def inner(files):
    return zipped(io.BytesIO(), files).getvalue()


@sqlite_only
@pytest.mark.parametrize("unpacked", [False, True])
def test_the_privacy_portals_zip_of_zips_is_read(api, tmp_path, unpacked):
    whole, empty = ({"conversations.json": json.dumps([chat])} for chat in sample("chatgpt"))
    parts = {"0001": empty, "0002": {"photo.png": "x"}, "0003": whole}
    files = {f"Activity/Conversations_9-chatgpt-{n}.zip": inner(part) for n, part in parts.items()}
    path = zipped(tmp_path / "portal.zip", files | {"Activity/Files_9.zip": "not read"})
    if unpacked:
        with zipfile.ZipFile(path) as archive:
            archive.extractall(path := tmp_path / "portal")
    summary = api.cli_json("import", path)
    assert thread(api, "c1") == KEPT
    assert summary["left_out_reasons"]["conversations without turns"] == 1


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"Conversations.zip": inner({"conversations.json": " " * (2**25 + 1)})}, "over 100 times"),
        ({"Conversations.zip": "\0" * (2**25 + 1)}, "over 100 times"),
        ({"Conversations.zip": "PK\3\4"}, "Conversations.zip cannot be unpacked"),
        ({"Chats.zip": inner({})}, "such as Chats.zip"),
    ],
    ids=["grows twice", "grows once", "damaged", "another name"],
)
def test_an_inner_zip_is_held_to_the_same_limits(tmp_path, files, cause):
    with pytest.raises(ValidationError, match=cause):
        next(ChatExport(zipped(tmp_path / "a.zip", files), "utf-8").conversations())


@sqlite_only
@pytest.mark.parametrize("removal", ["/v1/erasures", "/v1/forget"])
def test_a_removed_turn_stays_out_when_its_text_is_read_differently(api, file, removal):
    export = (SAMPLES / "claude.json").read_text(encoding="utf-8")
    api.cli("import", file(export.replace(" It rains", "Hm. It rains")), "--user", "maya")
    api.post(removal, {"id": api.items("/v1/messages", thread="c1")[1]["id"]})
    api.cli("import", file(export.replace("I like", "I love")), "--user", "maya")
    assert thread(api, "c1") == [KEPT[0], "I love rain"]
