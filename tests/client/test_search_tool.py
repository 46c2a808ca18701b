"""What the adapters' search tool shows a model."""

import asyncio
import json
from datetime import UTC, datetime

from ledger.client.user_memory import UserMemory


def test_the_search_tool_shows_the_users_day_and_each_mark(embedded):
    maya, time = embedded.scoped(user_scope="maya"), "2026-01-01T19:30:00-08:00"
    said = {"role": "user", "content": "I live in Austin, and I keep bees"}
    maya.add([said | {"occurred_at": datetime.fromisoformat(time)}])
    [turn] = maya.add([said | {"content": "Bye", "occurred_at": datetime.now(UTC)}]).items
    assert turn.utc_offset_minutes is None
    wrong = maya.assertions.create("user:maya", "location", "Austin")
    maya.assertions.supersede(wrong.id, "Boston", correction=True)
    maya.assertions.create("user:maya", "location", "Oslo", agent_id="scout")
    answer = asyncio.run(UserMemory(maya, None, 2000, 60, strict=True).search_memory("bees"))
    belief, turn = json.loads(answer)[:2]
    assert belief["contested"] and "outdated" not in turn
    assert (turn["date"], turn["outdated_parts"]) == ("2026-01-01", ["I live in Austin"])
