"""From text to terms, in the same way for a record and for a query."""

import re
import unicodedata
from functools import lru_cache
from hashlib import blake2b

from Stemmer import Stemmer

from ledger.domain.core.unicode import normalize

_UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"  # Thai, Lao, Myanmar, Khmer
    "\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003134f"  # kana, Han
    "\uac00-\ud7a3"  # Hangul, whose particles join the word
)
HAN = re.compile("[\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003134f]")
_INDIC = "\u0900-\u0963\u0966-\u0dff"  # Their vowel signs are not letters to `re`.
_SIGNED = r"[a-z][+#]{1,2}(?![a-z0-9])"  # C++, F#, A+
_RUNS = re.compile(
    rf"([{_UNSPACED}]+)|({_SIGNED}|(?:[^\W_{_UNSPACED}]|[{_INDIC}])+|[\U0001f300-\U0001faff])"
)
_ASCII_WORDS = re.compile(rf"{_SIGNED}|[a-z0-9]+")
_ALL_ELSE_TO_SPACES = bytes(byte if chr(byte).isalnum() else ord(" ") for byte in range(256))
_MAY_HAVE_THOUSANDS = re.compile(r"[,'’]\d{3}")
_THOUSANDS = re.compile(r"(?<![\d.,'’])\d{1,3}(?:[,'’]\d{3})+(?!\d)")
_NEGATED = re.compile(r"n['’]t\b")
_SHORTENED = re.compile(r"\b(?:ca|wo|sha|ai)(?=n['’]t\b)")
_SYLLABLE_AND_PARTICLE = re.compile("[\uac00-\ud7a3][은는이가을를에도의와과]")
_ACCENTS = re.compile("[\u00ad\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u200b-\u200d\u2060\ufeff]")
_PLAIN_LETTERS = str.maketrans({"ł": "l", "ø": "o", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})
_LONGEST_STEMMED = 40
_EMPTY_DIGEST = blake2b(digest_size=8)
_STEMMERS = {"LATIN": "english", "CYRILLIC": "russian", "GREEK": "greek", "ARABIC": "arabic"}

# In an agent's memory nearly everything is about "the user", so that word says nothing either.
STOP_WORDS = frozenset(
    """a about after again all also am an and any are as at be because been before being both but
    by can could d did do does doing during each for from had has have having he her here hers
    herself him himself his how i if in into is it its itself just ll m many me more most much my
    myself no nor not of off on once only or other our ours out over re s same she should so some
    such t than that the their theirs them themselves then there these they this those through to
    too under until up us user ve very was we were what when where which while who whom whose why
    will with would you your yours yourself
    的 了 吗 嗎 呢 吧 是 在 有 我 你 您 他 她 它 们 們 这 這 那 哪 什 么 麼 谁 誰 不 和 也 都 就
    个 個 一 很 私 何""".split()  # noqa: SIM905 - easier to read and to keep than a list
)
# Forms that no stemmer can relate, each after its plain form.
_IRREGULAR = {
    form: plain
    for plain, *forms in map(
        str.split,
        """become became, begin began begun, break broke broken, bring brought, build built,
        buy bought, catch caught, child children, choose chose chosen, come came, draw drew drawn,
        drink drank, drive drove driven, eat ate eaten, fall fell fallen, feed fed, feel felt,
        fight fought, find found, fly flew flown, foot feet, forget forgot forgotten,
        get got gotten, give gave given, go went gone goes, grow grew grown, hear heard, hold held,
        keep kept, know knew known, lose lost, make made, man men, meet met, mouse mice, pay paid,
        ride rode ridden, run ran, say said, see saw seen, sell sold, send sent, sing sang sung,
        sleep slept, speak spoke spoken, spend spent, steal stole stolen, swim swam,
        take took taken, teach taught, tell told, think thought, throw threw thrown, tooth teeth,
        wear wore worn, win won, woman women, write wrote written""".split(","),  # noqa: SIM905
    )
    for form in forms
}


def words_of(text: str, *, query: bool = False) -> list[str]:
    """Without case, accents or punctuation.

    Scripts without spaces give overlapping pairs of characters. One Han character can be a word,
    so records also give those singly.
    """
    if text.isascii():
        bare = _spelled_out(text.lower())
        if "+" in bare or "#" in bare:
            return _ASCII_WORDS.findall(bare)
        return (
            bare.encode().translate(_ALL_ELSE_TO_SPACES).decode().split()
        )  # The same, but faster.
    bare = _spelled_out(_ACCENTS.sub("", normalize("NFKD", text).casefold()))
    words: list[str] = []
    for run, word in _RUNS.findall(normalize("NFC", bare).translate(_PLAIN_LETTERS)):
        if word or len(run) == 1:
            words.append(word or run)
        else:
            words += [run[start : start + 2] for start in range(len(run) - 1)]
            words += () if query else HAN.findall(run)
            words += run[0] if _SYLLABLE_AND_PARTICLE.fullmatch(run) else ()
    return words


def _spelled_out(text: str) -> str:
    """So that "don't" and "won't" leave no Don and no win, and 1,250 is one number."""
    if "n't" in text or "n’t" in text:
        text = _NEGATED.sub(" not", _SHORTENED.sub("", text))
    if not _MAY_HAVE_THOUSANDS.search(text):
        return text
    return _THOUSANDS.sub(lambda number: re.sub(r"\D", "", number[0]), text)


def term_for(*parts: str) -> int:
    """The same number in every process, so that an index can be saved."""
    digest = _EMPTY_DIGEST.copy()  # That is quicker than making one.
    digest.update("\0".join(parts).encode("utf-8", "surrogatepass"))
    return int.from_bytes(digest.digest(), signed=True)


@lru_cache(maxsize=100_000)
def term_of(word: str) -> int:
    """A word's stem, as a number."""
    if word in STOP_WORDS:
        # Else "use" and "us", or "willing" and "will", would be one.
        return term_for("common", word)
    return term_for("stem", stem_of(word) if word.isalpha() else word)


@lru_cache(maxsize=20_000)
def stem_of(word: str) -> str:
    if not word.isalpha() or len(word) > _LONGEST_STEMMED:
        return word
    if (language := _STEMMERS.get("LATIN" if word.isascii() else script_of(word[0]))) is None:
        return word
    # A stemmer has state. A shared one would need a lock, which a fork could leave held.
    stem: str = Stemmer(language, maxCacheSize=0).stemWord(_IRREGULAR.get(word, word))
    return stem


def script_of(letter: str) -> str:
    return unicodedata.name(letter, "").partition(" ")[0]
