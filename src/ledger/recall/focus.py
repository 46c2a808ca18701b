"""What a long query asks. Agents send whole prompts, in which the question is one sentence."""

from ledger.recall.pieces import sentences_of

_LONG_CHARACTERS = 300
_MOST_QUESTIONS = 2
_SENTENCES_OF_A_MESSAGE = 3


def focus_of(query: str) -> list[str]:
    """Its last questions, or else its first sentence, and its last. A short query has none."""
    if len(query) <= _LONG_CHARACTERS:
        return []
    sentences = _worded_sentences(query)
    questions = [one for one in sentences if "?" in one[-3:] or one.endswith(("？", "؟"))]
    return list(dict.fromkeys([*(questions[-_MOST_QUESTIONS:] or sentences[:1]), *sentences[-1:]]))


def readings_of(query: str) -> list[str]:
    """A record is as close to a query in meaning as to the closest of these."""
    return [query, *focus_of(query)]


def is_message(query: str) -> bool:
    """Whether it reads as a message in a chat. A question, even with an instruction, is shorter."""
    return len(_worded_sentences(query)) >= _SENTENCES_OF_A_MESSAGE


def _worded_sentences(query: str) -> list[str]:
    return [sentence.strip() for sentence in sentences_of(query) if any(map(str.isalnum, sentence))]
