"""How well a model extracts, on Memora's labelled sessions: `python -m ops.bench.extraction`.

It calls the model of LEDGER_EXTRACTOR and LEDGER_EXTRACTOR_URL, on a throwaway ledger. Each persona
is a user, whose sessions are added in order. A belief mentions an item if its value has all the
item's words. The labels cover one preference a session, so a fact elsewhere may still be true.
"""

import argparse
import json
import random
import re
import tempfile
from collections import Counter
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path
from typing import Any

from ledger.domain.core.likeness import as_text
from ledger.service.beliefs import beliefs
from ledger.service.capabilities import CAPABILITIES
from ledger.service.conversations import messages
from ledger.service.engine.callers import Caller
from ledger.service.engine.ledger import DEFAULT_TENANT, Ledger
from ledger.service.extraction import backlog, scores
from ledger.service.intake import intake
from ledger.settings import Settings
from ledger.wire.beliefs import Belief, BeliefQuery
from ledger.wire.common import Past
from ledger.wire.conversations import Message, NewMessages
from ledger.wire.intake import IntakeItem, IntakeQuery
from ledger.wire.time import Time

DATA = Path(__file__).parents[3] / "shared/data/memora-tuning.json"

Session = dict[str, Any]


def sample(personas: list[dict[str, Any]], each: int | None) -> Iterator[tuple[str, Session]]:
    """So many labelled sessions, drawn with a fixed seed, and as many unlabelled.

    Each comes with the earlier ones about its items, or it would have nothing to change.
    """
    every = [(one["persona"], session) for one in personas for session in one["sessions"]]
    if each is None:
        yield from every
        return
    chance, chosen = random.Random(0), []
    for labelled in (True, False):
        group = [one for one in every if bool(one[1]["operation"]) == labelled]
        chosen += chance.sample(group, min(each, len(group)))
    for user, session in every:
        later = (
            one for name, one in chosen if name == user and one["session"] > session["session"]
        )
        is_needed = session["operation"] and session["item"] in map(_given_up, later)
        if is_needed or (user, session) in chosen:
            yield user, session


def score(ledger: Ledger, sessions: list[tuple[str, Session]], *, show: bool) -> Counter[str]:
    caller, count = ledger.local(DEFAULT_TENANT), Counter[str]()
    for user, session in sessions:
        before = _holding(ledger, caller, user)
        items, failed = _extract(ledger, caller, user, session)
        after = _holding(ledger, caller, user)
        new = [one for one in after if one.id not in {old.id for old in before}]
        kind = "labelled" if session["operation"] else "quiet"
        count.update([kind, *(f"{one.status}, {one.reason}" for one in items)])
        count.update({"failed": failed, f"{kind} proposed": len(items), f"{kind} stored": len(new)})
        for one in items if show else ():
            said = [one.status, one.reason, one.act, one.predicate, one.value, one.quote]
            print(user, session["session"], kind, json.dumps(said), flush=True)
        if session["operation"] in ("add", "update"):
            count["changes"] += 1
            count["found"] += any(_mentions(one, session["item"]) for one in new)
        if (old := _given_up(session)) and (held := [b.id for b in before if _mentions(b, old)]):
            count["could be stale"] += 1
            count["stale"] += any(one.id in held for one in after)
    return count


def _given_up(session: Session) -> str | None:
    """An update without an old item turns a like into a dislike, or the other way."""
    is_ending = session["operation"] in ("update", "delete")
    return session.get("old_item", session["item"]) if is_ending else None


def _mentions(belief: Belief, item: str) -> bool:
    return _words(item) <= _words(as_text(belief.value))


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold()))


def _holding(ledger: Ledger, caller: Caller, user: str) -> list[Belief]:
    return ledger.run(caller, beliefs.query, BeliefQuery(user_id=user, limit=1000)).value.items


def _extract(
    ledger: Ledger, caller: Caller, user: str, session: Session
) -> tuple[list[IntakeItem], bool]:
    """One try. The turns of a failed run are not sent again."""
    thread, time = f"{user} {session['session']}", Time.of(session["date"])
    time = Time.of(time + timedelta(minutes=session["session"]))
    said = [Message(**one, occurred_at=time) for one in session["messages"]]
    known = backlog.unseen(ledger, caller)
    ledger.run(
        caller, messages.add, NewMessages(messages=said, user_id=user, thread=thread, extract=False)
    )
    runs = list(backlog.extract(ledger, [*backlog.unseen(ledger, caller).keys() - known.keys()]))
    query = IntakeQuery(correlation_id=thread, limit=1000)
    return ledger.run(caller, intake.query, query).value.items[::-1], any(one.error for one in runs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=DATA)
    parser.add_argument("--sample", type=int, metavar="N", help="sessions of each kind, not all")
    parser.add_argument("--show", action="store_true", help="print each proposal")
    given = parser.parse_args()
    sessions = list(sample(json.loads(given.data.read_text(encoding="utf-8")), given.sample))
    with tempfile.TemporaryDirectory() as home:
        settings = Settings(home=Path(home), database_url=None, embedder="none")
        if settings.extractor is None:
            parser.error("set LEDGER_EXTRACTOR and LEDGER_EXTRACTOR_URL")
        with Ledger(settings, CAPABILITIES) as ledger:
            count = score(ledger, sessions, show=given.show)
            [cost] = ledger.run(ledger.local(DEFAULT_TENANT), scores.query, Past()).value.items
    rows = {
        "Sessions": f"{count['labelled']} labelled, {count['quiet']} with nothing to store",
        "Sessions with a failed run": count["failed"],
        "Calls, tokens": f"{cost.calls}, {cost.tokens}",
        "Labelled changes found": f"{count['found']} of {count['changes']}",
        "Stale values left standing": f"{count['stale']} of {count['could be stale']} stored",
        "Facts from sessions with nothing to store": f"{count['quiet proposed']} proposed, "
        f"{count['quiet stored']} stored",
        **{f"Proposals: {name}": count[name] for name in sorted(count) if ", " in name},
    }
    print(f"| Figure | {cost.extractor} |\n|---|---|")
    print("\n".join(f"| {name} | {value} |" for name, value in rows.items()))


if __name__ == "__main__":
    main()
