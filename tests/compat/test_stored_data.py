"""Data stored by a release opens whole in every later one, and gives the same answers."""

import json
import sqlite3
from contextlib import closing

import psycopg
import pytest

from tests.compat.record import LATER, RELEASES, TENANT
from tests.support.api import Api
from tests.support.site import Site

pytestmark = pytest.mark.parametrize("release", sorted(RELEASES.iterdir()), ids=lambda p: p.name)


def as_far_as(old, new):
    """`new`, less the fields that have been added since `old`."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {name: as_far_as(old[name], new[name]) for name in old if name in new}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return list(map(as_far_as, old, new))
    return old if isinstance(old, float) and new == pytest.approx(old, rel=1e-12) else new


def recorded(release):
    return json.loads((release / "answers.json").read_text())


def assert_same_answers(api, release, but=()):
    for path, answer in recorded(release)["answers"].items():
        if path not in but:
            assert as_far_as(answer, api.get(path)) == answer, path


def test_a_stored_database_opens_and_answers_the_same(new_database, release):
    with new_database() as (home, url):
        if url is None:
            with closing(sqlite3.connect(home / "ledger.db")) as file:
                file.executescript((release / "sqlite.sql").read_text())
        else:
            with psycopg.connect(url) as connection:
                connection.execute((release / "postgres.sql").read_text())
        with Site(home, url) as site:
            site.clock.set(LATER)
            api = site.tenant(TENANT)
            api.cli("migrate")
            assert_same_answers(api, release)
            assert api.differences() == []
            api.cli("rebuild")
            assert_same_answers(api, release)
            if url is None:
                old_key = recorded(release)["key"]
                Api(site.url, old_key).believe("s", "p", "still works", status=201)


def test_an_export_verifies_imports_and_answers_the_same(new_database, release):
    with new_database() as (home, url):
        # It opens the tombstones, which exports have from 2.0.0.
        if signing_key := recorded(release).get("signing_key"):
            (home / "signing.key").write_text(signing_key)
        with Site(home, url) as site:
            site.clock.set(LATER)
            api = site.tenant(TENANT)
            api.cli("verify", release / "export.jsonl")
            api.cli("import", release / "export.jsonl")
            # Subscriptions are kept outside the log.
            assert_same_answers(api, release, but=["/v1/subscriptions?"])
