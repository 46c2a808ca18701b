"""Every endpoint, for the server and the SDKs. `@serves` binds a use case to each."""

from ledger.wire import (
    agents,
    audit,
    beliefs,
    calibration,
    context,
    conversations,
    corrections,
    decisions,
    disclosures,
    documents,
    erasure,
    extraction,
    hindsight,
    holds,
    intake,
    keys,
    knowledge,
    log,
    memories,
    merges,
    people,
    profiles,
    recall,
    reflex,
    relationships,
    reminders,
    retention,
    shares,
    signals,
    signing_keys,
    subscriptions,
    webhooks,
)
from ledger.wire.common import Input, Items, Owned, Page, Paged, PagedPast, Past, Scoped
from ledger.wire.endpoint import Endpoint

HEALTH = Endpoint("GET", "/health", Input, log.Health)
READY = Endpoint("GET", "/ready", Input, log.Health)
PROBES = (HEALTH, READY)
"""These need no key, and have no use case."""

BELIEFS_CREATE = Endpoint(
    "POST", "/v1/assertions", beliefs.Assertion, beliefs.Belief, 201, unless_created=200
)
BELIEFS_CREATE_MANY = Endpoint(
    "POST", "/v1/assertions/batch", beliefs.AssertionBatch, Items[beliefs.Belief], 201
)
BELIEFS_QUERY = Endpoint("GET", "/v1/assertions", beliefs.BeliefQuery, Page[beliefs.Belief])
BELIEFS_GET = Endpoint("GET", "/v1/assertions/{id}", Past, beliefs.Belief)
BELIEFS_UPDATE = Endpoint("PATCH", "/v1/assertions/{id}", beliefs.Amendment, beliefs.Belief)
BELIEFS_HISTORY = Endpoint("GET", "/v1/assertions/{id}/history", PagedPast, Page[log.HistoryLine])
BELIEFS_SUPERSEDE = Endpoint(
    "POST", "/v1/assertions/{id}/supersede", beliefs.Supersession, beliefs.Belief, 201
)
BELIEFS_RETRACT = Endpoint(
    "POST", "/v1/assertions/{id}/retract", beliefs.Retraction, beliefs.Belief
)

PREDICATES_DECLARE = Endpoint(
    "PUT", "/v1/predicates/{name}", beliefs.Declaration, beliefs.Predicate
)
PREDICATES_QUERY = Endpoint("GET", "/v1/predicates", PagedPast, Page[beliefs.Predicate])

RELATIONSHIPS_CREATE = Endpoint(
    "POST",
    "/v1/relationships",
    relationships.NewRelationship,
    relationships.Relationship,
    201,
    unless_created=200,
)
RELATIONSHIPS_QUERY = Endpoint(
    "GET", "/v1/relationships", relationships.RelationshipQuery, Page[relationships.Relationship]
)
RELATIONSHIPS_GET = Endpoint("GET", "/v1/relationships/{id}", Past, relationships.Relationship)
RELATIONSHIPS_END = Endpoint(
    "POST", "/v1/relationships/{id}/end", relationships.RelationshipEnd, relationships.Relationship
)
RELATIONSHIPS_RETRACT = Endpoint(
    "POST",
    "/v1/relationships/{id}/retract",
    relationships.RelationshipRetraction,
    relationships.Relationship,
)

SIGNALS_RECORD = Endpoint("POST", "/v1/signals", signals.NewSignal, signals.Signal, 201)
SIGNALS_SNAPSHOT = Endpoint("GET", "/v1/signals", signals.SignalQuery, signals.SignalSnapshot)
SIGNALS_SERIES = Endpoint(
    "GET", "/v1/signals/series", signals.SeriesQuery, Page[signals.SignalBucket]
)
SIGNALS_GET = Endpoint("GET", "/v1/signals/{id}", Past, signals.Signal)
SIGNALS_RESOLVE = Endpoint(
    "POST", "/v1/signals/{id}/resolve", signals.SignalResolution, signals.Signal
)

DECISIONS_RECORD = Endpoint(
    "POST", "/v1/decisions", decisions.DecisionBatch, decisions.DecisionReceipt
)
DECISIONS_QUERY = Endpoint(
    "GET", "/v1/decisions", decisions.DecisionQuery, Page[decisions.Decision]
)
DECISIONS_CSV = Endpoint(
    "GET", "/v1/decisions.csv", decisions.DecisionFilter, bytes, media_type="text/csv"
)
DECISIONS_GET = Endpoint("GET", "/v1/decisions/{id}", Past, decisions.Decision)
OUTCOMES_QUERY = Endpoint("GET", "/v1/outcomes", decisions.OutcomeQuery, Page[decisions.Outcome])

CALIBRATION = Endpoint(
    "GET", "/v1/calibration", calibration.CalibrationQuery, calibration.Calibration
)
CALIBRATION_SERIES = Endpoint(
    "GET",
    "/v1/calibration/series",
    calibration.CalibrationSeriesQuery,
    Page[calibration.CalibrationBucket],
)
CALIBRATION_ESTIMATE = Endpoint(
    "GET", "/v1/calibration/estimate", calibration.EstimateQuery, calibration.CalibrationEstimate
)
REFLEX_POLICY = Endpoint(
    "GET", "/v1/reflex-policy", reflex.ReflexQuery, reflex.ReflexPolicy, etag=True
)

MESSAGES_ADD = Endpoint(
    "POST", "/v1/messages", conversations.NewMessages, conversations.Added, 201, unless_created=200
)
MESSAGES_QUERY = Endpoint("GET", "/v1/messages", conversations.ThreadQuery, Page[memories.Memory])

MEMORIES_CREATE = Endpoint("POST", "/v1/memories", memories.NewMemory, memories.Memory, 201)
MEMORIES_CREATE_MANY = Endpoint(
    "POST", "/v1/memories/batch", memories.MemoryBatch, Items[memories.Memory], 201
)
MEMORIES_QUERY = Endpoint("GET", "/v1/memories", memories.MemoryQuery, Page[memories.Memory])
MEMORIES_GET = Endpoint("GET", "/v1/memories/{id}", Scoped, memories.Memory)
MEMORIES_RETRACT = Endpoint(
    "POST", "/v1/memories/{id}/retract", memories.MemoryRetraction, memories.Memory
)
MEMORIES_LINK = Endpoint("POST", "/v1/memories/{id}/links", memories.NewLink, memories.Link, 201)
MEMORIES_ASSOCIATIONS = Endpoint(
    "GET", "/v1/memories/{id}/links", Paged, Page[memories.Association]
)
RECALL = Endpoint("POST", "/v1/recall", recall.RecallQuery, Items[recall.Hit])
FORGET = Endpoint("POST", "/v1/forget", corrections.Forgetting, corrections.Forgotten)
CORRECT = Endpoint("POST", "/v1/correct", corrections.NewCorrection, corrections.Corrected)
CONSOLIDATE = Endpoint(
    "POST", "/v1/consolidate", memories.ConsolidationRequest, memories.Consolidation
)

DOCUMENTS_PUT = Endpoint(
    "PUT", "/v1/documents/{key}", documents.NewDocument, documents.DocumentChange
)
DOCUMENTS_QUERY = Endpoint(
    "GET", "/v1/documents", documents.DocumentQuery, Page[documents.Document]
)
DOCUMENTS_DELETE = Endpoint("DELETE", "/v1/documents/{key}", Owned, documents.DocumentChange)

EXTRACTORS_QUERY = Endpoint("GET", "/v1/extractors", Past, Items[extraction.ExtractorScore])

INTAKE_SUBMIT = Endpoint("POST", "/v1/intake", intake.Submission, intake.IntakeResult)
INTAKE_QUERY = Endpoint("GET", "/v1/intake", intake.IntakeQuery, Page[intake.IntakeItem])
INTAKE_PENDING = Endpoint("GET", "/v1/intake/pending", intake.PendingQuery, Page[intake.IntakeItem])
INTAKE_STATS = Endpoint("GET", "/v1/intake/stats", Past, intake.IntakeStats)
INTAKE_ACKNOWLEDGE_ALL = Endpoint("POST", "/v1/intake/acknowledge-all", Scoped, intake.Acknowledged)
INTAKE_GET = Endpoint("GET", "/v1/intake/{id}", Past, intake.IntakeItem)
INTAKE_ACKNOWLEDGE = Endpoint("POST", "/v1/intake/{id}/acknowledge", Scoped, intake.IntakeItem)
INTAKE_RESOLVE = Endpoint(
    "POST", "/v1/intake/{id}/resolve", intake.IntakeResolution, intake.IntakeItem
)

AGENTS_CREATE = Endpoint("POST", "/v1/agents", agents.NewAgent, agents.Agent, 201)
AGENTS_QUERY = Endpoint("GET", "/v1/agents", PagedPast, Page[agents.Agent])
AGENTS_GET = Endpoint("GET", "/v1/agents/{id}", Past, agents.Agent)
AGENTS_UPDATE = Endpoint("PATCH", "/v1/agents/{id}", agents.AgentChange, agents.Agent)
AGENTS_DELETE = Endpoint("DELETE", "/v1/agents/{id}", Input, agents.Agent)
AGENTS_INSTRUCTIONS = Endpoint(
    "GET", "/v1/agents/{id}/instructions", Past, agents.AgentInstructions
)
AGENTS_HISTORY = Endpoint("GET", "/v1/agents/{id}/history", PagedPast, Page[log.HistoryLine])

PEOPLE_IDENTIFY = Endpoint("POST", "/v1/users/identify", people.Identification, people.Identity)
PEOPLE_REGISTER = Endpoint(
    "POST", "/v1/users/people", people.NewPerson, people.Person, 201, unless_created=200
)
PEOPLE_RECORD_RAPPORT = Endpoint("POST", "/v1/users/rapport", people.Rapport, signals.Signal, 201)

USERS_SET_PROFILE = Endpoint(
    "POST", "/v1/users/profiles", profiles.ProfileChange, profiles.Profile, 201, unless_created=200
)
USERS_PROFILES = Endpoint(
    "GET", "/v1/users/profiles", profiles.ProfileQuery, Page[profiles.Profile]
)

REMINDERS_CREATE = Endpoint("POST", "/v1/reminders", reminders.NewReminder, reminders.Reminder, 201)
REMINDERS_QUERY = Endpoint(
    "GET", "/v1/reminders", reminders.ReminderQuery, Page[reminders.Reminder]
)
REMINDERS_DISMISS_BY_CONTENT = Endpoint(
    "POST", "/v1/reminders/dismiss", reminders.Dismissal, Items[reminders.Reminder]
)
REMINDERS_GET = Endpoint("GET", "/v1/reminders/{id}", Past, reminders.Reminder)
REMINDERS_DISMISS = Endpoint("POST", "/v1/reminders/{id}/dismiss", Scoped, reminders.Reminder)

CONTEXT = Endpoint("GET", "/v1/context", context.ContextQuery, context.Context)
WHOAMI = Endpoint("GET", "/v1/me", Input, knowledge.Me)

KNOWLEDGE_PUT = Endpoint(
    "POST",
    "/v1/knowledge",
    knowledge.NewKnowledge,
    knowledge.KnowledgeObject,
    201,
    unless_created=200,
)
KNOWLEDGE_QUERY = Endpoint(
    "GET", "/v1/knowledge", knowledge.KnowledgeQuery, knowledge.KnowledgePage
)
KNOWLEDGE_LOOKUP = Endpoint(
    "GET", "/v1/knowledge/lookup", knowledge.KnowledgeLookup, knowledge.KnowledgeObject
)
KNOWLEDGE_SEARCH = Endpoint(
    "POST", "/v1/knowledge/search", knowledge.KnowledgeSearch, Items[knowledge.KnowledgeObject]
)
KNOWLEDGE_BRIEFING = Endpoint(
    "GET", "/v1/knowledge/briefing", knowledge.BriefingQuery, knowledge.Briefing
)
KNOWLEDGE_STATS = Endpoint("GET", "/v1/knowledge/stats", Past, knowledge.KnowledgeStats)
KNOWLEDGE_PROPOSALS = Endpoint(
    "GET", "/v1/knowledge/proposals", Scoped, Items[knowledge.ProjectSuggestion]
)
KNOWLEDGE_RECLASSIFY = Endpoint(
    "POST", "/v1/knowledge/reclassify", Scoped, Items[knowledge.ProjectSuggestion]
)
BOOTSTRAP_SEED = Endpoint("POST", "/v1/knowledge/bootstrap", knowledge.Seeds, knowledge.Seeded)
BOOTSTRAP_UNDO = Endpoint(
    "POST", "/v1/knowledge/bootstrap/undo", knowledge.SeedRemoval, knowledge.Unseeded
)
KNOWLEDGE_UPDATE = Endpoint(
    "PATCH", "/v1/knowledge/{id}", knowledge.KnowledgeChange, knowledge.KnowledgeObject
)
KNOWLEDGE_DELETE = Endpoint("DELETE", "/v1/knowledge/{id}", Input, knowledge.KnowledgeObject)

SHARES_CREATE = Endpoint(
    "POST", "/v1/shares", shares.NewShares, Items[shares.Share], 201, unless_created=200
)
SHARES_QUERY = Endpoint("GET", "/v1/shares", PagedPast, Page[shares.Share])
SHARES_REVOKE = Endpoint("POST", "/v1/shares/revoke", shares.ShareRevocation, Items[shares.Share])

SIGNING_KEYS_REGISTER = Endpoint(
    "POST",
    "/v1/signing-keys",
    signing_keys.NewSigningKey,
    signing_keys.SigningKey,
    201,
    unless_created=200,
)
SIGNING_KEYS_QUERY = Endpoint("GET", "/v1/signing-keys", Paged, Page[signing_keys.SigningKey])

DECISIONS_REPLAY = Endpoint(
    "GET", "/v1/decisions/{id}/replay", hindsight.DecisionReplayQuery, hindsight.DecisionReplay
)
MEMORIES_REPLAY = Endpoint("GET", "/v1/memories/{id}/replay", Scoped, hindsight.TurnReplay)
BELIEFS_IMPACT = Endpoint("GET", "/v1/assertions/{id}/impact", Scoped, hindsight.Impact)

STATUS = Endpoint("GET", "/v1/status", Input, log.LedgerStatus)
EVENTS = Endpoint("GET", "/v1/events", log.EventQuery, log.EventPage)
EVENTS_STREAM = Endpoint(
    "GET",
    "/v1/events/stream",
    log.EventQuery,
    log.EventPage,
    media_type="text/event-stream",
    summary="Follow the log as server-sent events. `Last-Event-ID` resumes.",
)
_SUBSCRIPTION = "/v1/subscriptions/{name}"
SUBSCRIPTIONS_START = Endpoint(
    "PUT", _SUBSCRIPTION, subscriptions.SubscriptionStart, subscriptions.Subscription
)
SUBSCRIPTIONS_ADVANCE = Endpoint(
    "PATCH", _SUBSCRIPTION, subscriptions.SubscriptionProgress, subscriptions.Subscription
)
SUBSCRIPTIONS_DELETE = Endpoint("DELETE", _SUBSCRIPTION, Input, subscriptions.Subscription)
SUBSCRIPTIONS_QUERY = Endpoint(
    "GET", "/v1/subscriptions", subscriptions.SubscriptionQuery, Items[subscriptions.Subscription]
)
REBUILD = Endpoint("POST", "/v1/projections/{name}/rebuild", Input, log.ProjectionStatus, 202)

CHECKPOINT = Endpoint("GET", "/v1/checkpoint", Input, audit.SignedCheckpoint)
PROOFS_INCLUSION = Endpoint("GET", "/v1/proofs/inclusion", audit.InclusionQuery, audit.Proof)
PROOFS_CONSISTENCY = Endpoint("GET", "/v1/proofs/consistency", audit.ConsistencyQuery, audit.Proof)
EXPORT = Endpoint("GET", "/v1/exports", audit.ExportQuery, bytes, media_type="application/x-ndjson")
MERGE = Endpoint("POST", "/v1/merges", merges.NewMerge, merges.Merged)
ERASE = Endpoint("POST", "/v1/erasures", erasure.NewErasure, erasure.Erasure)
DISCLOSURE = Endpoint("GET", "/v1/disclosure", disclosures.DisclosureQuery, disclosures.Disclosure)
DISCLOSURE_HTML = Endpoint(
    "GET", "/v1/disclosure.html", disclosures.DisclosureQuery, bytes, media_type="text/html"
)

HOLDS_CREATE = Endpoint("POST", "/v1/holds", holds.NewHold, holds.Hold, 201)
HOLDS_QUERY = Endpoint("GET", "/v1/holds", holds.HoldQuery, Page[holds.Hold])
HOLDS_RELEASE = Endpoint("DELETE", "/v1/holds/{id}", Input, holds.Hold)

RETENTION_SET = Endpoint(
    "PUT", "/v1/retention/rules/{kind}", retention.RetentionPeriod, retention.RetentionRule
)
RETENTION_QUERY = Endpoint("GET", "/v1/retention/rules", Input, Items[retention.RetentionRule])
RETENTION_REMOVE = Endpoint("DELETE", "/v1/retention/rules/{kind}", Input, retention.RetentionRule)
RETENTION_RUN = Endpoint(
    "POST", "/v1/retention/run", retention.RetentionRequest, retention.RetentionRun
)

WEBHOOKS_CREATE = Endpoint("POST", "/v1/webhooks", webhooks.NewWebhook, webhooks.Webhook, 201)
WEBHOOKS_QUERY = Endpoint("GET", "/v1/webhooks", Input, Items[webhooks.Webhook])
WEBHOOKS_DELETE = Endpoint("DELETE", "/v1/webhooks/{id}", Input, webhooks.Webhook)

KEYS_CREATE = Endpoint("POST", "/v1/keys", keys.NewKey, keys.Key, 201)
KEYS_QUERY = Endpoint("GET", "/v1/keys", keys.KeyQuery, Page[keys.Key])
KEYS_REVOKE = Endpoint("POST", "/v1/keys/{id}/revoke", Input, keys.Key)
KEYS_DELETE = Endpoint("DELETE", "/v1/keys/{id}", Input, keys.Key)


ALL = {name: one for name, one in globals().items() if isinstance(one, Endpoint)}
