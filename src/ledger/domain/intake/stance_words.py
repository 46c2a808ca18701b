"""The words by which a sentence negates, asks, supposes or agrees.

They cover English well, and the commonest words of some other languages. Each pattern is tried on
lower-case text with plain apostrophes.
"""

import re


def _any(words: str) -> str:
    """Alternatives are parted by white space, and "_" is a space within one."""
    return rf"\b(?:{'|'.join(words.split()).replace('_', ' ')})\b"


_PRONOUN = "(?:i|we|you|he|she|they|it|there)"

# A comma within "jazz, blues or rock" ends no clause.
CLAUSE_END = re.compile(
    rf",(?!\d)(?!(?: (?!{_PRONOUN}\b)[\w-]+(?: [\w-]+)?,?){{1,4}}? n?or\b)"
    r"|[;，；()]|:\s|\s[-–]\s|—|(?=¿)"
    rf"|(?={_any('but because since although though whereas so_i given_that now_that')})"
    rf"|(?={_any('pero sino porque mais aber sondern weil но а потому')}|但是|可是)"
)
PHRASE_START = re.compile(
    _any(
        """i we he she they it its it's that who which and when while until after before except
        without than just only y et und и"""
    )
)
OWNING = re.compile(r"(?<!not )\b(?:my|our)\b")
ANY_MORE = re.compile(_any("anymore any_more longer"))

# "No" also means "in the" in Portuguese, so it counts only in these places.
_NO = (
    r"(?:^\W*|\b(?:have|has|had|got|am|is|are|with|eat|and|ya|yo|y|que|pero) |'(?:m|s|re|ve) )no\b"
    r"|\bno (?=(?:longer|more|soy|es|estoy|está|tengo|tiene|vivo|vive|come|puedo|puede|me|le)\b)"
)
NEGATION = re.compile(
    _any(
        r"""not never neither nor cannot non(?!-.) \w+n't dont doesnt didnt isnt arent wasnt cant
        wont havent hasnt nunca jamás tampoco não nem pas jamais aucune? nicht kein\w* nie niet
        geen nooit inte ikke не нет ни никогда"""
    )
    + rf"|{_NO}|(?<!差)不(?![错錯久过過但仅僅少])|[没沒]"
)
LEADING_NEGATION = re.compile(r"(?:no longer|no|not|never|cannot|(?:does|do|is) not|\w+n't) ")
NEGATION_AFTER = re.compile(
    r" (?:nicht|niet)(?: mehr| meer)?\W*$| (?:is|are)(?:n't| not| no longer) (?:my|our|for me)\b"
    r"|[^\W\da-z]{0,6}(?:ない|ません|않|아니)"
)
NO_DENIAL = re.compile(
    r" ?(?:ever |even |really )?"
    + _any(
        """only just wait stop help beat resist believe forget mind miss bad regret get_enough
        get_over let_me go_wrong been_happier be_happier surprisingly expected imagined"""
    )
)
DOUBTING = re.compile(rf"\b(?:think|believe|say|said|true|like) (?:that )?{_PRONOUN}\b(?:'\w+)?")
FILLER = re.compile(
    _any(
        """a an the any really actually even ever very much big at in on of to for with from near be
        been am is are longer more going want or nor all job offer un una en de"""
    )
)
PLACING = re.compile(_any("at in near from with for around") + r" (?:the )?$")
BEING = re.compile(
    r"(?:(?:\bam|'m|\bis|'s|\bare|'re) (?:not|no longer)|n't be|isn't|aren't|no soy) (?:an? )?$"
)
PAST_NEGATION = re.compile(_any("didn't wasn't weren't hadn't couldn't never"))
TURNING = re.compile(
    r"\b(?:but|until)\b.*" + _any("now lately recently these_days grown turns_out")
)
NOT_YET = re.compile(_any("haven't hasn't yet"))

AVERSE = re.compile(r"dislik|\bhat(?:e|es|red)\b|avoid|allerg|alergi|intoleran|avers|аллерг")
NEGATIVE_NAME = re.compile(
    rf"{AVERSE.pattern}|restrict|exclu|unwanted|disinterest|constraint|limitation|\blacks?\b|"
    + _any("not no non never cannot cant dont doesnt least")
)
PAST_NAME = re.compile(_any("former formerly previous previously past ex old stopped quit used"))
TASK_NAME = re.compile(_any("tasks? todos? to_do reminders? shopping errands? pending"))
TENTATIVE_NAME = re.compile(
    r"consider|interest|aspir|\b(?:wish|want|hope|goal|dream|idea|possibl|potential|tentativ|maybe)"
)

_AUXILIARY = "(?:am|is|are|was|were|do|does|did|have|has|can|could|should|would|will|shall|may)"
_LEAD_IN = r"^\W*(?:(?:and|but|so|or|also|hey|ok) )?"
INVERTED = re.compile(rf"{_LEAD_IN}(?:(?:what|where|how|why) )?{_AUXILIARY}(?:n't)? (?:i|we)\b")
QUESTION_START = re.compile(
    rf"^\s*¿|{_LEAD_IN}(?:{_AUXILIARY}(?:n't)?|what|where|when|which|who|why|how|any)\b"
)
QUESTION_TAG = re.compile(rf"^\W*(?:right|correct|no|verdad|oder|{_AUXILIARY}n't {_PRONOUN})\W*$")
REQUEST = re.compile(
    r"\b(?:can|could|would|will) (?:you|we) (?:please |also |just |always )*"
    + _any(
        """add put remind call_me note remember forget switch change move update set use book
        schedule cancel remove delete erase drop keep stop mark cross take save ship reply answer
        upgrade downgrade make_a_note"""
    )
    + r"|\bplease\W*$|\b(?:puedes|podrías|peux-tu|kannst du|можешь)\b"
)
TAKEN_AS_TRUE = re.compile(
    r"^\W*(?:because|since|given that|now that)\b"
    r"|\b(?:mention(?:ed)?|t(?:ell|old) you|you know|remember|guess what) (?:that )?(?:i|we|my)\b"
    r"|\b(?:my|our) $"
)
AS_ONE = re.compile(r"^\W*(?:what|how|which|any)\b(?!.*\bwould\b).*\bas an? $")
OWNED_NAME = re.compile(
    r"\b(?:my|our) (?:(?!to |in |at |for )[\w-]+ ){1,2}$"
    r"|\b(?:my|our) (?:new )?(?:place|home|house|flat|apartment|office|job) (?:in|at) $"
)
STATEMENT = re.compile(rf"{_LEAD_IN}(?:i|we|my|our)\b")

IF = re.compile(
    _any("if unless whether in_case assuming wish_(?:i|we) se_eu wenn falls если якщо")
    + r"|^\W*si (?!por favor)|如果|假如|要是|もし|만약"
)
IMAGINING = re.compile(
    r"(?:^\W*|: |\b(?:let's|please|just|now|and|you|to) )"
    + _any("suppose supposing imagine pretend pretending hypothetically let's_say role-?play")
    + r"|^\W*say (?:i|we)\b"
    + r"|\b(?:write|play|bio)\b.{0,60}\b(?:character|persona|fictional)\b.{0,40}:"
    + rf"|{_any('imagina supongamos представь допустим angenommen')}"
)
MAYBE = re.compile(
    _any(
        r"""might maybe perhaps possibly could_be (?:i|we|he|she|they)_may considering
        thinking_(?:about|of)_\w+ing hop(?:e|ing)_to quizás? tal_vez peut-être
        vielleicht возможно"""
    )
)
SOME_DAY = re.compile(_any("someday some_day") + r"|(?:'d|would)\b.*\bone day")
WOULD = re.compile(r"\b(?:will|would|going to|gonna)\b|'(?:ll|d)\b|(?:'m|'re|\bam) \w+ing\b")
POLITE_IF = re.compile(r"\bif (?:you(?! were)|that|it helps|it's ok|possible|anything)")

STILL = re.compile(
    _any("still staying todavía sigo aún toujours immer_noch ещё еще") + "|仍然|还在"
)
LEAVING = re.compile(
    rf"(?:{NEGATION.pattern})(?: going to| yet| actually| really)? "
    + _any(
        r"""quit\w* leav\w+ left stop\w* cancel\w* sold sell\w* g[ia]v\w+_up
        mov\w+_(?:out|away|from) finish\w* done resign\w* dropp?\w*"""
    )
)
KEEPING = re.compile(rf"(?:{NEGATION.pattern})(?: ever| you| want you to)? (?:forget|delete|erase)")

ASSENT = re.compile(
    r"^\W*(?:(?:oh|ah|well|um|and|but) )?(?:"
    + _any(
        r"""yes yeah yep yup yea y sure ok okay alright fine right correct exactly indeed absolutely
        definitely certainly of_course perfect great good deal agreed confirm\w* please go_ahead
        go_for_it do_it do_that let's sounds_(?:good|great|right|fine|perfect) works that_works
        that's_(?:right|correct|it|fine|me|the_one) that_would_be both (?:that|this)_one
        the_(?:first|second|third|last|former|latter|\w+_one) i'll_take i'd_like_that
        (?:i|we|he|she|it|they)(?:_am|_do|_does|_did|_have|_has|_is|_are)(?=\W*$)
        sí si sim vale claro dale oui d'accord ja genau gerne sì certo tak evet да давай конечно
        хорошо"""
    )
    + "|是|对|對|好|可以|はい|ええ|네|예|نعم|כן|हाँ|👍)"
)
REFUSAL = re.compile(
    r"^\W*(?:no(?! problem| worries)|nope|nah|non|nein|não|нет|いいえ)\b|"
    + _any("maybe perhaps not never don't let_me_think think_about wait hold_on rather_stay")
    + "|不"
)
