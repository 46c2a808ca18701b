"""Finding the sentences of a conversation that are worth remembering, by wording alone."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ledger.wire.secret_patterns import MARK
from ledger.wire.secrets import mask

_LEAST_WORDS, _MOST_CHARACTERS, _SUBJECT_WORDS = 4, 500, 8

_CUES = {
    predicate: re.compile(rf"\b(?:{cues})\b", re.IGNORECASE)
    for predicate, cues in {
        "preference is": r"i (?:\w+ )?prefer|i'd (?:rather|prefer)|my preference is|from now on|"
        r"i (?:always|never|hate|dislike|don't like)|(?:^|(?<=please )|(?<=we ))(?:always|never)"
        r"(?! mind)|please (?:don't|do not)",
        "decided as": r"let's (?:go with|use|stick with|switch to|keep)|(?:we|i)(?:'ve| have)? "
        r"(?:decided|chose|chosen|agreed|settled)|decided (?:to|on|against)|"
        r"we(?:'ll| will| should) (?:use|go with|keep|switch to)|"
        r"we(?:'re| are) going (?:with|to use)|the (?:plan|decision) is",
        "problem is": r"the (?:bug|issue|problem|root cause|blocker) (?:is|was)|"
        r"(?:doesn't|does not) work|(?:is|are) broken|"
        r"(?:fails?|crash(?:es)?) (?:with|because|when)",
        "established as": r"(?:the|our) (?:[\w-]+ ){0,2}(?:api|app|database|server|service|project|"
        r"repo|repository|backend|frontend|cache|queue|pipeline|cluster) "
        r"(?:is (?:at|on|in|hosted|written)|uses|runs (?:on|in|at)|lives (?:in|at|on)|listens on)|"
        r"deployed (?:at|to|on)",
    }.items()
}
_FENCED = re.compile(r"(`{3,}|~{3,}).*?(?:\1|\Z)", re.DOTALL)
# What the assistant's harness adds to a message, such as a command's output.
_INJECTED = re.compile(r"<([a-z]{1,20}(?:[-_][a-z]{1,20}){1,3})>.*?(?:</\1>|\Z)", re.DOTALL)
_NOT_PROSE = re.compile(r"( {4}|\t)(?!\s*([-*+]|\d+[.)]) )|\s*(#|\||>|\$ )")
_BULLET = re.compile(r"\s*([-*+•]|\d+[.)])\s+")
_SENTENCE_END = re.compile(
    r"(?:(?<=[.!?])|(?<=[.!?][\"')”]))(?<!\b[ei]\.[ge]\.)(?<!\bvs\.)(?<!\b[DM]r\.)(?<!\bcf\.)\s+"
)
# Leaving a sentence out destroys nothing, so talk of a password, or an opaque id, is reason enough.
_RISKY = re.compile(r"(?i:pass(?:word|wd|phrase|code)\b)|(?=[A-Za-z]{0,19}\d)[A-Za-z\d]{20}")
# "For now" and "for speed" name nothing that one choice fills, so an article must follow.
_CHOICE = re.compile(
    r"\b(?:use|go(?:ing)? with|switch to|chose|chosen|on) (?:\S+ ){1,3}for (?:the|our) "
    r"(?!moment|time being)([^,;]+?)(?: instead| after all)?(?:[,;]| because |$|[.!]$)",
    re.IGNORECASE,
)
_FILLER = frozenset({"a", "an", "the", "that", "to", "on", "is", "we", "i", "it", "for", "and"})


class NotableSentence(NamedTuple):
    """A later sentence with the same predicate and `topic` takes this one's place."""

    subject: str
    predicate: str
    sentence: str
    topic: str


def statements_in(message: str) -> Iterator[NotableSentence]:
    """Whole sentences of a user's message. One that may hold a secret is dropped."""
    for sentence in _sentences(mask(message)[0]):
        if MARK in sentence or _RISKY.search(sentence):
            continue
        if len(sentence) > _MOST_CHARACTERS or sentence.rstrip("\"')”").endswith(("?", ":")):
            continue
        for predicate, cues in _CUES.items():
            cue = cues.search(sentence.replace("’", "'"))
            if cue is None:
                continue
            if len(sentence.split()) >= _LEAST_WORDS:
                after = sentence[cue.end() :] if _leads(cue, predicate) else ""
                subject = _subject(after) or _subject(sentence)
                purpose = _purpose(sentence[cue.start() :]) if predicate == "decided as" else None
                yield NotableSentence(subject, predicate, sentence, purpose or subject)
            break


def _purpose(decision: str) -> str | None:
    """What a choice is for: in "use MySQL for the orders database", the orders database."""
    choice = _CHOICE.search(decision)
    topic = _subject(choice[1]).lower() if choice else ""
    return f"for {topic}" if topic else None


def _leads(cue: re.Match[str], predicate: str) -> bool:
    """Whether the topic follows the cue, as in "the bug is …" but not in "… is broken"."""
    if predicate == "problem is":
        return cue[0].lower().startswith("the")
    return predicate != "established as"


def _sentences(message: str) -> Iterator[str]:
    for unwanted in (_FENCED, _INJECTED):
        message = unwanted.sub("\n\n", message)
    passages: list[list[str]] = [[]]
    for line in message.splitlines():
        bullet = _BULLET.match(line)
        if _NOT_PROSE.match(line) or not line.strip():
            passages.append([])
        elif not bullet and line.lstrip()[0].islower():  # A wrapped line goes on with its sentence.
            passages[-1].append(line)
        else:
            passages.append([line[bullet.end() if bullet else 0 :]])
    for lines in passages:
        yield from _SENTENCE_END.split(" ".join(" ".join(lines).replace("**", "").split()))


def _subject(text: str) -> str:
    words = [word for one in text.split() if (word := one.strip(".,;:!`\"'()“”—–-"))]
    while words and words[0].lower() in _FILLER:
        del words[0]
    del words[_SUBJECT_WORDS:]
    while words and words[-1].lower() in _FILLER:
        del words[-1]
    return " ".join(words)[:100]
