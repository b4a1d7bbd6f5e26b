"""Secrets that show by their own form, or by their place in a URL, a header or a command line."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from truepass.core.masking.values import Span, is_stand_in, is_words, looks_random

# The start of a word, also after an escape that ends in a letter or a digit: `\n`, `%3D`, a colour code.
_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-F]{2})|(?<=[\[\d]m))"
_QUOTE = r"""(?:'"'"'|\\*+["']|&quot;|&#x?\d\d;)"""
# What parts two words of a command, whether it is a line or a list in Python or JSON.
_GAP = rf"(?:{_QUOTE}?,? ++|{_QUOTE},|=){_QUOTE}?"
_IN_QUOTES = r"""(?<=['"])[^\s'"`\\<>][^\n'"`\\<>]{0,200}+(?=\\*+['"])"""
_BARE = r"""(?:[^\s'"`\\<>;|&]|&amp;|&(?=\w++(?!;)))++"""
# Punctuation after a quote shows that the quote closed a string of JSON or XML.
_WORD = rf"""(?!(?<=['"])(?:[:,\]}})]|/>))(?:{_IN_QUOTES}|{_BARE})"""
_REST_OF_COMMAND = r"\b[^\n|;]{0,300}?[ '\"]"


def _is_given(value: str) -> bool:
    return not is_stand_in(value)


def _is_no_word(value: str) -> bool:
    return not is_stand_in(value) and not is_words(value)


def _is_no_number(value: str) -> bool:
    """Whether a value is given and is no id or port, as in `docker run -u 1000:1000` and `-p 8080:80`."""
    return not is_stand_in(value) and not re.fullmatch(r"[\d:.]{1,5}|[\d.]+:[\d:]+", value)


def _is_no_number_or_word(value: str) -> bool:
    return _is_no_word(value) and _is_no_number(value) and not value.isdigit()


class _Shape(NamedTuple):
    cues: tuple[str, ...]
    """In lower case. The pattern is compiled only for a text with one of these, because compiling is slow."""
    pattern: str
    """Its first group is the secret."""
    is_secret: Callable[[str], bool] = _is_given


def _prefixed(prefixes: str, *, least: int, is_secret: Callable[[str], bool]) -> _Shape:
    """Return the shape of tokens that have one of these prefixes and at least `least` characters after it."""
    starts = prefixes.replace(".", r"\.").replace(" ", "|")
    pattern = rf"{_START}((?:{starts})[A-Za-z0-9_-]{{{least},}}+(?:\.[\w-]{{16,}}+)*+=*+)"
    return _Shape(tuple(prefixes.lower().split()), pattern, is_secret)


_SHAPES = (
    # These start nothing else, so even what a cut has left of such a token is masked.
    _prefixed(
        "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- glrt- gldt- glptt- sk-ant- sk-proj- sk-svcacct- sk-or- sk_live_"
        " sk_test_ rk_live_ rk_test_ whsec_ xoxb- xoxp- xoxa- xoxr- xoxs- xoxe- xapp- AIza GOCSPX- ya29. shpat_ shpss_"
        " shpca_ shppa_ dop_v1_ doo_v1_ dckr_pat_ lin_api_ sq0atp- sq0csp- sntrys_ sntryu_ sb_secret_ AGE-SECRET-KEY-"
        " pypi-AgE ATATT PMAK- NRAK- xkeysib- pscale_pw_ pscale_tkn_ tskey- lsv2_ dp.pt. dp.st. glsa_",
        least=8,
        is_secret=_is_no_word,
    ),
    # These also start ordinary names, such as `npm_config_cache` and `sk-learn`.
    _prefixed(
        "sk- npm_ pypi- hf_ gsk_ xai- pplx- r8_ sbp_ hvs. hvb. SG. dapi figd_ ntn_ nvapi- rubygems_ glc_ pul- nfp_",
        least=16,
        is_secret=looks_random,
    ),
    _Shape(("akia", "asia"), rf"{_START}((?:AKIA|ASIA)[A-Z0-9]{{16}})(?![A-Za-z0-9])"),
    _Shape(("eyj",), rf"{_START}(?<![_-])(eyJ[\w-]{{8,2000}}+\.[\w-]{{8,}}+(?:\.[\w-]*+)?)"),
    _Shape((":aa",), r"(?<!\d)\d{8,10}:(AA[\w-]{30,}+)"),
    _Shape(
        ("hooks.slack.com", "/api/webhooks"),
        r"(?:hooks\.slack\.com/(?:services|workflows|triggers)|discord(?:app)?\.com/api/webhooks)/([\w/-]{16,}+)",
    ),
    # The password ends at the last `@`, since people forget to escape one inside it.
    _Shape(("@",), r""":\\?/\\?/[^\s:/"'<>]{0,200}+:(?!\d{1,5}[/?,])([^\s/"<>]{1,500})@(?=[\w\[$/{%])"""),
    _Shape(("@",), r"://([\w.%-]{16,500}+)(?::[\w-]{0,20}+)?@", looks_random),
    _Shape(("@tcp(",), r"""\w:([^\s"':]{1,200})@tcp\("""),
    _Shape(("%3a%2f%2f",), r"(?i)%3A%2F%2F[\w.-]{0,200}+%3A((?:[\w.~-]|%(?!2F|40)\w\w){1,500}+)%40"),
    _Shape(("bearer",), r"(?i)bearer(?: |%20)([\w.~+/=-]{8,}+)", _is_no_word),
    _Shape(
        ("authorization",),
        rf"(?i)authorization{_QUOTE}?(?::|,| ?=>?) ?{_QUOTE}?[\w-]{{3,10}} ([\w.~+/=:-]{{8,}}+)",
        _is_no_word,
    ),
    _Shape(
        ("curl", "-u ", "-u'", '-u"', "-user"),
        rf"(?<![\w-])(?:-[a-zA-Z]{{0,4}}[uU]|--(?:proxy-)?user){_GAP}[\w.@+%$-]{{0,200}}+:(?!/)({_WORD})",
        _is_no_number,
    ),
    _Shape(("curl",), rf"curl{_REST_OF_COMMAND}-u[\w.@-]{{1,100}}+:({_WORD})"),
    _Shape(("-u ", "-user"), rf"(?<![\w-])(?:-u|--user){_GAP}([\w-]{{12,}}+):(?![^\s'\"])", looks_random),
    _Shape(("--auth", "http -a", "https -a"), rf"(?:--auth|https? -a){_GAP}[\w.@-]{{1,100}}+:({_WORD})"),
    _Shape(("mysql", "mariadb"), rf"(?:mysql|mariadb)\w{{0,10}}+{_REST_OF_COMMAND}-p{_QUOTE}?({_WORD})", _is_no_number),
    _Shape(
        ("sshpass", " login", "mongo"),
        rf"(?:sshpass|\w login|mongo\w{{0,10}}+){_REST_OF_COMMAND}-p(?:{_GAP}|(?=\w))({_WORD})",
        _is_no_number,
    ),
    _Shape(("redis-cli",), rf"redis-cli{_REST_OF_COMMAND}-a{_GAP}({_WORD})"),
    _Shape((" -p ",), rf" -u [\w.@-]{{1,100}}+ -p {_QUOTE}?({_WORD})", _is_no_number_or_word),
    _Shape(("ldap",), rf"ldap\w{{3,8}}+{_REST_OF_COMMAND}-w{_GAP}({_WORD})"),
    _Shape(("openssl",), rf"openssl{_REST_OF_COMMAND}-k{_GAP}({_WORD})"),
    _Shape(("auth",), r"""(?:auth ?= ?|Auth)\(['"][^'"\n]{0,100}+['"], ?['"]([^\s'"\\]{1,200}+)['"]\)"""),
    _Shape(
        ("비밀번호", "암호", "토큰"), r"(?a)(?:비밀번호|암호|토큰)[:=은는] ?([\w!#$%*+@^-]{6,}+)", _is_no_number_or_word
    ),
    # A server's complaint, as in "Invalid API key provided: …".
    _Shape(
        ("api key", "token", "secret"),
        r"(?:(?i:api key|\btoken|\bsecret)(?: provided| used)?:?|Token) '?([A-Za-z0-9]{20,}+)(?![\w./(-])",
        looks_random,
    ),
    _Shape(("sqlcmd",), rf"sqlcmd{_REST_OF_COMMAND}-P{_GAP}({_WORD})"),
    _Shape((" pass:",), rf"-(?:pass(?:in|out|word)?) pass:({_WORD})"),
    _Shape(("machine ",), rf"machine \S{{1,200}}+\s++login \S{{1,200}}+\s++password ({_WORD})"),
    _Shape(("password '", "identified by"), r"(?:PASSWORD|(?i:identified by|with password)) '([^\s'\"]{1,200}+)'"),
    _Shape(
        ("password>", "secret>", "token>", "key>"),
        r"(?i)<[\w:-]{0,30}?(?:password|secret|token|api-?key)>([^\s<]{6,500}+)</",
        _is_no_word,
    ),
)
_CUES = {cue for shape in _SHAPES for cue in shape.cues}

_COOKIES = rf"""(?i)(?:cookie{_QUOTE}?: ?{_QUOTE}?|(?:--cookie| -b){_GAP})([\w.-]{{1,100}}+=[^\n'`<]{{1,8000}}+)"""
_COOKIE = r"""(?:^|; ?)[\w.-]++=([^\s;"\\]{8,}+)"""
_KEY_START = r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
# Between the lines of a key stand line ends, perhaps escaped, and whatever a log puts before each line.
_KEY_GAP = r"(?s:(?!-----).){0,120}?(?:(?<=\\[nr])|(?<![\w\\+/\[]))"
_LAST_KEY_LINE = r"[A-Za-z0-9+/=]{2,}+(?=(?:\\++[nr]|\W|E ){1,20}?----END)"
_KEY_LINE = rf"{_KEY_GAP}([A-Za-z0-9+/=]{{16,}}+|{_LAST_KEY_LINE})"


def find(text: str, lowered: str) -> Iterator[Span]:
    """Yield the place of each secret that has a known shape. `lowered` is the text in lower case."""
    cues = set(filter(lowered.__contains__, _CUES))
    if cues:
        for shape in _SHAPES:
            if not cues.isdisjoint(shape.cues):
                yield from (found.span(1) for found in re.finditer(shape.pattern, text) if shape.is_secret(found[1]))
    if "cookie" in lowered or "curl " in lowered:
        yield from _cookies(text)
    if "private key" in lowered:
        yield from _private_keys(text)


def _cookies(text: str) -> Iterator[Span]:
    for header in re.finditer(_COOKIES, text):
        for cookie in re.finditer(_COOKIE, header[1].partition('"')[0]):
            if _is_no_word(cookie[1]):
                yield header.start(1) + cookie.start(1), header.start(1) + cookie.end(1)


def _private_keys(text: str) -> Iterator[Span]:
    """Yield each line of a private key. The key's closing line is not required, since a cut may have taken it."""
    for start in re.finditer(_KEY_START, text):
        place = start.end()
        while line := re.compile(_KEY_LINE).match(text, place):
            if len(line[1]) >= 16 and is_words(line[1]):
                break
            yield line.span(1)
            place = line.end()
