"""The bytes on disk that evidence adds to a reply. Exits 1 if they are over the target.

It stores the same exchanges in two databases, with and without evidence, and compares how much they
grow. The records are spread over the log and some are other users', which costs the most.
"""

import random
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path
from statistics import median

import click
from msgspec.structs import replace

from ledger.domain.conversations.replies import pack
from ledger.projections.beliefs.beliefs import BELIEFS
from ledger.projections.people.signals import SIGNALS
from ledger.service.capabilities import CAPABILITIES
from ledger.service.conversations import messages
from ledger.service.engine.ledger import DEFAULT_TENANT, Ledger
from ledger.settings import Settings
from ledger.wire.conversations import Message, NewMessages
from ops import postgres
from ops.bench.fill import fill
from ops.bench.identify import databases
from ops.bench.report import Report

MOST_BYTES = 400
_RECORDS = 50
_MODEL = "a-model-of-2026-10-01-large"
_LONG_LOG = 10_000_000
_SIZE = {
    "SQLite": "SELECT (page_count - freelist_count) * page_size "
    "FROM pragma_page_count, pragma_freelist_count, pragma_page_size",
    "PostgreSQL": "SELECT pg_database_size(current_database())",
}


@click.command(help=__doc__)
@click.option("--events", default=20_000, show_default=True, help="The size of the log.")
@click.option("--replies", default=2000, show_default=True)
def main(events: int, replies: int) -> None:
    report, worst = Report(), 0.0
    longer = _packed_bytes(_LONG_LOG) - _packed_bytes(events)
    for name, server_url in databases():
        report.database = name
        plain, cited = (
            _growth(server_url, _SIZE[name], events, replies, with_evidence=with_evidence)
            for with_evidence in (False, True)
        )
        added = (cited - plain) / replies
        report.figure(f"Bytes added, at {events:,} events", f"{added:.0f}")
        report.figure(f"… worked out for {_LONG_LOG:,}", f"{added + longer:.0f}")
        worst = max(worst, added, added + longer)
    click.echo(str(report).partition("\n\n")[2])
    sys.exit(worst > MOST_BYTES)


def _growth(
    server_url: str | None, size_sql: str, events: int, replies: int, *, with_evidence: bool
) -> int:
    """The bytes by which these exchanges grow a new database."""
    with ExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        url = server_url and stack.enter_context(postgres.new_database(server_url))
        settings = Settings(home=home, database_url=url, embedder="none")
        ledger = stack.enter_context(Ledger(settings, CAPABILITIES))
        fill(ledger, events)
        caller, chance, lengths = ledger.local(DEFAULT_TENANT), random.Random(1), random.Random(2)
        with ledger.view(caller) as view:
            ids = [record.id for table in (BELIEFS, SIGNALS) for record in view.rows(table).all()]
            head = view.position
        before = _size(ledger, size_sql)
        for number in range(replies):
            asked = Message(role="user", content="word " * lengths.randint(3, 40))
            reply = Message(role="assistant", content="word " * lengths.randint(10, 120))
            if with_evidence:
                seen = chance.sample(ids, _RECORDS)
                reply = replace(reply, evidence=seen, seen_position=head, model=_MODEL)
            request = NewMessages(messages=[asked, reply], user_id="maya", thread=f"t{number}")
            # The SDKs send a key, so the reply that is kept for a retry counts too.
            ledger.run(replace(caller, idempotency_key=f"k{number}"), messages.add, request)
        return _size(ledger, size_sql) - before


def _size(ledger: Ledger, size_sql: str) -> int:
    with ledger.database.read() as connection:
        return int(connection.execute(size_sql)[0][0])


def _packed_bytes(events: int) -> float:
    """Only the gaps between positions grow with the log."""
    chance = random.Random(3)
    return median(len(pack(chance.sample(range(1, events), _RECORDS))) for _ in range(101))


if __name__ == "__main__":
    main()
