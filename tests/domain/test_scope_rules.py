"""Who owns a record, who sees it, and what a role may do."""

import pytest

from ledger.domain.core.scope import (
    NOBODY,
    WHOLE_TENANT,
    Owner,
    Scope,
    agent_named,
    may_act_as,
    require_bindable,
)
from ledger.wire.common import Owned
from ledger.wire.errors import ForbiddenError, ValidationError
from ledger.wire.intake import Submission
from tests.domain.history import INES, Beliefs

OWNERS = [NOBODY, INES, Owner("ines", "scout"), Owner("ines", "scribe"), Owner("odo")]


def record_of(owner):
    return Beliefs().believe("Ghent", owner=owner)


@pytest.mark.parametrize(
    ("scope", "seen"),
    [
        (WHOLE_TENANT, OWNERS),
        (Scope("ines"), OWNERS[1:4]),
        (Scope("ines", "scout"), OWNERS[1:3]),
        (Scope(None, "scout"), [*OWNERS[:3], Owner("odo")]),
    ],
)
def test_a_user_sees_their_own_and_an_agent_its_own_and_the_shared(scope, seen):
    assert [owner for owner in OWNERS if scope.sees(record_of(owner))] == seen


def test_a_user_reads_what_is_common_to_all_and_cannot_change_it():
    assert Scope("ines").sees(record_of(NOBODY), common=True)
    with pytest.raises(ForbiddenError, match="read-only"):
        Scope("ines").require_change(record_of(NOBODY))


def test_a_scope_can_be_narrowed_but_not_moved():
    narrow = Scope("ines").narrowed(None, "scout")
    assert narrow == narrow.narrowed("ines", None) == Scope("ines", "scout")
    with pytest.raises(ForbiddenError, match="user_id"):
        narrow.narrowed("odo", None)
    with pytest.raises(ForbiddenError, match="agent_id"):
        narrow.narrowed(None, "scribe")


@pytest.mark.parametrize(
    ("scope", "fields", "subject", "owner"),
    [
        (Scope("ines"), {}, "user:odo", INES),
        (WHOLE_TENANT, {"user_id": "ines"}, "user:odo", INES),
        (WHOLE_TENANT, {}, "user:odo", Owner("odo")),
        (WHOLE_TENANT, {}, "person:odo", NOBODY),
        (Scope("ines", "scout"), {}, None, Owner("ines", "scout")),
        (Scope("ines", "scout"), {"shared": True}, None, INES),
    ],
)
def test_the_owner_is_the_scopes_else_the_requests_else_the_subjects(scope, fields, subject, owner):
    assert scope.owner_for(Owned(**fields), subject) == owner


@pytest.mark.parametrize(
    ("scope", "fields", "agent"),
    [
        (WHOLE_TENANT, {}, None),
        (WHOLE_TENANT, {"default_agent": True}, "default"),
        (WHOLE_TENANT, {"default_agent": True, "agent_id": "scout"}, "scout"),
        (Scope(None, "scout"), {"default_agent": True}, "scout"),
    ],
)
def test_the_default_agent_stands_in_only_if_asked_for_and_none_is_named(scope, fields, agent):
    assert agent_named(Submission(correlation_id="c", candidates=[], **fields), scope) == agent


def test_a_writer_cannot_audit_and_an_auditor_cannot_write():
    roles = ("reader", "writer", "auditor", "admin")
    assert {role: [need for need in roles if may_act_as(role, need)] for role in roles} == {
        "reader": ["reader"],
        "writer": ["reader", "writer"],
        "auditor": ["reader", "auditor"],
        "admin": [*roles],
    }


@pytest.mark.parametrize("role", ["auditor", "admin"])
def test_an_auditor_or_admin_is_bound_to_nobody(role):
    with pytest.raises(ValidationError, match="role"):
        require_bindable(role, Scope("ines"))
