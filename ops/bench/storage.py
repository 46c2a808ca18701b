"""What stored turns cost: their bytes, their vectors, their expiry and their edits."""

import re
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from itertools import count, cycle, islice
from statistics import median
from typing import Any, NamedTuple

import psycopg

from ledger.service.audit import holds as hold_service
from ledger.service.audit import retention as retention_service
from ledger.service.beliefs import beliefs
from ledger.service.capabilities import CAPABILITIES
from ledger.service.conversations import messages
from ledger.service.engine.databases import SQLITE_FILE
from ledger.service.engine.ledger import DEFAULT_TENANT, Ledger, wall_clock
from ledger.settings import Settings
from ledger.wire.beliefs import Assertion
from ledger.wire.conversations import Message, NewMessages
from ledger.wire.holds import NewHold
from ledger.wire.retention import RetentionPeriod
from ledger.wire.time import DAY
from ops.bench import beam, locomo, release
from ops.bench.recall_client import Client
from ops.bench.report import Report
from ops.bench.stage import Stage
from ops.installation import Installation, wait_until

_TURN_BYTES, _TURNS_PER_THREAD, _TURNS_PER_ROUND = 110, 100, 1000
_BACKLOG_TURNS = 150
_EXPIRED_TURNS, _HOLDS = 5000, 300
_FEW_EDITS, _MANY_EDITS, _EDITS_PER_ROUND = 20, 2000, 9
_ROLES = ("user", "assistant")

_Run = Callable[..., Any]


class _Cost(NamedTuple):
    amount: float


class _Served(NamedTuple):
    """A server with the default embedder, whose model is loaded."""

    installation: Installation
    client: Client

    def ask_database(self, sql: str) -> int:
        """Directly, since a request would make the server's background work give way."""
        home, url = self.installation.home, self.installation.database_url
        with closing(psycopg.connect(url) if url else sqlite3.connect(home / SQLITE_FILE)) as own:
            return own.execute(sql).fetchall()[0][0] or 0

    def bytes_on_disk(self) -> int:
        if self.installation.database_url:
            return self.ask_database("SELECT pg_database_size(current_database())")
        return self.ask_database(
            "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
        )

    def wait_for(self, position: int) -> None:
        """Until the log up to here has its vectors and its Merkle tree."""

        def has_come() -> bool:
            time.sleep(0.08)
            embedded = self.ask_database("SELECT max(record) FROM embedding_pieces")
            return embedded >= position <= self.ask_database("SELECT max(position) FROM builds")

        wait_until(has_come, "the vectors", seconds=900)


def disk(stage: Stage, report: Report, _events: int) -> None:
    """How much the database grows with each turn. A request adds two, as an agent's does."""

    def grow(served: _Served, requests: Iterator[dict[str, Any]]) -> _Cost:
        before = served.bytes_on_disk()
        for request in islice(requests, _TURNS_PER_ROUND // 2):
            added = served.client.call("POST", "/v1/messages", request, "maya")["items"]
        served.wait_for(added[-1]["position"])
        return _Cost((served.bytes_on_disk() - before) / _TURNS_PER_ROUND)

    with _both_releases(stage) as both:
        new, old = stage.compare(*(partial(grow, served, _exchanges()) for served in both))
    work = f"Bytes on disk for a turn of {_TURN_BYTES} bytes, with its vector"
    if stage.server_url is None:
        report.at_most(work, new.amount, 2200)
    report.figure(f"{work}; in 1.1.0", f"{new.amount:,.0f}; {old.amount:,.0f}")
    report.figure("… against 1.1.0", f"{new.amount / old.amount:.2f}")


def backlog(stage: Stage, report: Report, _events: int) -> None:
    """From the reply to one batch until the last of its vectors is stored."""
    turns = beam.read(beam.DEFAULT_FILE)[0].turns[:_BACKLOG_TURNS]

    def embed(served: _Served) -> _Cost:
        stored = served.client.call("POST", "/v1/memories/batch", {"items": turns}, "maya")
        started = time.monotonic()
        served.wait_for(stored["items"][-1]["position"])
        return _Cost(time.monotonic() - started)

    with _both_releases(stage) as both:
        new, old = stage.compare(*(partial(embed, served) for served in both))
    report.at_least("Embedding a backlog, against 1.1.0", old.amount / new.amount, 1.5)
    rates = (f"{len(turns) / side.amount:.0f}/s" for side in (new, old))
    report.figure("BEAM's turns embedded; in 1.1.0", "; ".join(rates))


def retention(stage: Stage, report: Report, _events: int) -> None:
    """Both sides have the same records, and erase the same turns."""
    held, free = stage.compare(partial(_expire, stage, True), partial(_expire, stage, False))
    work = f"Retention of {_EXPIRED_TURNS:,} turns beside {_HOLDS} holds"
    report.at_most(f"{work}, against none", held.amount / free.amount, 1.5)
    report.figure(f"{work}; with none", f"{held.amount:.2f} s; {free.amount:.2f} s")


def edits(stage: Stage, report: Report, _events: int) -> None:
    numbers = count()
    with _opened(stage, wall_clock) as (_ledger, run):

        def edit(thread: str, times: int) -> float:
            """The seconds of the last."""
            for _ in range(times):
                draft = Message(role="user", content=f"Draft {next(numbers)} of the plan", id="m")
                request = NewMessages(user_id="maya", thread=thread, messages=[draft])
                started = time.perf_counter()
                [_stored] = run(messages.add, request).items
            return time.perf_counter() - started

        def one_round() -> float:
            pairs = [
                (edit(f"short-{next(numbers)}", 1 + _FEW_EDITS), edit("long", 1))
                for _ in range(_EDITS_PER_ROUND)
            ]
            early, late = map(median, zip(*pairs, strict=True))
            return late / early

        edit("long", _MANY_EDITS)
        ratio = median(one_round() for _ in range(stage.rounds))
    report.at_most(f"Edit {_MANY_EDITS:,} of one message, against edit {_FEW_EDITS}", ratio, 2)


def _expire(stage: Stage, with_holds: bool) -> _Cost:
    """A third each of the holds are on a user, a subject and a turn, all too new to expire."""
    days_back, texts = 60, _texts()
    with _opened(stage, lambda: wall_clock() - days_back * DAY) as (ledger, run):

        def chat(user_id: str, turns: int) -> str:
            said = [Message(role=_ROLES[n % 2], content=next(texts)) for n in range(turns)]
            request = NewMessages(user_id=user_id, thread="t", messages=said)
            return run(messages.add, request).items[0].id

        for number in range(_EXPIRED_TURNS // _TURNS_PER_THREAD):
            chat(f"former{number}", _TURNS_PER_THREAD)
        days_back = 0
        for number in range(_HOLDS):
            user_id, subject = f"present{number}", f"firm:{number}"
            turn = chat(user_id, 4)
            run(beliefs.create, Assertion(subject=subject, predicate="city", value="Oslo"))
            what = ({"user_id": user_id}, {"subject": subject}, {"ids": [turn]})[number % 3]
            if with_holds:
                run(hold_service.create, NewHold(reference=f"case {number}", **what))
        run(retention_service.set_rule, "turn", RetentionPeriod(days=30))
        started = time.monotonic()
        done = retention_service.apply(ledger, ledger.local(DEFAULT_TENANT), dry_run=False)
        seconds = time.monotonic() - started
    if done.items[0].records != _EXPIRED_TURNS:
        raise RuntimeError(f"retention erased {done.items[0].records} records")
    return _Cost(seconds)


@contextmanager
def _opened(stage: Stage, clock: Callable[[], int]) -> Iterator[tuple[Ledger, _Run]]:
    """An empty ledger in this process, and a way to run a use case on it."""
    with ExitStack() as stack:
        home, url = stage.place(stack)
        settings = Settings(home=home, database_url=url, embedder="none")
        ledger = stack.enter_context(Ledger(settings, CAPABILITIES, clock))
        caller = ledger.local(DEFAULT_TENANT)
        yield ledger, lambda use_case, *given: ledger.run(caller, use_case, *given).value


@contextmanager
def _both_releases(stage: Stage) -> Iterator[list[_Served]]:
    """Today's, and then 1.1.0."""
    with ExitStack() as stack:
        both = []
        for code in ({}, stack.enter_context(release.checked_out())):
            installation = Installation(*stage.place(stack))
            installation.env |= code
            del installation.env["LEDGER_EMBEDDER"]
            key = installation.key()
            client = Client(stack.enter_context(installation.serving()), key)
            stack.callback(client.close)
            first = client.call("POST", "/v1/memories", {"content": "Hello"}, "maya")
            both.append(served := _Served(installation, client))
            served.wait_for(first["position"])
        yield both


def _texts() -> Iterator[str]:
    """LoCoMo's chats, cut into turns of one size."""
    turns = (turn for chat in locomo.read(locomo.DEFAULT_FILE) for turn in chat.turns)
    text = " ".join(turn["content"] for turn in turns).encode("ascii", "ignore").decode()
    return cycle(re.findall(f".{{{_TURN_BYTES}}}", text))


def _exchanges() -> Iterator[dict[str, Any]]:
    texts = _texts()
    for number in count(0, 2):
        said = [{"role": role, "content": next(texts)} for role in _ROLES]
        yield {"thread": f"chat-{number // _TURNS_PER_THREAD}", "messages": said}
