"""Conventional subjects, predicates and relationship types. The ledger accepts any others too."""

import unicodedata
from enum import StrEnum

from ledger.domain.core.unicode import normalize
from ledger.wire.errors import ValidationError


class SubjectPrefix(StrEnum):
    USER = "user"
    PERSON = "person"
    AGENT = "agent"
    ORG = "org"
    TEAM = "team"
    PROJECT = "project"
    CONTEXT = "context"


class Predicates(StrEnum):
    NAME = "name"
    DISPLAY_NAME = "display_name"
    ROLE = "role"
    EMPLOYER = "employer"
    LOCATION = "location"
    TIMEZONE = "timezone"
    LANGUAGE = "language"
    PREFERENCE = "preference"
    INTEREST = "interest"
    SKILL = "skill"
    GOAL = "goal"
    NOTE = "note"


class OrgRelationship(StrEnum):
    """Between people. Each reads as "from, type, to"."""

    MANAGES = "manages"
    REPORTS_TO = "reports_to"
    MENTORS = "mentors"
    MENTORED_BY = "mentored_by"
    WORKS_WITH = "works_with"
    KNOWS = "knows"
    FRIEND_OF = "friend_of"
    SPOUSE_OF = "spouse_of"
    SIBLING_OF = "sibling_of"
    PARENT_OF = "parent_of"
    CHILD_OF = "child_of"


class EntityRelationship(StrEnum):
    """Between any subjects."""

    MEMBER_OF = "member_of"
    HAS_MEMBER = "has_member"
    WORKS_AT = "works_at"
    EMPLOYS = "employs"
    OWNS = "owns"
    OWNED_BY = "owned_by"
    PART_OF = "part_of"
    CONTAINS = "contains"
    DEPENDS_ON = "depends_on"
    REQUIRED_BY = "required_by"
    RELATED_TO = "related_to"


_PAIRS = {
    "manages": "reports_to",
    "mentors": "mentored_by",
    "parent_of": "child_of",
    "member_of": "has_member",
    "works_at": "employs",
    "owns": "owned_by",
    "part_of": "contains",
    "depends_on": "required_by",
}
_INVERSES = {
    **{str(kind): str(kind) for kind in (*OrgRelationship, *EntityRelationship)},
    **_PAIRS,
    **{second: first for first, second in _PAIRS.items()},
}


def inverse_of(relationship_type: str) -> str | None:
    """What a standard type is called from the other end."""
    return _INVERSES.get(relationship_type)


def slug(name: str) -> str:
    """Lower case, with one hyphen between words. Letters of every script stay as they are."""
    text = normalize("NFC", name.lower().replace("'", "").replace("’", ""))
    words = "".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in text).split()
    if not words:
        raise ValidationError("has no letter or digit to make a subject from")
    return "-".join(words)


def subject(prefix: str, name: str) -> str:
    """`person:sarah-johnson` for Sarah Johnson. The ids of users and agents are kept exactly."""
    is_id = prefix in (SubjectPrefix.USER, SubjectPrefix.AGENT)
    return f"{prefix}:{name if is_id else slug(name)}"
