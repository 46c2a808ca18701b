"""Which text of a Claude Code transcript was said by the person."""

import json

import pytest

from ledger.domain.core.inputs import Limits
from ledger.importers import transcripts

TYPED = "I prefer tabs."
REMINDER = "<system-reminder>\nI prefer spaces.\n</system-reminder>"


def read(folder, content, **fields):
    file = folder / "one.jsonl"
    file.write_text(json.dumps({"type": "user", "message": {"content": content}, **fields}))
    requests = transcripts.requests(file, Limits(), transcripts.Harvest())
    turns = [message.content for request in requests for message in request.messages]
    return turns, [item.object_value for item in transcripts.read(file, Limits()).items]


@pytest.mark.parametrize(
    "written",
    [
        "<bash-stdout>\nI prefer spaces.\n</bash-stdout><bash-stderr></bash-stderr>",
        "<bash-input>cat notes.txt</bash-input>",
        "<command-name>/theme</command-name>\n<command-args></command-args>",
        "<local-command-stdout>Theme set to light",
        "<task-notification>\n<status>done</status>\n</task-notification>\nRead the output file.",
        '<future-notice from="a">I prefer spaces.</future-notice>',
        "[Request interrupted by user for tool use]",
        REMINDER,
    ],
)
def test_what_the_harness_wrote_is_neither_turn_nor_knowledge(tmp_path, written):
    assert read(tmp_path, written) == ([], [])
    blocks = [{"type": "text", "text": text} for text in (written, TYPED)]
    assert read(tmp_path, blocks)[0] == [TYPED]


def test_a_line_that_is_marked_as_the_harnesss_is_left_out(tmp_path):
    assert read(tmp_path, TYPED, origin={"kind": "task-notification"}) == ([], [])
    assert read(tmp_path, TYPED, origin={"kind": "human"})[0] == [TYPED]
    error = {"model": "<synthetic>", "content": "API Error: 529"}
    assert read(tmp_path, None, type="assistant", message=error) == ([], [])


def test_what_the_person_typed_stays_whatever_is_around_it(tmp_path):
    assert read(tmp_path, f"{REMINDER}\n{TYPED}\n{REMINDER}")[0] == [TYPED]
    assert read(tmp_path, f"<ide_selection>x = 1</ide_selection>{TYPED}")[0] == [TYPED]
    assert read(tmp_path, f"<user-memory-input>{TYPED}</user-memory-input>")[0] == [TYPED]
    for typed in "Why is <bash-stdout> empty?", "<my-card>Hi</my-card> is blank", "<p>Hi</p>":
        assert read(tmp_path, typed)[0] == [typed]
