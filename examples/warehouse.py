"""Keep a table of beliefs for a warehouse, which follows the ledger's changes and erasures.

    python examples/warehouse.py warehouse.db

Set LEDGER_URL, and an auditor's key in LEDGER_API_KEY. It catches up and exits, or keeps running
with `--follow`. Kill it at any time: each change is committed together with its position, so the
next run neither skips nor repeats one. To start again from the beginning, delete the file.
"""

import argparse
import json
import sqlite3
from contextlib import closing

import ledger
from ledger import events

SCHEMA = """
CREATE TABLE IF NOT EXISTS beliefs (
    record INTEGER PRIMARY KEY,  -- An erasure names rows by this, and by nothing else.
    id TEXT, user_id TEXT, subject TEXT, predicate TEXT, value TEXT,
    confidence REAL, status TEXT, valid_to TEXT
);
CREATE TABLE IF NOT EXISTS progress AS SELECT 0 AS position;
"""


def changes_in(body: events.EventBody | None) -> dict[str, object]:
    """The columns that a later event of a belief sets."""
    match body:
        case (
            events.BeliefAmended(confidence=float(new))
            | events.BeliefReinforced(confidence=float(new))
        ):
            return {"confidence": new}
        case events.BeliefSuperseded():
            return {"status": "superseded", "valid_to": body.valid_to.isoformat()}
        case events.BeliefCorrected():
            return {"status": "superseded"}
        case events.BeliefEnded():
            return {"valid_to": body.valid_to.isoformat()}
        case events.BeliefRetracted():
            return {"status": "retracted"}
        case events.BeliefRestored():
            end = body.valid_to and body.valid_to.isoformat()
            return {"status": body.status, "confidence": body.confidence, "valid_to": end}
    return {}


def keep(client: ledger.Client, db: sqlite3.Connection, *, follow: bool) -> int:
    def on_event(event: ledger.EventLine) -> None:
        with db:
            if isinstance(new := event.data, events.BeliefAsserted):
                fact = (new.id, new.owner.user_id, new.subject, new.predicate)
                end = new.valid_to and new.valid_to.isoformat()
                db.execute(
                    "INSERT INTO beliefs VALUES (?, ?, ?, ?, ?, ?, ?, 'active', ?)",
                    (event.record, *fact, json.dumps(new.value), new.confidence, end),
                )
            for column, value in changes_in(event.data).items():
                change = f"UPDATE beliefs SET {column} = ? WHERE record = ?"
                db.execute(change, (value, event.record))
            db.execute("UPDATE progress SET position = ?", (event.position,))

    def on_erased(erased: ledger.Erased) -> None:
        with db:
            db.executemany("DELETE FROM beliefs WHERE record BETWEEN ? AND ?", erased.positions)
            db.execute("UPDATE progress SET position = ?", (erased.position,))

    db.executescript(SCHEMA)
    (position,) = db.execute("SELECT position FROM progress").fetchone()
    return client.subscribe(
        "warehouse",
        types="belief.*",
        on_event=on_event,
        on_erased=on_erased,
        after=position,
        follow=follow,
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Keep a table of the ledger's beliefs.")
    parser.add_argument("file", help="the SQLite file that has the table")
    parser.add_argument("--follow", action="store_true", help="keep running")
    arguments = parser.parse_args()
    with ledger.Client() as client, closing(sqlite3.connect(arguments.file)) as db:
        print(f"Caught up to position {keep(client, db, follow=arguments.follow)}.")
