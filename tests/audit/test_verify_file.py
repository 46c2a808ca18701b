"""Whatever is done to an export, verify fails and says where."""

import codecs
import io
import json
import subprocess
import sys

import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from ledger.audit.lines import VerificationError
from ledger.audit.verify import verify
from ledger.cli.main import ledger
from tests.support.exports import Author, blanked, followed_by, parsed, with_body, written
from tests.support.site import Site

SEEDED = settings(derandomize=True, max_examples=300, deadline=None, database=None)
EVENTS = 13
positions = st.integers(1, EVENTS)


@pytest.fixture(scope="module")
def story(tmp_path_factory):
    """An export with a retraction, an erasure and a key change, and an early checkpoint."""
    with Site(tmp_path_factory.mktemp("story"), None) as site:
        api = site.tenant()
        for user in ("ines", "odo"):
            for city in ("Ghent", "Tartu\u2028"):
                api.believe(f"user:{user}", "location", city)
        early = api.get("/v1/checkpoint")
        api.post(f"/v1/assertions/{api.believe('shop', 'fee', 40)['id']}/retract")
        api.post("/v1/erasures", {"user_id": "ines"})
        api.cli("signing-key", "rotate")
        for value in range(3):
            api.believe("shop", "stock", value)
        lines = parsed(api.cli("export").stdout_bytes)
    assert len(lines) == EVENTS + 2
    return lines, early


@pytest.fixture
def run(tmp_path):
    def run(data, key=None, note=None, exits=0):
        (tmp_path / "log").write_bytes(data if isinstance(data, bytes) else written(data))
        (tmp_path / "note").write_bytes((note or "").encode())
        options = ["--key", key] if key else []
        options += ["--checkpoint", str(tmp_path / "note")] if note else []
        words = ["verify", str(tmp_path / "log"), *options]
        result = CliRunner().invoke(ledger, words, catch_exceptions=False)
        assert result.exit_code == exits, result.output
        return result.output

    return run


def fault(lines):
    with pytest.raises(VerificationError) as caught:
        verify(io.BytesIO(lines if isinstance(lines, bytes) else written(lines)))
    return caught.value


def replaced(lines, position, event):
    return [*lines[:position], event, *lines[position + 1 :]]


def author_of(lines):
    return Author(lines[-1]["checkpoint"].partition("\n")[0])


def test_an_export_verifies_from_the_first_key_and_checkpoint_despite_an_erasure(story, run):
    lines, early = story
    output = run(lines, early["verifier_key"], early["checkpoint"])
    assert f"Verified {EVENTS} events" in output and "(3 erased)" in output
    assert "had to be trusted" not in output
    assert "had to be trusted" in run(lines)


@SEEDED
@given(positions, st.data())
def test_a_changed_field_is_found_at_its_position(story, position, data):
    event = story[0][position]
    name = data.draw(st.sampled_from(sorted(event)))
    old = event[name]
    if isinstance(old, str):
        at = data.draw(st.integers(0, len(old) - 1))
        letter = data.draw(st.sampled_from([c for c in "01aA \n" if c != old[at]]))
        new = data.draw(st.sampled_from([old[:at] + letter + old[at + 1 :], old[:at], None]))
    else:
        new = (
            "00" * 16 if old is None else data.draw(st.integers(-1, 20).filter(lambda n: n != old))
        )

    error = fault(replaced(story[0], position, {**event, name: new}))

    assert error.position == position or f"event {position} " in error.cause


@SEEDED
@given(positions, positions, st.sampled_from(["drop", "repeat", "swap", "cut"]))
def test_lines_dropped_added_swapped_or_cut_are_found(story, one, other, harm):
    lines = list(story[0])
    if harm == "drop":
        del lines[one]
        expected = one
    elif harm == "repeat" or one == other:
        lines.insert(other, lines[one])
        expected = other + (one == other)
    elif harm == "swap":
        lines[one], lines[other] = lines[other], lines[one]
        expected = min(one, other)
    else:
        lines = lines[:one] + (lines[-1:] if other % 2 else [])
        expected = one

    assert fault(lines).position == expected


@SEEDED
@given(st.data())
def test_no_byte_after_the_head_can_be_changed_or_cut(story, data):
    lines = [json.dumps(line, ensure_ascii=False, separators=(",", ":")) for line in story[0]]
    whole = "\n".join(lines).encode()
    at = data.draw(st.integers(len(lines[0]), len(whole) - 1))

    fault(whole[:at])
    fault(whole[:at] + bytes([whole[at] ^ 1 << data.draw(st.integers(0, 7))]) + whole[at + 1 :])


def test_a_changed_or_misplaced_head_or_tail_fails(story, run):
    head, *events, tail = story[0]
    for lines, cause in [
        ([{**head, "tenant": "other"}, *events, tail], "names the tenant other"),
        ([{**head, "format": "cognition-ledger/2"}, *events, tail], "line 1"),
        ([{**head, "verifier_key": story[1]["verifier_key"]}, *events, tail], "not signed"),
        ([{**head, "selective": True}, *events, tail], "position 1"),
        ([*events, tail], "line 1"),
        ([head, *events, tail, tail], "position 14"),
        ([head, *followed_by(events, "belief.asserted", {}), tail], "position 14"),
        ([head, *events[:-1], tail, events[-1]], "position 13"),
        (b"", "line 1"),
        (written(story[0]).decode().encode("utf-16"), "UTF-16"),
    ]:
        assert cause in run(lines, exits=1)


def test_a_body_rewritten_with_its_hash_is_found(story, run):
    lines = replaced(story[0], 7, with_body(story[0][7], story[0][7]["body"].replace("40", "55")))
    assert "FAILED at position 7:" in run(lines, exits=1)
    assert "from here to position 13" in run([{**lines[0], "subtrees": 0}, *lines[1:]], exits=1)


def test_the_start_of_a_body_cannot_hide_in_the_salt(story):
    event = story[0][7]
    moved = {**event, "salt": event["salt"] + b"{".hex(), "body": event["body"][1:]}
    assert fault(replaced(story[0], 7, moved)).position == 7


def test_a_body_blanked_without_an_erasure_is_found(story):
    lines = story[0]
    for position in [event["position"] for event in lines[1:-1] if event["body"]]:
        assert fault(replaced(lines, position, blanked(lines[position]))).position == position


def test_even_the_keys_owner_cannot_erase_part_of_a_record_or_only_claim_to_erase(story, run):
    events, author = story[0][1:10], author_of(story[0])
    assert [event["type"] for event in events[6:8]] == ["belief.asserted", "belief.retracted"]

    def erasing(listed, gone):
        log = [blanked(event) if event["position"] in gone else event for event in events]
        return author.export(followed_by(log, "log.erased", {"positions": [listed]}))

    run(erasing([7, 8], {7, 8}))
    assert "position 8: the body is missing" in run(erasing([8, 8], {8}), exits=1)
    assert "position 7: the body is there" in run(erasing([7, 8], ()), exits=1)
    assert "position 9: a log.erased event" in run(erasing([9, 9], {9}), exits=1)
    assert "position 10: it lists" in run(erasing([7, 2**62], {7, 8}), exits=1)


def test_a_history_rewritten_and_signed_again_fails_against_an_older_checkpoint(story, run):
    events, author = story[0][1:10], author_of(story[0])
    older = author.note(events[:8])
    forged = author.export(replaced(events, 6, with_body(events[6], '{"fee": 55}')))

    run(forged, author.key)
    assert "between positions 1 and 8" in run(forged, author.key, older, exits=1)
    run(author.export(events), author.key, older)
    run(author.export(events), note=story[1]["checkpoint"], exits=1)
    longer = author.note(followed_by(events, "belief.asserted", {}))
    assert "position 10" in run(author.export(events), author.key, longer, exits=1)


def test_a_stranger_cannot_take_over_a_log_with_a_key_change(story, run):
    lines, stranger = story[0], author_of(story[0])
    real_key, events = lines[0]["verifier_key"], lines[1:-1]
    assert "not the trusted key" in run(stranger.export(events[:9]), real_key, exits=1)
    assert "position 10" in run(stranger.export(events), exits=1)
    for signature in (None, json.loads(events[9]["body"])["signature"]):
        change = {"old": real_key, "new": stranger.key, "signature": signature}
        forged = stranger.export(followed_by(events, "log.key_changed", change))
        assert "position 14: an unsigned key change" in run(forged, real_key, exits=1)
        assert "position 14 is unsigned" in run(forged, stranger.key)


def test_unknown_event_types_head_fields_and_signatures_are_accepted(story, run):
    author = author_of(story[0])
    head, *events, tail = author.export(followed_by(story[0][1:10], "log.future", {}))
    cosigned = tail["checkpoint"] + Author("witness").note([]).partition("\n\n")[2]
    run([{**head, "comment": 1}, *events, {"checkpoint": cosigned}], author.key)


def test_files_verify_as_people_save_them(story, run):
    (lines, early), data = story, written(story[0])
    for saved in (codecs.BOM_UTF8 + data, data.replace(b"\n", b"\r\n"), data + b"\n \n", data[:-1]):
        run(saved)
    note = early["checkpoint"]
    for saved in (note + "\n", note.strip(), "\ufeff" + note.replace("\n", "\r\n")):
        run(lines, note=saved)
    assert "not a signed note" in run(lines, note=json.dumps(early), exits=2)
    assert "not a verifier key" in run(lines, key=early["verifier_key"][1:], exits=2)


def test_verifying_a_pipe_loads_no_database_code(story, tmp_path):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "ledger", "verify", "-", "--json"],
        input=written(story[0]),
        capture_output=True,
        check=True,
    )
    assert json.loads(done.stdout)["events"] == EVENTS
    assert b"ledger.audit.verify" in done.stderr
    for module in (b"sqlalchemy", b"sqlite3", b"psycopg", b"ledger.store", b"ledger.settings"):
        assert module not in done.stderr
