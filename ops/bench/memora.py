"""Weeks and a month of chat with an assistant, from Memora (geniesinc/Memora, Apache-2.0)."""

import json
from pathlib import Path
from typing import NamedTuple

from ops.bench.locomo import DEFAULT_FILE as LOCOMO_FILE

DEFAULT_FILE = LOCOMO_FILE.with_name("memora-chats.json")


class Question(NamedTuple):
    text: str
    evidence: list[list[int]]
    """For each piece of evidence, the places of the turns that show it. Any one of them will do."""


class Chat(NamedTuple):
    name: str
    turns: list[dict[str, str]]
    """Each is the body of a memory."""
    questions: list[Question]


def read(path: Path) -> list[Chat]:
    return [_chat(chat) for chat in json.loads(path.read_bytes())]


def _chat(chat: dict) -> Chat:
    turns, places = [], {}
    for thread in chat["threads"]:
        for message in thread["messages"]:
            places[message["id"]] = len(turns)
            turns.append(
                {
                    "content": message["content"],
                    "speaker": message["role"],
                    "thread": thread["thread"],
                    "occurred_at": message["occurred_at"],
                }
            )
    questions = [
        Question(asked["question"], [[places[key] for key in keys] for keys in asked["evidence"]])
        for asked in chat["questions"]
    ]
    return Chat(chat["name"], turns, questions)
