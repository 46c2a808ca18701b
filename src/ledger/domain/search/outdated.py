"""The part of a memory that states a belief is outdated when that belief no longer holds."""

import re
from collections.abc import Sequence

from msgspec import Struct

from ledger.domain.beliefs.beliefs import slot_of
from ledger.domain.beliefs.contests import is_over
from ledger.domain.core.likeness import as_text, folded_text
from ledger.domain.core.scope import USER_PREFIX
from ledger.domain.core.values import canonical
from ledger.domain.intake.quotes import Words, span_in
from ledger.domain.search.passages import Clauses, Span, overlap
from ledger.wire.beliefs import Belief
from ledger.wire.memories import Memory
from ledger.wire.time import Time

# These know English. In another language, any clause that has the value counts.
_OF_ONESELF = re.compile(r"\b(?:i|we|you)\b", re.IGNORECASE)
_OF_ANOTHER = re.compile(
    r"\b(?:he|she|they|his|her|their|(?:my|our|your) (?:\w+ )?(?:mother|mom|mum|father|dad|parent"
    r"|sister|brother|son|daughter|wife|husband|partner|aunt|uncle|cousin|\w*friend|boss|colleague"
    r"|neighbou?r|grand\w+)s?)\b",
    re.IGNORECASE,
)
_OF_THE_PAST = re.compile(r"\b(?:was|were|went|grew|used to)\b", re.IGNORECASE)
_SHORTEST_TELLING_VALUE = 3


class Outdated(Struct, frozen=True):
    """What is outdated in a memory: some `parts`, or without any, all. `current` hold instead."""

    parts: list[str]
    current: list[Belief]


class Lapse(Struct, frozen=True):
    """A belief that no longer holds, with the memories that it is derived from."""

    belief: Belief
    sources: Sequence[Memory]
    successor: Belief | None
    current: Sequence[Belief]


def outdating(facts: Sequence[Belief], now: Time) -> list[Belief]:
    """Those of one memory's beliefs that no longer hold.

    What an undo retracted does not count, nor does a belief that was restored or has resumed.
    """
    over = [one for one in facts if is_over(one, now) and not one.undone]
    if not over:
        return []
    standing = {(slot_of(one), canonical(one.value)) for one in facts if not is_over(one, now)}
    return [one for one in over if (slot_of(one), canonical(one.value)) not in standing]


def source_of(fact: Belief, clauses: Clauses, standing: Sequence[Belief]) -> list[Span]:
    """Where a memory states a belief that is derived from it.

    Without the value's words or a quote, that is all but what its `standing` beliefs state.
    """
    spans = clauses.stating(fact.value)
    if len(spans) != 1 and fact.quote and (quoted := span_in(fact.quote, clauses.text)):
        return [span for span in spans if overlap(span, quoted)] or [quoted]
    if spans:
        return [span for span in spans if _is_of_the_subject(fact, clauses, span)] or spans
    kept = {span for belief in standing for span in clauses.stating(belief.value)}
    rest = [clause for clause in clauses.spans if not any(overlap(clause, span) for span in kept)]
    return rest or clauses.spans


def repeats_of(lapse: Lapse, memory: Memory, clauses: Clauses) -> list[Span]:
    """Where a memory has the old value without a link to it, and nothing that holds instead.

    That counts in the assistant's echo of a source, and in what came before a correction.
    """
    belief = lapse.belief
    is_echo = any(_is_reply_after(memory, source) for source in lapse.sources)
    if not (_is_within_reach(belief, memory) and (is_echo or _is_before_correction(memory, lapse))):
        return []
    words = clauses.words((0, len(clauses.text)))
    if not words.support(belief.value) or any(words.support(new.value) for new in lapse.current):
        return []
    in_its_thread = is_echo and any(memory.thread == source.thread for source in lapse.sources)
    if not (in_its_thread or _names_the_matter(belief, words)):
        return []
    spans = [s for s in clauses.stating(belief.value) if _is_of_the_subject(belief, clauses, s)]
    return spans if is_echo else [s for s in spans if _is_a_claim(belief, clauses.text[slice(*s)])]


def _is_within_reach(belief: Belief, memory: Memory) -> bool:
    return (
        belief.user_id == memory.user_id
        and belief.project in (None, memory.project)
        and (memory.agent_id is None or belief.agent_id in (None, memory.agent_id))
    )


def _is_reply_after(memory: Memory, source: Memory) -> bool:
    is_reply = (memory.role or memory.speaker) == "assistant"
    return is_reply and memory.occurred_at >= source.occurred_at


def _is_before_correction(memory: Memory, lapse: Lapse) -> bool:
    """A caller's change counts too. An extractor has linked the turns that it read."""
    belief, successor = lapse.belief, lapse.successor
    if successor is None:
        return False
    if belief.corrected:
        return memory.position < successor.position or memory.occurred_at < successor.recorded_at
    is_earlier = belief.valid_to is not None and memory.occurred_at < belief.valid_to
    return is_earlier and successor.extractor is None


def _names_the_matter(belief: Belief, words: Words) -> bool:
    """A bare number could mean anything, and so could a value without whom it is about."""
    is_of_the_user = belief.subject == f"{USER_PREFIX}{belief.user_id}"
    if not (is_of_the_user or _has_any(words, belief.subject.rpartition(":")[2])):
        return False
    text = as_text(belief.value)
    is_telling = any(map(str.isalpha, text)) and len(text.encode()) >= _SHORTEST_TELLING_VALUE
    return (is_telling and not isinstance(belief.value, bool)) or _has_any(words, belief.predicate)


def _has_any(words: Words, name: str) -> bool:
    return any(words.support(word) for word in re.split(r"[\W_]+", name))


def _is_of_the_subject(belief: Belief, clauses: Clauses, span: Span) -> bool:
    """Where a user's sister lives does not say where the user does."""
    clause = clauses.text[slice(*span)]
    other = _OF_ANOTHER.search(clause)
    if other is None or belief.subject != f"{USER_PREFIX}{belief.user_id}":
        return True
    return bool(_OF_ONESELF.search(clause)) or _has_any(Words(other[0]), belief.predicate)


def _is_a_claim(belief: Belief, clause: str) -> bool:
    """A question claims nothing, and what was so stays true when the world changes."""
    if clause.endswith(("?", "？")):
        return False
    return belief.corrected or not _OF_THE_PAST.search(clause)


def takes_place_of(holder: Belief, chain: Sequence[Belief], agent_id: str | None) -> bool:
    """For a reader who is this agent. `chain` is a belief, then some that replaced it in turn.

    Among many values, only one that the chain has had takes its place.
    """
    last = chain[-1]
    is_alike = all(
        getattr(holder, name) == getattr(last, name) for name in ("user_id", "project", "subject")
    ) and folded_text(holder.predicate) == folded_text(last.predicate)
    if not is_alike or (agent_id is None and holder.agent_id != last.agent_id):
        return False
    if "one" in (holder.cardinality, last.cardinality):
        return True
    return canonical(holder.value) in {canonical(one.value) for one in chain}
