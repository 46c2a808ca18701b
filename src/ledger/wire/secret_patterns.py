"""The patterns of passwords, keys and card numbers, for the Python and TypeScript SDKs alike.

In each pattern, the one group that matched is the secret. They use only syntax that means the same
in both languages. A repeat without a bound stands only where the match can no longer fail, or can
start only once in a run of characters, so a search takes linear time.

Patterns are listed under a cue, which is quick to find. They are tried only on a text that, in
lower case, has their cue.
"""

import re

MARK = "[masked]"


def _words(choices: str) -> str:
    """One of these, in any case. A flag would not do, as other parts of a pattern mind case."""
    cased = re.sub(r"(?<!\\)[^\W\d_](?![^\[]*\])", lambda c: f"[{c[0]}{c[0].upper()}]", choices)
    return f"(?:{cased})"


def _not_after(*texts: str) -> str:
    return "".join(f"(?<!{_words(text)})" for text in texts)


_GAP = r"[ \t\u00a0]"
_SOLID = r"[^ \t\r\n\u00a0\u3000-\u303f\uff0c\uff1b]"
_START = r"(?:(?<![A-Za-z0-9])|(?<=[a-z])(?=[A-Z]))"
_END = r"(?![\w-])"

_PASSWORD = _words("pass(?:word|wd|code)|pwd|pw")
_PHRASE = _words("pass ?phrase|(?:seed|recovery|backup)[ _-]?(?:phrase|words)|mnemonic phrase")
_KEY = _words(
    "(?:api|access|auth|bearer|refresh|secret|private|signing|ssh|encryption|licen[cs]e)"
    "[ _-]?(?:key|token)|(?:client|app|api|jwt|shared|webhook)[ _-]?secret"
    "|(?:recovery|backup)[ _-]?(?:code|key)"
)
_PIN = _words("pin|cv[vc]2?|security code")
_OTHER_KEYS = _not_after("primary", "foreign", "partition", "sort", "cache", "storage", "public")
_VARIABLE = f"[A-Z](?=_){_OTHER_KEYS}_(?:KEY|TOKEN|SECRET|PASS)|PGPASSWORD"
_NAMED = f"(?:{_START}(?:{_PASSWORD}|{_PHRASE}|{_KEY})|{_VARIABLE})"
_TRANSLATED = (
    "passwort|kennwort|wachtwoord|mot de passe|contraseña|senha|hasło|şifre|пароль|पासवर्ड"
    "|كلمة المرور|密码|密碼|パスワード|비밀번호"
)
KINDS = f"{_PASSWORD}|{_PHRASE}|{_KEY}|{_PIN}|{_words('card[ _-]?number')}"

# What stands between a secret's name and the secret: "password [for my bank] [is] ...".
_FOR = (
    rf"(?: {_words('(?:that )?(?:i|we) used?')})?"
    rf"(?: {_words('for|to|of|on|at')}(?: [^ \r\n:=,;]{{0,40}}[^ \r\n:=,;.!?]){{1,4}}?)?"
)
_BREAK = r"[ \t\u00a0\r\n]{1,4}"
_IS = (
    rf"{_FOR}(?: {_words('is now|is still|is|was|will be')}|['\u2019]s)"
    rf"(?: ?[:-]{_BREAK}|:|{_BREAK})"
)
_COLON = rf"{_FOR}(?:\\?['\"]|\*\*)?{_GAP}?[:\uff1a](?:\*\*)?{_GAP}{{0,8}}"
_EQUALS = rf"(?:\\?['\"]\]?)?{_GAP}{{0,8}}(?::=|=>|=(?!=)){_GAP}{{0,8}}"
_GIVEN = f"(?:{_IS}|{_EQUALS}|{_COLON})"

# Words that carry a sentence on, and so are not part of a password.
_GRAMMAR = (
    _words(
        "an?|the|and|but|or|so|if|as|at|by|in|on|of|to|for|from|with|without|within|using|via|when"
        "|while|because|since|until|before|after|then|than|that|this|these|those|which|what|where"
        "|how|why|i|it|its|we|you|he|she|they|my|your|his|her|our|their|not|no|never|now|also|too"
        "|very|really|quite|pretty|just|only|still|always|already|again|being|been|is|are|was|be"
        "|must|should|can|could|will|would|may|do|don|does|has|have|like|about|over|under|more|less"
        "|much|all|some|something|here|there|enough|today|please|thanks|btw|ok|okay|though|either"
        "|doesn|isn|[a-z]{4,20}ly(?= (?!and |but )[a-z])"
    )
    + r"(?=[ \t\r\n,;:)'\u2019]|[.!?](?![!-~])|$)"
)
# What people say about a password, as in "my password is expired".
_DESCRIPTION = (
    _words(
        "[a-z]{2,20}(?:ed|ing|ble|ive|ful|less|ous)|long|short|weak|strong|wrong|right"
        "|(?:in)?(?:correct|valid|secure)|(?:un)?(?:safe|known|set)|good|bad|fine|easy|hard|simple"
        "|complex|empty|blank|null|none|same|different|unique|old|new|secret|private|optional"
        "|mandatory|necessary|important|essential|crucial|critical|present|reset|sent|kept|lost"
        "|gone|stolen|written|forgotten|hidden|shown|given|taken|case-sensitive|due|out|up|one|plain"
        "|case|part|left|vital|complete|random|similar|equal|identical|free|ready|open"
    )
    + r"(?=[ \t\r\n,;:)'\"`]|[.!?](?![!-~])|$)"
)
# What stands for a secret in code and manuals: a variable, a call, a type or a blank to fill in.
_PLACEHOLDER = (
    r"(?:\$\{|\$\(|\$[A-Z_]{1,60}(?![\w!@#$%^&*])|\{|<[A-Za-z][\w -]{0,60}>|%[s(]|\*{3}|\.{3}"
    rf"|{_words('x{3}|your[ _-]|your(?:pass|api|secret|key|token)')})"
)
_EXPRESSION = (
    r"(?:[A-Za-z_][\w.]{0,80}[(\[](?:[)'\"\r\n]|[A-Za-z_][\w.]{0,80}[,()\]=])"
    r"|[A-Za-z_]{1,40}(?:\??\.[A-Za-z_]{1,40}){1,6}(?![\w!@#$%^&*-])"
    r"|\$[a-z_]{1,40}[;,)])"
)
_CODE = (
    r"(?:\$?(?:[A-Za-z_]{0,40}(?:_|(?=[A-Z])))?"
    + _words("password|passwd|pwd|pw|pass|hash|key|token|secret")
    + r"(?![\w!@#$%^&*-])|"
    + _words("str|string|text|varchar|bytes|int|bool|boolean|true|false|none|null|nil|undefined")
    + r"(?![\w!@#$%^&*-])|(?:await|new|Optional|SecretStr)\b|[~.]?/[a-z.]{1,20}/|https?://"
    r"|id_|\d{4}-\d\d-\d\d(?![\w!@#$%^&*]))"
)
_IN_PROSE = f"(?!{_PLACEHOLDER}|{_CODE})"
_LITERAL = f"{_IN_PROSE}(?!{_EXPRESSION})"

# A run without spaces, less the punctuation that closes it.
_TOKEN = rf"(?![\"'`\u2018\u201c\\(\[]){_SOLID}*(?![.,;:\"'`)\]}}\\]){_SOLID}"
_WITH_DIGIT = rf"(?=[!-~]{{0,80}}\d)(?=[!-~]{{4}})(?!\d{{1,4}}[-+]{_words('bit|char|digit')})"
_ODD = rf"(?:{_WITH_DIGIT}|(?=[A-Za-z]{{0,40}}[@#$%^&*!][A-Za-z])|(?=[A-Za-z]{{16}}))"
_MORE = rf"(?: (?!{_GRAMMAR})[A-Za-z0-9][\w!@#$%^&*-]{{0,40}}(?![\w!@#$%^&*:=/-]))"
_PLAIN = rf"(?!{_GRAMMAR}|\d{{1,3}}[ +-])(?:(?!{_DESCRIPTION})|(?=[a-z]{{1,30}}{_MORE}{{2}}))"
_WORD = r"[A-Za-z\u00c0-\u1fff][\w\u00c0-\u1fff!-]{2,60}"
_CLAUSE_END = rf"(?={_GAP}{{0,8}}(?:[\r\n.,;)]|$)| (?:and|but)\b)"
_LABEL = _words("(?:[a-z]{1,20} ){0,4}(?:password|api key)(?: [a-z ]{1,60})?[.:!]? ?") + "[\"'`]"
_QUOTED = (
    rf"(?!\\?.(?:{_PLACEHOLDER}|[ ,)]|(?<!is .)(?=[A-Z]|[a-z]{{1,20}} ){_LABEL}))"
    r"(?:\"((?:[^\"\\\r\n]|\\[^\r\n]){1,4096})\"|'((?:[^'\r\n]|'(?=[A-Za-z])){1,4096}?)'(?!\w)"
    r"|`([^`\r\n]{1,4096})`|\u201c([^\u201c\u201d\r\n]{1,4096})\u201d"
    r"|\u2018([^\u2018\u2019\r\n]{1,4096})\u2019|\\\"([^\"\r\n]{1,4096})\\\")"
)
_SENTENCE = r"(?:[^\r\n.!?\"]|[.!?](?=[^ \r\n\"]))+"

_BY_NAME = (
    f"{_NAMED}(?:{_GIVEN}| {_words('to')} | )(?!```){_QUOTED}",
    f"{_NAMED}(?:{_GIVEN}|:{_BREAK}| {_words('to')} | - | ){_LITERAL}{_ODD}({_TOKEN})",
    rf"{_NAMED}{_IS}[(\[]?{_IN_PROSE}{_ODD}({_TOKEN})",
    rf"{_NAMED}={_LITERAL}([\w\u00c0-\u1fff!@#%^*+/-]{{3,200}})(?=[ \t\r\n&;\"'`]|\.(?!\w)|$)",
)
_PLAIN_PASSWORDS = (
    # A password may be plain words. They end where the sentence goes on.
    f"{_START}(?=[Pp]){_not_after(' a ', 'strong ', 'good ', 'if the ', 'when the ')}"
    f"{_PASSWORD}{_IS}{_IN_PROSE}{_PLAIN}(?=[^ ]{{3}})({_TOKEN}{_MORE}{{0,24}})",
    f"{_START}{_PASSWORD}(?:{_COLON}|{_EQUALS}){_LITERAL}{_PLAIN}"
    f"({_WORD}{_MORE}{{0,24}}){_CLAUSE_END}",
    rf"\b{_words('changed?|set|reset|updated?')} (?:\w{{1,20}} ){{1,2}}{_PASSWORD} to "
    f"{_LITERAL}{_PLAIN}({_WORD}){_CLAUSE_END}",
)
_PHRASES = (
    rf"{_START}{_PHRASE}(?:{_GIVEN}|:{_BREAK})"
    r"((?:\d{1,2}[.)] ?[a-z]{3,12}[ ,\r\n]{0,3}){5,24}\d{1,2}[.)] ?[a-z]{3,12})",
    rf"{_START}{_PHRASE}(?:{_GIVEN}|:{_BREAK}){_LITERAL}(?=[A-Za-z\u00c0-\u1fff])"
    rf"(?:{_PLAIN}|(?={_words('the|my|i')}{_MORE}{{3}}))({_SENTENCE})",
)
_NAMED_AFTER = (
    # The secret comes first: "I use hunter2 as my password".
    rf"(?<!{_SOLID})(?:(?<=[Uu]se )|(?<=[Uu]sing )|{_WITH_DIGIT})(?!{_GRAMMAR}){_LITERAL}"
    rf"({_SOLID}{{3,200}}) (?:as|is) (?:my|our|the) (?:[\w-]{{1,40}} )?"
    rf"(?:{_PASSWORD}|{_PHRASE}|{_KEY}|{_PIN})(?= ?(?:[.,!;\r\n]|$|(?:for|now|and)\b))",
)
_IN_A_LOGIN = (
    # Nothing names it, so it must look the part, and not be a way to log in: "as ana with OAuth2".
    rf"\b{_words('(?:log|logged|sign|signed)[ -]?in')}(?: [^ \r\n]{{1,60}}){{0,4}}? as "
    rf"[^ \r\n]{{1,60}} with (?!{_words('o?auth|fido|saml|ed25519')}){_LITERAL}"
    rf"(?=[!-~]{{0,80}}[A-Za-z]){_WITH_DIGIT}(?=[!-~]{{6}})({_TOKEN})",
)
_NUMBERS = (
    # These words have other senses, so what follows must look the part.
    rf"{_START}{_PIN}(?: {_words('code|number')})?(?:{_GIVEN}| to )['\"]?"
    r"(\d{4}(?: \d{4})?\d{0,8}|\d\d \d\d|\d{3} \d{3}|\d(?:[ -]\d){3,7})(?![\w-]|[.,]\d)",
    rf"\b(?:PIN|{_words('(?:my|card|atm|bank) pin')})(?: code| number)? (\d{{4,12}}){_END}",
    rf"{_START}{_words('cv[vc]2?|security code')}(?:{_GIVEN}| )['\"]?(\d{{3,4}}){_END}",
    rf"{_START}(?:{_words('card[ _-]?(?:number|no[.]?)|visa|amex')}(?:{_GIVEN}| #?)"
    rf"|{_words('card')}{_GIVEN})['\"]?"
    r"(\d(?:[ \u00a0-]?\d){12,15}\d{0,3})(?!\d)",
)
_TOKENS = (
    rf"(?:(?<![A-Za-z0-9]){_words('token|secret')}|\b{_words('(?:my|our|the) key')}"
    rf"|\b{_words('key')}(?=[=:] ?[A-Za-z0-9]{{20}})"
    rf"|\b{_not_after('boarding ', 'day ')}{_words('pass')}(?=:|=| is ))"
    rf"(?:{_GIVEN}| )['\"`]?{_LITERAL}(?=[\w-]{{0,80}}\d)(?=[\w-]{{0,80}}[A-Za-z])"
    r"(?=[\w-]{0,80}[A-Za-z0-9]{8})([\w.+/=~-]*[\w=])",
)
_IN_OTHER_LANGUAGES = (
    # Grammar differs by language, so there too it must look the part.
    rf"{_words(_TRANSLATED)}[^\r\n.!?\[]{{0,24}}?(?<![!-9;-<>-~])(?=[!-~]{{0,80}}\d){_LITERAL}"
    r"['\"]?([!#-&*-9;-Z^-~][!-~]{4,}[!#-&*+/-9<-\\^_a-~])",
)

_RANDOM = (
    r"(?=[A-Za-z+/]{0,127}\d)(?=[\w+/]{0,127}[a-z])(?=[\w+/]{0,127}[A-Z]\d{0,3}[A-Z])"
    r"(?![\w+/]{0,127}(?:(?:[A-Z][a-z]{3,20}){3}|[a-z]{4}/[a-z]{4}))(?!AAAA|0x)"
)
_KEY_LINE = r"[A-Z0-9 ]{0,40}PRIVATE KEY(?: BLOCK)?"
_PRIVATE_KEYS = (
    # To its last line or, if it was cut short, as far as it looks like a key.
    rf"(-{{0,5}}BEGIN {_KEY_LINE}-{{0,5}}(?=[^-]{{0,200}}[A-Za-z0-9+/]{{16}}|[ \t\r\n\\n]{{1,8}}"
    rf"[A-Za-z-]{{1,20}}: |[\w+/= \t\r\n\\]{{1,200}}-----END )"
    rf"(?:(?:(?!BEGIN |END )[\s\S]){{0,20000}}END {_KEY_LINE}-{{0,5}}"
    r"|(?:(?:[ \t\r\n>]|\\[rn]){0,40}(?:(?:Proc-Type|DEK-Info|Version|Comment): [^\r\n\\]*"
    r"|[A-Za-z0-9+/=]{16,}|[A-Za-z0-9+/=]{1,15}$))*))",
)
_BY_PREFIX = (
    r"(?<![\w-])((?:[spr]k[-_](?:live|test|proj|ant)[-_](?=[\w-]{8})"
    r"|(?:sk|rk|hf|gsk|npm|xai|whsec|npub_sk|ledger)[-_]"
    r"(?=[\w-]{0,200}[A-Za-z0-9]{20}|(?=[\w-]{0,200}\d)[\w-]{0,200}[A-Za-z0-9]{12}"
    r"|[\w-]{43}(?![\w-]))"
    r"(?=[\w-]{0,200}[A-Z0-9]|[a-z]{20})"
    r"|(?:gh[oprsu]_|github_pat_|glpat-|xox[a-z]-|AIza)(?=[\w-]{12}))[\w-]+"
    r"|(?:AKIA|ASIA)[A-Z0-9]{12,}|(?:eyJ|SG\.|ya29\.)[\w-]{12,}(?:\.[\w-]+){0,4})",
)
_IN_REQUESTS = (
    rf"://[^ \t\r\n/:]{{0,200}}:(?!{_PLACEHOLDER}|{_words('pass(?:word)?')}@)"
    r"([^ \t\r\n/\"']{1,200})@",
    rf"\bcurl [^\r\n]{{0,200}}?(?:-u|--user) ['\"]?[\w.@-]{{1,80}}:{_LITERAL}({_TOKEN})",
    rf"\bmysql(?:dump)? (?:[^\r\n]{{0,200}}? )?-p['\"]?{_LITERAL}({_TOKEN})",
    rf"\b(?:{_words('bearer')}|Authorization['\"]?: ['\"]?(?:Basic|Token)) (?!{_PLACEHOLDER})"
    r"(?=[\w.+/~-]{0,80}(?:\d|=|[a-z][A-Z][A-Z]))([\w.+/=~-]{7,}[\w=])",
)
_UNNAMED = (
    # Random letters in both cases, with digits. A hash in hex is not, nor is a part of a URL.
    rf"(?<![\w+/.,?&%-])(?<!base64 )(?<![?&]id=){_RANDOM}"
    r"([A-Za-z0-9][A-Za-z0-9+/]{31,127}={0,2})(?![\w+/-])",
)

_NAME_CUE = "pass|pw|phrase|words|key|token|secret|code"
PATTERNS = {
    _NAME_CUE: _BY_NAME,
    f" [ai]s (?:my|our|the) .{{0,60}}(?:{_NAME_CUE}|pin|cv)": _NAMED_AFTER,
    "passw|passc|pw": _PLAIN_PASSWORDS,
    "phrase|words": _PHRASES,
    "(?:log|sign)(?:g?ed)?[ -]?in": _IN_A_LOGIN,
    "pin|cv[vc]|security code|card|visa|amex": _NUMBERS,
    "token|secret|key|pass": _TOKENS,
    _TRANSLATED: _IN_OTHER_LANGUAGES,
    "private key": _PRIVATE_KEYS,
    r"[_-][\w-]{8}|akia|asia|aiza|eyj|sg\.|ya29": _BY_PREFIX,
    "://|bearer|authorization|curl|mysql": _IN_REQUESTS,
    r"[\w+/]{32}": _UNNAMED,
}

_SEPARATOR = r"(?:[ \u00a0\u2009\u202f.\u2010-\u2013-]| - |  )?"
_OTHER_NUMBER = "".join(
    _not_after(name + link)
    for name in ("order", "invoice", "tracking", "ticket", "serial", "imei", "id")
    for link in (" ", ": ", " #", " is ", " number ", " number: ", " number is ")
)
CARD_CUE = r"\d{4}"
CARD = (
    rf"(?=[2-6]\d{{3}})(?<![A-Za-z0-9_/])(?<!\d[.-]){_OTHER_NUMBER}(?=("
    rf"(?:4\d{{3}}|5[0-8]\d\d|2[2-7]\d\d|35\d\d|6\d{{3}})(?:{_SEPARATOR}\d{{4}}){{3}}(?:\d{{3}})?"
    rf"|3[04678]\d\d{_SEPARATOR}\d{{6}}{_SEPARATOR}\d{{4,5}}"
    rf"|3[47]\d\d(?:{_SEPARATOR}\d{{4}}){{2}}{_SEPARATOR}\d{{3}}"
    r")(?![A-Za-z0-9_]))"
)
"""An issuer's prefix and length. It is a card number only if its check digit is right too."""
