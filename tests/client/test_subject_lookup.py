"""`memory.recall` looks up a subject, and says so to a caller who meant to search."""

import warnings

import pytest


@pytest.mark.parametrize("query", ["likes tea", "allergies?", "what happened at 10:30"])
def test_a_query_that_finds_nothing_gets_a_warning_that_names_recall(remote, query):
    with pytest.warns(UserWarning, match=r"client\.recall\(query\)"):
        assert remote.memory.recall(query) == []


def test_a_subject_gets_no_warning(remote):
    belief = remote.assertions.create("Acme Corp", "city", "Genk")
    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)
        assert remote.memory.recall("Acme Corp") == [belief]
        assert remote.memory.recall("person:Ann Lee") == remote.memory.recall("hive") == []
