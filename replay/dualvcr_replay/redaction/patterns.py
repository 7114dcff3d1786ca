"""The regular expressions that recognise secrets, in syntax that both `regex` and JavaScript read.

`make generate` copies them into the extension. They ignore case, and the group `value` is the secret.
"""

from __future__ import annotations


def _any_of(words: str) -> str:
    return "(?:" + "|".join(words.split()) + ")"


def _whole_word(pattern: str) -> str:
    return f"(?<![a-z])(?:{pattern})(?![a-z])"


_PASSWORD = _whole_word(
    "pass(?:word|phrase|code|wort|ord|wd)|pwd?|pass(?= ?[:=])|kennwort|mot de passe|contraseña|senha|wachtwoord"
    "|lösenord|adgangskode|salasana|hasł(?:o|em)|парол(?:ь|ем)|密[码碼]|パスワード|비밀번호"
)
# "Pin" at the start of a sentence is a verb.
_PIN = _whole_word(r"(?:(?-i:PIN)|(?<=[\p{L},] )pin|pin(?= ?[:=]| code| number))(?: code| number)?")
_CARD_CODE = _whole_word(r"(?:cvv|cvc|csc)2?(?: code)?|security code|cc[ -]csc")
_ONE_TIME_CODE = _whole_word(
    r"(?:t?otp|2fa|mfa)(?: code)?|(?:one[ -]time|verification|authenticat\w+|auth|sms|recovery|backup|access|login"
    r"|two[ -]factor|\d[ -]digit)[ -]code|验证码"
)
_KEY = _whole_word("(?:api|access|secret|private|licen[cs]e|auth|bearer|refresh|client)[ _-]?(?:key|token|secret)")
_CODE = f"(?:{_PIN}|{_CARD_CODE}|{_ONE_TIME_CODE})"

_CHARACTER = r"[^\s，。；、]"  # noqa: RUF001
# A bracket that closes an aside is no part of the value.
_RUN = rf"{_CHARACTER}*[^\s.,;:，。；、](?<!\s\([^()]*\s[^()]*\))"  # noqa: RUF001
_STATED = r"(?: ?[:=：] ?| (?:is|ist|est|es):? |[是为は])"  # noqa: RUF001
_LINK = rf"(?:{_STATED}| (?:to |of |set to )?)"

# These follow "password" in a task that gives none.
_ORDINARY_WORD = _any_of(
    r"""
    a an the any some something my your his her their our its this that these those it one same own another
    and or then but if when which as at by for from in into of on to with is are was not no too again also only twice
    above below here please first now given shown sent set left chosen written hidden forgotten
    requir\w+ provided changed saved stored updated expired enabled disabled protected accepted rejected generated
    field fields box form page link button tab screen dialog prompt input section menu option options setting settings
    reset recovery change manager login log-in sign-in authentication protection policy policies rule rules hint
    strength length expiry expiration history confirmation generator help faq self-service e-?mail continue 2fa
    """
)
_ADJECTIVE = _any_of(
    r"(?:in)?correct (?:in)?valid wrong weak strong\w* long\w* short\w* empty blank visible missing secure default new"
)
_WORD_END = r"[.,;:!?)]*(?:\s|$)"
_NOT_ORDINARY = f"(?!{_ORDINARY_WORD}{_WORD_END})"
_NO_ADJECTIVE = f"(?!{_ADJECTIVE}{_WORD_END})"
_QUOTED = r"""(?<!\w)["'`“‘«„「](?<value>.{1,200}?)["'`”’»“」](?!\w)"""  # noqa: RUF001
_SIGN = r"[\d_!#$%&*+=?@^~\[-]|\w\.\w|(?-i:[a-z][A-Z]|[A-Z]{2})"
_NO_PLAIN_WORD = rf"{_NOT_ORDINARY}{_NO_ADJECTIVE}(?=\S*(?:{_SIGN}))(?<value>{_RUN})"
_WORD = rf"{_NOT_ORDINARY}[\p{{L}}\p{{N}}]+"
_CLAUSE_END = r"(?= ?(?:$|[.,;)\n]|(?:and|then)\b))"
_PHRASE_END = rf"(?= ?(?:$|[.,;)\n])| {_ORDINARY_WORD}{_WORD_END})"
_GIVEN_PASSWORD = rf"(?:\b(?:with|using) (?:(?:the|my|new|a) )*{_PASSWORD} |{_PASSWORD} ?[:=] ?)"
_VALUES = (_QUOTED, _NO_PLAIN_WORD)
_ENTERING = r"\b(?:type|enter|use|using|put|fill in|with) "

NAMES_A_SECRET = rf"{_PASSWORD}|{_CODE}|(?:log|sign) ?in|credentials"
"""Few tasks do, and the others need not be tried with each wording."""

PASSWORD_WORDINGS = [
    *(f"{_PASSWORD}{_LINK}{value}" for value in _VALUES),
    *(rf"(?<!\S){value} as (?:\w+ ){{0,2}}(?:{_PASSWORD}|{_PIN})" for value in _VALUES),
    *(rf"{_ENTERING}{value} (?:for|in|into) (?:\w+ ){{0,2}}(?:{_PASSWORD}|{_PIN})" for value in _VALUES),
    *(rf"{_PASSWORD} (?:of|for) \S+(?: \S+)?(?: to |{_STATED}){value}" for value in _VALUES),
    *(rf"{_PASSWORD} (?:(?:of|for) \S+ )?from {value} to " for value in _VALUES),
    *(rf"""{_PASSWORD} (?:(?:of|for) \S+ )?from (?:\S+|"[^"]+") to {value}""" for value in _VALUES),
    *(rf"{_PASSWORD} (?:field|box) with {value}" for value in _VALUES),
    rf"{_GIVEN_PASSWORD}(?<value>{_WORD}(?: {_RUN}){{0,5}}?){_PHRASE_END}",
    rf"{_GIVEN_PASSWORD}(?<value>{_WORD})",
    rf"(?:\band |, |\(|\b(?:as|user ?name|user|e-?mail):? \S+ )(?:(?:the|my|new|a) )*{_PASSWORD} "
    rf"(?<value>{_WORD}(?: {_RUN}){{0,3}}?){_PHRASE_END}",
    rf"{_PASSWORD}(?: (?:of|for) \S+)?(?:{_STATED}| to ){_NO_ADJECTIVE}(?<value>{_WORD}){_CLAUSE_END}",
    rf"\b(?:(?:log|sign) ?in (?:as |(?:with|using) (?=\S+@))|credentials:? )[\w.@+-]+(?: ?/ ?|:(?!/)){_NO_PLAIN_WORD}",
    rf"""{_CODE}{_LINK}["'“‘]?"""  # noqa: RUF001
    r"(?<value>\[masked\]|\d{3,}(?: \d{3,})+|(?=[a-z-]*\d)[a-z\d-]{4,})(?!\w)",
    rf"{_CARD_CODE}{_LINK}(?<value>\d{{3}})\b",
    rf"{_CODE} (?:(?:of|for) \S+ |from \d+ )to (?<value>\d{{4,}})\b",
    rf"{_CODE} from (?<value>\d{{4,}}) to ",
]
"""How a task gives a password or a code, the most trusted wording first."""

_RANDOM = r"(?=[\w+/=.-]*\d)(?=[\w+/=.-]*[a-z])(?=[\w+/=.-]*[a-z\d]{10})[\w+/=.-]{15,}[\w=]"
_NO_DATE_OR_RANGE = r"(?!\d+[-/.]\d+[-/.]\d|\d{1,2}[-–+]\d{0,3}(?!\d))"  # noqa: RUF001

LABELLED_SECRETS = [
    rf"(?<!(?:change|reset) )(?:{_PASSWORD}|{_CODE})(?: ?[:：] ?| is:? ){_NO_DATE_OR_RANGE}"  # noqa: RUF001
    rf"""["'“‘]?(?=\S*\d)(?=\S{{4}})(?<value>{_RUN})(?<!["'”’])""",  # noqa: RUF001
    rf"""(?:{_KEY}{_LINK}|\bbearer |\b(?:token|secret)(?: ?: ?| is ))["']?(?<value>{_RANDOM})""",
]
"""A secret that follows its own name, in any text."""

_SEGMENT = r"[\w.~=%:+-]"
_SEGMENT_VALUE = rf"(?<value>{_SEGMENT}*[\w=-])"


def _route(words: str) -> str:
    part = "(?:password|pass|email|account|link)?"
    return rf"/(?:[a-z]{{1,15}}[_-]){{0,2}}{part}{_any_of(words)}s?{part}(?:[_-][a-z]{{1,15}}){{0,2}}"


_TOKEN_ROUTES = "reset verify verification activate activation invite invitation magic recover recovery token otp"
_OTHER_ROUTES = "password confirm confirmation unsubscribe unlock login signin sign-in session"

SECRET_FORMATS = [
    r"://(?<value>[^/\s@]{1,200})@",
    r"\b(?<value>eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)",
    # Several services share this prefix, and change the length of their keys.
    r"(?<![\w/-])(?-i:(?<value>sk-(?=[\w-]*[\dA-Z])(?=[\w-]*[a-zA-Z\d]{12})[\w-]{20,}))",
    rf"/(?={_SEGMENT}{{6}})(?<={_route(_TOKEN_ROUTES)}/)(?!(?:[a-z\d]{{1,10}}-){{3}}[a-z]+\b|(?:step|part|page)-?\d\b)"
    rf"(?={_SEGMENT}*\d|[a-z]{{18}}){_SEGMENT_VALUE}",
    rf"/(?={_SEGMENT}{{12}})(?<={_route(f'{_TOKEN_ROUTES} {_OTHER_ROUTES}')}(?:/{_SEGMENT}{{1,60}}){{0,2}}/)"
    rf"(?={_SEGMENT}*?(?:(?=[a-z]*\d)(?=\d*[a-z])[a-z\d]{{12}}|[a-z]{{24}}|[a-f\d]{{8}}(?:-[a-f\d]{{4}}){{3}}))"
    rf"{_SEGMENT_VALUE}",
]
"""Credentials in a URL, JSON Web Tokens, and tokens in a URL's path. `key_formats.json` has the services' API keys."""

# A value may hold another URL, so its end is looked for in two ways.
URL_PARAMETERS = [rf"[?&#;](?<name>[^=?&#;\s]{{1,60}})=(?<value>[^&#{ends}\s]+)" for ends in ("", ";?")]

PARAMETER_RULES = [
    (r" (?:type|name|count|length|format|method|mode|version|expires|expiry)$", ".*"),
    (
        r"token(?!i[sz])|secret(?!ar)|passw|credential|signature|sess(?:ion)? ?id|(?:api|access) ?key|\botp|csrf|xsrf"
        r"|saml|assertion|authoriz|\b(?:pass|pwd?|pin|jwt|sig|nonce|cvv|cvc)\b|\b(?:reset|verif\w+|confirm\w*"
        r"|activat\w+|invit\w+|auth|access|login|private|licen[cs]e|session|user|security|recovery|sms|mfa|oob)"
        r" (?:code|key|hash)\b",
        "true|false|null|undefined",
    ),
    (
        r"\b(?:sort\w*|order ?by|group\w*|filter|column|field|tab|view|country|region|area|city|zip|post\w*|lang\w*"
        r"|currency|airport|product|item|category|project|issue|error|status)\b.* (?:code|key|state)$",
        ".*",
    ),
    (r"^(?:code|key|auth|sid|session|hash)$", r"[A-Z]?[a-z]{1,7}(?:_[a-z]{2,4})?|[A-Z]{1,3}|\d{1,3}"),
    (
        r"\b(?:code|key|auth|sid|session|state|ticket|hash)\b",
        r"[A-Z]?[a-z]{1,13}(?:(?:[ _,.-][A-Z]?|[A-Z])[a-z]{2,13}){0,3}|[A-Z]{1,10}(?:_[A-Z]{1,10}|-\d{1,6})?|\w{1,5}",
    ),
]
"""A parameter's name in words, and its harmless values, in which case counts. The first name that fits decides."""

DIGIT_GROUPS = r"(?<![\w.])(?<value>[0-9](?:(?:\s+|-)?[0-9]){13,})"

DISTINCTIVE = r"^(?:[\s\S]{6,}|(?!(?:19|20)\d\d$)(?=.*\d).{4,5})$"
"""Masking any other secret everywhere would damage unrelated text, and the gaps would give it away."""

KINDS = {
    "password": _PASSWORD,
    "pin": _whole_word("pin"),
    "card": r"(?<!on )(?<![a-z])(?:card|cc[ -]?num\w*)(?! ?(?:holder|name|exp|type))",
    "card code": _CARD_CODE,
    "one-time code": _ONE_TIME_CODE,
    "key": f"{_KEY}|{_whole_word('token')}",
}
"""By these, a task's secret is matched with the field that takes it."""

NEW_IN_TASK = r"\b(?:new \w+(?: is)?|to)\W*$"
NEW_IN_FIELD = _whole_word("new|confirm|confirmation|repeat|again|retype")
