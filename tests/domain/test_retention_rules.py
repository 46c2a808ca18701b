"""Setting a retention rule, and which records it is about."""

import pytest
from msgspec.structs import replace

from ledger.domain.audit import retention as rules
from ledger.domain.memories import memory_events
from ledger.wire.retention import Retention
from ledger.wire.time import Time
from tests.domain.history import NOW, History, types
from tests.domain.test_decision_rules import observed
from tests.domain.test_memory_rules import remember


def test_other_terms_replace_a_kinds_rule_and_the_same_change_nothing():
    past, week = History(rules.evolve), Retention(kind="turn", days=7)
    rule = past.append(*rules.set_rule(week, None, past.mint))
    assert rules.set_rule(week, rule, past.mint) == []
    events = rules.set_rule(Retention(kind="turn", days=7, with_derived=True), rule, past.mint)
    assert types(events) == ["retention.removed", "retention.set"]
    assert past.append(*events).with_derived and past.now(rule).removed_at == NOW


@pytest.mark.parametrize(("days", "limit"), [(9, "2030-01-01"), (36500, "1970-01-01")])
def test_what_was_recorded_that_many_days_ago_has_expired(days, limit):
    assert rules.expired_by(Retention(kind="turn", days=days), NOW) == Time.of(limit)


@pytest.mark.parametrize(("thread", "kind"), [(None, "memory"), ("chat", "turn")])
def test_a_memory_in_a_thread_falls_under_the_rule_for_turns(thread, kind):
    memory = remember(History(memory_events.evolve), thread=thread)
    terms = [Retention(kind=name, days=1) for name in ("memory", "turn")]
    assert [rule.kind for rule in terms if rules.applies(rule, memory)] == [kind]


def test_an_outcome_expires_by_its_own_age_only_while_it_is_unmatched():
    terms, early = Retention(kind="decision", days=1), observed(correct=True)
    assert rules.applies(terms, early) and not rules.applies(terms, replace(early, matched=True))
