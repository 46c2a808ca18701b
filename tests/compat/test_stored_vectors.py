"""Vectors that a release stored in two bytes for each dimension are kept, in one."""

import sqlite3
from contextlib import closing

import numpy as np
import psycopg

from ledger.projections.search import embeddings, pieces
from ledger.recall.arrays import unit
from ledger.recall.quantisation import from_bytes
from tests.compat.record import RELEASES
from tests.support.site import Site

RECORDS, DIMENSIONS = 1200, 48


def test_starts_pieces_and_refusals_come_through_the_migration(new_database):
    vectors = unit(np.random.default_rng(0).standard_normal((RECORDS, DIMENSIONS)))
    with_refused_piece = np.array([vectors[0], np.zeros(DIMENSIONS), vectors[1]])
    rows = [
        *(("embeddings", "m", record, vector) for record, vector in enumerate(vectors, 1)),
        ("embeddings", "refused:m", RECORDS + 1, vectors[:0]),
        ("embedding_pieces", "m", 1, with_refused_piece),
        ("embedding_pieces", "m", 2, vectors[:0]),
    ]
    with new_database() as (home, url):
        with closing(psycopg.connect(url) if url else sqlite3.connect(home / "ledger.db")) as old:
            script = (RELEASES / "1.1.0" / ("postgres.sql" if url else "sqlite.sql")).read_text()
            (old.execute if url else old.executescript)(script)
            marks = ", ".join(["%s" if url else "?"] * 3)
            for table, model, record, held in rows:
                values = model, record, held.astype("<f2").tobytes()
                old.execute(f"INSERT INTO {table} VALUES (7, {marks})", values)
            old.commit()
        with Site(home, url) as site, site.ledger.database.read() as connection:
            starts = embeddings.of(connection, 7, "m", list(range(1, RECORDS + 1)))
            assert embeddings.refused(connection, 7, "m", 10) == [RECORDS + 1]
            stored = pieces.of(connection, 7, "m", [1, 2])
    found = from_bytes(b"".join(starts[record] for record in sorted(starts)), DIMENSIONS)
    assert np.vecdot(found, vectors).min() > 0.9999
    assert np.allclose(from_bytes(stored[1], DIMENSIONS), with_refused_piece, atol=0.005)
    assert stored[2] == b""
