"""Tells small talk, which keeps a conversation going, from a turn that says something.

It goes by kinds of words, not by phrases, and needs no model. It knows English: a turn in another
language is never taken for small talk.
"""

import re
from itertools import filterfalse

_GRAMMAR = """a about actually after again all already also always am an and another any anything
    anyway are around as at away back be because been before being bit both but by can could d did
    didn do does doesn doing don done else even ever everything far for forward from further get
    gets getting go goes going gonna got guess had has have having he her here him his how i if in
    indeed into is isn it its just keep keeping kind let like ll looking lot m make makes me mean
    might more most much my need needed not nothing now of off on once one or other our out over
    pretty probably quite re really s same seems she should so some something soon still such
    suppose t than that the their them then there these they thing things think this those though
    thought through to today too totally u up us ve very want was way we were what when whenever
    where which who why will with won would ya yet you your yourself"""
_ASSENT = """absolutely agree agreed alright certainly correct course definitely exactly nah never
    no nope ok okay right sure true yea yeah yep yes yup"""
_COURTESY = {
    "assent": _ASSENT,
    "acknowledgement": """fair gotcha noted point sense sound sounds understand understanding
        understood""",
    "greeting and parting": """bye care catch ciao day farewell goodbye goodnight greetings hello
        hey hi hiya howdy later see take yo""",
    "thanks and apology": """anytime apologies appreciate appreciated cheers congrats
        congratulations grateful luck please pleasure problem sorry thank thanks thx welcome wish
        worries""",
    "exclamation": "ah aha aw ha haha hm hmm huh lol oh ooh oops uh um well whoa wow",
    "appraisal": """amazing awesome best better brilliant cool enjoy enjoyed excellent fantastic
        fascinating fine glad good great happy helpful informative interesting lovely nice perfect
        sweet useful wonderful""",
    "talk about the talk": """answer ask asking assist assistance chat chatting conversation
        discussion explaining explanation feel free hear help helped helping helps hope hoping idea
        info information know mind question questions reach share sharing speak talk talking tell
        try wondering""",
}
_GRAMMAR_WORDS, _ASSENT_WORDS = frozenset(_GRAMMAR.split()), frozenset(_ASSENT.split())
_COURTESY_WORDS = frozenset(word for words in _COURTESY.values() for word in words.split())
_FIRST_PERSON, _NEGATION = frozenset({"i", "my", "we", "our"}), frozenset({"not", "t", "never"})
_SENTENCE = re.compile(r"[^.!?？\n]+[?？]?")
_WORD = re.compile(r"[^\W_]+")
_LONGEST_CHARACTERS = 300
_ENOUGH_WORDS = 3


def is_small_talk(text: str) -> bool:
    """Whether none of its sentences says anything."""
    return len(text) <= _LONGEST_CHARACTERS and not any(map(_informs, _SENTENCE.findall(text)))


def is_slight(text: str) -> bool:
    """Whether it has too few words of substance to be shown for its neighbour's sake."""
    words = set(_WORD.findall(text[:_LONGEST_CHARACTERS].lower()))
    substance = words - _GRAMMAR_WORDS - _COURTESY_WORDS
    return len(substance) < _ENOUGH_WORDS and all(map(str.isascii, substance))


def states_something(text: str) -> bool:
    """Whether it says anything outside its questions."""
    return any(_informs(found[0]) for found in _SENTENCE.finditer(text) if not _asks(found[0]))


def asks_something(text: str) -> bool:
    """Whether it has a question that is more than a courtesy, such as "How are you?"."""
    return any(_informs(found[0]) for found in _SENTENCE.finditer(text) if _asks(found[0]))


def answers(text: str, question: str) -> bool:
    """Even "yes" or "I do" says something after a real question, and "thanks" does not."""
    if not asks_something(question):
        return False
    words = set(_WORD.findall(text.lower()))
    return not (is_small_talk(text) and words.isdisjoint(_ASSENT_WORDS) and words & _COURTESY_WORDS)


def _asks(sentence: str) -> bool:
    return sentence.endswith(("?", "？"))


def _informs(sentence: str) -> bool:
    """Words of substance must outnumber courtesies. About oneself, one is enough, or a denial."""
    words = _WORD.findall(sentence.lower())
    rest = [*filterfalse(_GRAMMAR_WORDS.__contains__, words)]
    substance = [*filterfalse(_COURTESY_WORDS.__contains__, rest)]
    if not _FIRST_PERSON.isdisjoint(words):
        denies = not _NEGATION.isdisjoint(words) and not _ASSENT_WORDS.issuperset(rest)
        return bool(substance) or denies
    return 2 * len(substance) > len(rest) or any(not word.isalpha() for word in substance)
