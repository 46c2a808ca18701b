"""What /schema offers to send. Each works with an admin's key, once it has the ids that it needs.

Made up from the types alone, a request would break the rules between its fields.
"""

from typing import Any, NamedTuple

from ledger.wire import endpoints as e
from ledger.wire.common import Json
from ledger.wire.endpoint import Endpoint

_Fields = dict[str, Json]


class Example(NamedTuple):
    body: _Fields
    parameters: _Fields


def of(endpoint: Endpoint[Any]) -> Example:
    return Example(_BODIES.get(endpoint, {}), _PARAMETERS.get(endpoint, {}))


_INES: _Fields = {"user_id": "ines"}
_SCOUT: _Fields = {"agent_id": "scout"}
_FACT: _Fields = {"subject": "user:ines", "predicate": "location", "value": "Ghent"}
_MEMORY: _Fields = {**_INES, "content": "Ines keeps bees on her roof."}
_REMINDER: _Fields = {**_INES, "content": "Ask how the honey harvest went."}
_TOPIC: _Fields = {"subject": "hive frames", "predicate": "decided as"}
_DECISION: _Fields = {"id": "d1", "question": "route", "choice": "by bike", "confidence": 0.9}

_BODIES: dict[Endpoint[Any], _Fields] = {
    e.BELIEFS_CREATE: _FACT,
    e.BELIEFS_CREATE_MANY: {"items": [{**_FACT, "predicate": "hobby", "value": "bees"}]},
    e.BELIEFS_UPDATE: {"pinned": True},
    e.BELIEFS_SUPERSEDE: {"value": "Oslo", "reason": "She moved."},
    e.BELIEFS_RETRACT: {"reason": "It was about someone else."},
    e.PREDICATES_DECLARE: {"cardinality": "one"},
    e.RELATIONSHIPS_CREATE: {
        "from_subject": "user:ines",
        "relationship_type": "works_at",
        "to_subject": "org:quillworks",
    },
    e.SIGNALS_RECORD: {**_INES, "type": "frustration", "content": "The parcel is late again."},
    e.DECISIONS_RECORD: {
        "decisions": [_DECISION],
        "outcomes": [{"id": "o1", "decision_id": "d1", "actual": "by bike"}],
    },
    e.MESSAGES_ADD: {
        **_INES,
        "thread": "t1",
        "messages": [{"role": "user", "content": "We moved to Ghent last week."}],
    },
    e.MEMORIES_CREATE: _MEMORY,
    e.MEMORIES_CREATE_MANY: {"items": [_MEMORY]},
    e.MEMORIES_LINK: {"to": "ID_OF_ANOTHER_MEMORY"},
    e.RECALL: {**_INES, "query": "bees"},
    e.FORGET: {"id": "ID_OF_A_MEMORY", "reason": "She asked us to."},
    e.CORRECT: {"id": "ID_OF_A_MEMORY", "value": "Ines keeps wasps on her roof."},
    e.CONSOLIDATE: {"dry_run": True},
    e.DOCUMENTS_PUT: {
        "title": "Hives",
        "text": "# Winter\nKeep them shut.",
        "visibility": "public",
    },
    e.INTAKE_SUBMIT: {
        **_SCOUT,
        "correlation_id": "turn-1",
        "candidates": [_FACT, {**_FACT, "value": "Tartu"}],
    },
    e.INTAKE_ACKNOWLEDGE_ALL: _SCOUT,
    e.INTAKE_RESOLVE: {"action": "replace", "reason": "She moved."},
    e.AGENTS_CREATE: {"id": "scout", "name": "Scout", "description": "You help beekeepers."},
    e.AGENTS_UPDATE: {"instructions": ["Be brief."]},
    e.PEOPLE_IDENTIFY: {**_INES, "display_name": "Ines"},
    e.PEOPLE_REGISTER: {**_INES, "name": "Petra", "relationship": "works_with"},
    e.PEOPLE_RECORD_RAPPORT: {**_INES, "type": "gratitude", "value": "Thanked us for the tip."},
    e.USERS_SET_PROFILE: {"user_id": "petra", "email": "petra@example.org"},
    e.REMINDERS_CREATE: _REMINDER,
    e.REMINDERS_DISMISS_BY_CONTENT: _REMINDER,
    e.KNOWLEDGE_PUT: {**_INES, **_TOPIC, "object_value": "cedar"},
    e.KNOWLEDGE_SEARCH: {**_INES, "query": "frames"},
    e.BOOTSTRAP_SEED: {**_INES, "items": [{**_TOPIC, "subject": "paint", "object_value": "none"}]},
    e.BOOTSTRAP_UNDO: {**_INES, "dry_run": True},
    e.KNOWLEDGE_UPDATE: {"pinned": True},
    e.SHARES_CREATE: {**_INES, "recipient": "petra", "ko_hashes": ["ID_OF_AN_OBJECT"]},
    e.SHARES_REVOKE: {**_INES, "recipient": "petra"},
    e.SIGNING_KEYS_REGISTER: {
        **_INES,
        "public_key": "11qYAYKxCrfVS/7TyWQHOg7hcvPapiMlrwIaaPcHURo=",
    },
    e.MERGE: {**_INES, "log": "laptop/default"},
    e.ERASE: {**_INES, "dry_run": True},
    e.HOLDS_CREATE: {**_INES, "reference": "case-481"},
    e.RETENTION_SET: {"days": 36500},
    e.RETENTION_RUN: {"dry_run": True},
    e.SUBSCRIPTIONS_START: {"types": "belief.*"},
    e.SUBSCRIPTIONS_ADVANCE: {"after": 0, "position": 1},
    e.KEYS_CREATE: {"role": "reader"},
    e.WEBHOOKS_CREATE: {"url": "https://receiver.invalid/hooks", "types": ["reflex.suspended"]},
}

_PARAMETERS: dict[Endpoint[Any], _Fields] = {
    e.PREDICATES_DECLARE: {"name": "favourite_honey"},
    e.DOCUMENTS_PUT: {"key": "hives.md"},
    e.DOCUMENTS_DELETE: {"key": "hives.md"},
    e.SIGNALS_SNAPSHOT: _INES,
    e.SIGNALS_SERIES: _INES,
    e.DECISIONS_GET: {"id": "d1"},
    e.DECISIONS_REPLAY: {"id": "d1"},
    e.CALIBRATION_ESTIMATE: {"question": "route", "confidence": 0.9},
    e.CONTEXT: _INES,
    e.EXPORT: _INES,
    e.MESSAGES_QUERY: {**_INES, "thread": "t1"},
    e.KNOWLEDGE_LOOKUP: {**_INES, **_TOPIC},
    e.REBUILD: {"name": "beliefs"},
    e.SUBSCRIPTIONS_START: {"name": "warehouse"},
    e.SUBSCRIPTIONS_ADVANCE: {"name": "warehouse"},
    e.SUBSCRIPTIONS_DELETE: {"name": "warehouse"},
    e.PROOFS_INCLUSION: {"position": 1},
    e.PROOFS_CONSISTENCY: {"from": 1},
    e.DISCLOSURE: _INES,
    e.DISCLOSURE_HTML: _INES,
    e.RETENTION_SET: {"kind": "signal"},
    e.RETENTION_REMOVE: {"kind": "signal"},
}
