"""Everything that a ledger does, in the one list that `Ledger` is built from."""

from ledger.domain.audit.erasure import LogErased
from ledger.domain.audit.signatures import LogKeyChanged
from ledger.projections.audit import holds as hold_model
from ledger.projections.audit import retention as retention_model
from ledger.projections.audit import tree as tree_model
from ledger.projections.beliefs import beliefs as belief_model
from ledger.projections.beliefs import chains as chain_model
from ledger.projections.beliefs import predicates as predicate_model
from ledger.projections.beliefs import relationships as relationship_model
from ledger.projections.conversations import conversations as conversation_model
from ledger.projections.decisions import calibration as calibration_model
from ledger.projections.decisions import decisions as decision_model
from ledger.projections.extraction import extraction as extraction_model
from ledger.projections.importing import imports as import_model
from ledger.projections.intake import agents as agent_model
from ledger.projections.intake import intake as intake_model
from ledger.projections.knowledge import shares as share_model
from ledger.projections.knowledge import signing_keys as signing_key_model
from ledger.projections.memories import memories as memory_model
from ledger.projections.people import profiles as profile_model
from ledger.projections.people import reminders as reminder_model
from ledger.projections.people import signals as signal_model
from ledger.projections.search import embeddings as embedding_model
from ledger.recall import embedders
from ledger.service.access import grants, identity, keys
from ledger.service.audit import (
    checkpoints,
    disclosures,
    erasure,
    exports,
    hindsight,
    hold_releases,
    holds,
    restore,
    retention,
)
from ledger.service.beliefs import beliefs, predicates, relationships
from ledger.service.conversations import messages
from ledger.service.core import events, subscriptions
from ledger.service.corrections import corrections
from ledger.service.decisions import calibration, decision_csv, decisions, reflex
from ledger.service.documents import documents
from ledger.service.engine import followers, rebuilds, receipts
from ledger.service.engine.ledger import Capability, Job
from ledger.service.extraction import scores, workers
from ledger.service.importing import expiries
from ledger.service.intake import agents, intake
from ledger.service.knowledge import bootstrap, knowledge, knowledge_search, shares, signing_keys
from ledger.service.memories import memories
from ledger.service.merging import merges
from ledger.service.operations import status
from ledger.service.people import people, reminders, signals, users
from ledger.service.search import consolidation, context, embeddings, recall, saved_indexes
from ledger.service.webhooks import backlog, deliveries, webhooks
from ledger.settings import Settings

_HOUR_SECONDS = 3600


def _extraction_jobs(settings: Settings) -> list[Job]:
    if settings.extractor is None:
        return []
    return [Job("extraction", 0.25, workers.start_due, due=workers.due)]


def _search_jobs(settings: Settings) -> list[Job]:
    jobs = [Job("saved_indexes", 10, saved_indexes.save_grown, due=saved_indexes.grown)]
    if embedders.name_of(settings) is not None:
        jobs.append(Job("embeddings", 0.5, embeddings.follow, due=embeddings.lagging))
        jobs.append(Job("refused_embeddings", _HOUR_SECONDS, embeddings.retry_refused))
    if hours := settings.consolidate_every_hours:
        jobs.append(Job("consolidation", hours * _HOUR_SECONDS, consolidation.consolidate_all))
    return jobs


# fmt: off
CAPABILITIES = (
    Capability(
        "beliefs",
        projections=[
            belief_model.PROJECTION, chain_model.PROJECTION, predicate_model.PROJECTION,
            relationship_model.PROJECTION,
        ],
        use_cases=[
            beliefs.create, beliefs.create_many, beliefs.get, beliefs.query, beliefs.history,
            beliefs.update, beliefs.supersede, beliefs.retract,
            predicates.declare, predicates.query,
            relationships.create, relationships.get, relationships.query, relationships.end,
            relationships.retract,
        ],
        retained={
            "belief": [belief_model.BELIEFS], "relationship": [relationship_model.RELATIONSHIPS],
        },
        disclosed={
            "facts": belief_model.BELIEFS, "relationships": relationship_model.RELATIONSHIPS,
        },
    ),
    Capability(
        "memories",
        projections=[memory_model.PROJECTION],
        use_cases=[
            memories.create, memories.create_many, memories.get, memories.query, memories.retract,
            memories.link, memories.associations,
        ],
        retained={"memory": [memory_model.MEMORIES]},
        disclosed={"memories": memory_model.MEMORIES},
    ),
    Capability(
        "conversations",
        projections=[conversation_model.PROJECTION],
        use_cases=[messages.add, messages.query],
        # A framework's session keeps its items as beliefs, and they go with the turns.
        retained={"turn": [memory_model.MEMORIES, belief_model.BELIEFS]},
    ),
    Capability("documents", use_cases=[documents.put, documents.query, documents.delete]),
    Capability("corrections", use_cases=[corrections.forget, corrections.correct]),
    Capability(
        "intake",
        projections=[intake_model.PROJECTION, agent_model.PROJECTION],
        use_cases=[
            intake.submit, intake.get, intake.query, intake.pending, intake.stats, intake.resolve,
            intake.acknowledge, intake.acknowledge_all,
            agents.create, agents.get, agents.query, agents.history, agents.instructions,
            agents.update, agents.delete,
        ],
        retained={"intake_item": [intake_model.INTAKE]},
        disclosed={"proposals": intake_model.INTAKE},
    ),
    Capability(
        "extraction",
        projections=[extraction_model.PROJECTION],
        use_cases=[scores.query],
        jobs=_extraction_jobs,
    ),
    Capability(
        "search",
        projections=[embedding_model.PROJECTION],
        use_cases=[recall.recall, context.build, consolidation.consolidate],
        jobs=_search_jobs,
    ),
    Capability(
        "decisions",
        projections=[calibration_model.PROJECTION],
        use_cases=[
            decisions.record, decisions.get, decisions.query, decisions.outcomes,
            decision_csv.export, calibration.measure, calibration.series, reflex.policy,
            reflex.estimate,
        ],
        retained={"decision": [decision_model.DECISIONS, decision_model.OUTCOMES]},
        disclosed={"decisions": decision_model.DECISIONS, "outcomes": decision_model.OUTCOMES},
    ),
    Capability(
        "people",
        projections=[profile_model.PROJECTION, signal_model.PROJECTION, reminder_model.PROJECTION],
        use_cases=[
            people.register, people.identify, people.record_rapport,
            users.set_profile, users.profiles,
            signals.record, signals.get, signals.resolve, signals.series, signals.snapshot,
            reminders.create, reminders.get, reminders.query, reminders.dismiss,
            reminders.dismiss_by_content,
        ],
        retained={"signal": [signal_model.SIGNALS], "reminder": [reminder_model.REMINDERS]},
        disclosed={
            "profiles": profile_model.PROFILES, "signals": signal_model.SIGNALS,
            "reminders": reminder_model.REMINDERS,
        },
    ),
    Capability(
        "knowledge",
        projections=[share_model.PROJECTION, signing_key_model.PROJECTION],
        use_cases=[
            knowledge.put, knowledge.lookup, knowledge.query, knowledge.briefing, knowledge.stats,
            knowledge.update, knowledge.delete,
            knowledge_search.search, knowledge_search.proposals, knowledge_search.reclassify,
            shares.create, shares.query, shares.revoke, signing_keys.register, signing_keys.query,
            bootstrap.seed, bootstrap.undo,
        ],
    ),
    Capability(
        "importing",
        projections=[import_model.PROJECTION],
        jobs=lambda _settings: [Job("expiries", 60, expiries.expire_all, due=expiries.due)],
    ),
    Capability("merging", use_cases=[merges.merge]),
    Capability(
        "audit",
        projections=[tree_model.PROJECTION, hold_model.PROJECTION, retention_model.PROJECTION],
        log_events=[LogErased, LogKeyChanged],
        use_cases=[
            checkpoints.checkpoint, checkpoints.inclusion, checkpoints.consistency,
            exports.selective, hindsight.replay_decision, hindsight.replay_turn, hindsight.impact,
            erasure.erase, disclosures.disclose, disclosures.document,
            holds.create, holds.query, hold_releases.release,
            retention.set_rule, retention.remove_rule, retention.query, retention.run,
        ],
        jobs=lambda settings: [
            Job("checkpoints", settings.checkpoint_interval_seconds, checkpoints.publish),
            Job("scrub", 5, erasure.scrub_job, due=erasure.unscrubbed),
            Job("retention", 24 * _HOUR_SECONDS, retention.expire_all),
        ],
        on_open=restore.recover,
    ),
    Capability(
        "webhooks",
        use_cases=[webhooks.create, webhooks.query, webhooks.delete],
        jobs=lambda _settings: [Job("webhooks", 0.5, deliveries.deliver, due=backlog.due)],
    ),
    Capability(
        "access",
        use_cases=[keys.create, keys.query, keys.revoke, identity.whoami],
        jobs=lambda _settings: [Job("grants", _HOUR_SECONDS, grants.expire)],
    ),
    Capability(
        "operations",
        use_cases=[
            status.status, events.events, rebuilds.request,
            subscriptions.start, subscriptions.advance, subscriptions.query, subscriptions.delete,
        ],
        jobs=lambda _settings: [
            Job("rebuilds", 0.5, rebuilds.work_on_waiting, due=rebuilds.waiting),
            Job("followers", 1, followers.follow, due=followers.lagging),
            Job("receipts", _HOUR_SECONDS, receipts.expire),
        ],
    ),
)
# fmt: on
