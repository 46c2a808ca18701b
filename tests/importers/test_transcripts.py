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
    transcript = transcripts.read(file, "one")
    requests = transcripts.requests(transcript, Limits())
    turns = [message.content for request in requests for message in request.messages]
    return turns, [found.seed.object_value for found in transcripts.seeds(transcript, Limits())]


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


def session(folder, *said):
    lines = [{"type": role, "message": {"content": content}} for role, content in said]
    (folder / "one.jsonl").write_text("\n".join(map(json.dumps, lines)))
    return transcripts.read(folder / "one.jsonl", "one")


def test_what_is_said_between_a_pause_and_a_resume_is_withheld(tmp_path):
    pause, resume = (
        ("assistant", [{"type": "tool_use", "name": f"mcp__ledger__ko_{verb}"}])
        for verb in ("pause", "resume")
    )
    turns = session(tmp_path, ("user", "a"), pause, ("user", "b"), resume, ("user", "c")).turns
    assert [turn.text for turn in turns if not turn.withheld] == ["a", "c"]


@pytest.mark.parametrize(
    ("earlier", "later", "is_reversed"),
    [
        ("use MySQL for the orders database", "use PostgreSQL for the orders database", True),
        ("use Redis for our queue", "go with SQS for the queue instead", True),
        ("use Redis for the queue", "use Redis for the cache", False),
        ("use Redis for now", "use Vue for now", False),
        ("use Redis for the moment", "use Vue for the moment", False),
        ("write tests for the API", "write docs for the API", False),
    ],
)
def test_of_two_choices_for_one_thing_only_the_later_is_seeded(
    tmp_path, earlier, later, is_reversed
):
    said = [f"We decided to {decision}." for decision in (earlier, later)]
    found = transcripts.seeds(session(tmp_path, *(("user", text) for text in said)), Limits())
    assert [seed.object_value for seed in transcripts.latest(found)] == said[is_reversed:]
