"""Long projects with an assistant, from RealMem (AvatarMemory/RealMemBench, Apache-2.0)."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from ops.bench.locomo import DEFAULT_FILE as LOCOMO_FILE

DEFAULT_FILE = LOCOMO_FILE.with_name("realmem-tuning.json")
HITS = 100
"""How many to ask for, so that they reach ten sessions."""


class Message(NamedTuple):
    """What the user says in a session, and the earlier sessions that its answer needs."""

    text: str
    session: int
    evidence: frozenset[int]

    def recall(self, reached: Iterable[int]) -> float:
        """The percentage of the evidence among the first ten different sessions."""
        first = list(dict.fromkeys(reached))[:10]
        return 100 * len(self.evidence.intersection(first)) / len(self.evidence)


class History(NamedTuple):
    name: str
    sessions: list[list[dict[str, str]]]
    """Each turn is the body of a memory."""
    messages: list[Message]


def read(path: Path) -> list[History]:
    return [_history(user) for user in json.loads(path.read_bytes())]


def _history(user: dict) -> History:
    sessions = [
        [
            {"content": turn["content"], "speaker": turn["role"], "thread": f"session-{number}"}
            for turn in turns
        ]
        for number, turns in enumerate(user["sessions"])
    ]
    messages = [
        Message(asked["query"], asked["session"], frozenset(asked["evidence"]))
        for asked in user["queries"]
    ]
    return History(user["name"].replace(" ", "-"), sessions, messages)
