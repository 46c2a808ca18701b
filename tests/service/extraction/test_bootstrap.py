"""With an extractor, transcripts become turns."""

import json

from tests.support.extractor import fact, new_texts, proposing
from tests.support.secrets import PRIVATE_KEY


def test_bootstrap_uses_the_extractor_and_can_be_taken_back(chat, tmp_path):
    assert "nothing to read" in chat.api.cli("bootstrap", "--path", tmp_path, exits=1).stderr
    said = {"content": f"Bees live in Denver\nThe password is hunter22\n{PRIVATE_KEY}"}
    line = {"type": "user", "cwd": "/hive", "timestamp": "2025-01-02T03:04:05Z", "message": said}
    (tmp_path / "one.jsonl").write_text(json.dumps(line))
    chat.model.answer = lambda _call: proposing(fact("in Denver", "Denver"))
    chat.api.cli("bootstrap", "--path", tmp_path, "--dry-run")
    assert chat.model.calls == [] and chat.api.position == 0
    chat.api.cli("bootstrap", "--path", tmp_path), chat.api.cli("bootstrap", "--path", tmp_path)
    [belief], [call] = chat.api.items("/v1/assertions"), chat.model.calls
    assert (belief["project"], belief["valid_from"][:10]) == ("hive", "2025-01-02")
    assert new_texts(call) == ["Bees live in Denver\nThe password is [masked]\n[masked]"]
    assert chat.api.cli_json("bootstrap", "--undo")["turns"] == 1
    assert chat.api.items("/v1/assertions") == chat.api.items("/v1/memories") == []
