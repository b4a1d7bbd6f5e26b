"""What a value looks like: random, plain words, a path, or something that only stands for a secret."""

import re

from truepass.core.masking.names import set_of, words_in

MASK = "[masked]"

Span = tuple[int, int]
"""Where a secret starts and ends in a text."""

# A value that is made of nothing but these is an example, a type, or the next word of a sentence.
_STAND_IN_WORDS = set_of(
    "a access admin an and api app are argument as auth be bearer bool boolean bytes can change changeme client db"
    " default demo dev development disabled dummy empty enabled error example expired fail failed fake false field"
    " flag for from goes here hidden if in insert int invalid is it jwt key local localhost masked me missing mock"
    " must my new nil no none not null number of off ok old on option options optional or pass passed passwd password"
    " placeholder please production pwd redacted replace required sample secret set skipped some stdin str string"
    " test testing text the this to todo token true undefined unset user value was will with x xxx yes your"
)
_REFERENCE = r"\$[{(A-Za-z_]|\{\{|\{[\w.\[\]]*\}|<[\w|]|%[s(]|%\w+%|#\{|\\?\[masked|(?:env|file|os\.environ)[:/.]"
_PATH = r"(?:~|\.{0,2})/[\w.@/-]*|[\w./-]+\.(?:json|pem|key|txt|ya?ml|p12|crt|py|[jt]sx?|go|rs|rb|env)(?::\d+)*"
_UUID = r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"
_CAMEL_CASE = r"[A-Za-z][a-z]{1,12}+\d{0,4}+(?:[A-Z][a-z]{2,12}+\d{0,4}+){2,}+"
_SHORTEST_RANDOM = 12
_LONGEST_WORD = 19


def is_stand_in(value: str) -> bool:
    """Whether it is a variable, a placeholder or a path, as `$TOKEN`, `your-key-here`, `****` and `./key.pem` are."""
    if not any(map(str.isalnum, value)) or not value.strip("xX*.-_"):
        return True
    if re.match(_REFERENCE, value) and not _is_password_with_dollar(value):
        return True
    if re.fullmatch(_PATH, value):
        # A key in base64 can start with a slash.
        return "." in value or not looks_random(value) or value.islower()
    return is_words(value) and _STAND_IN_WORDS.issuperset(words_in(value))


def is_words(value: str) -> bool:
    """Whether it could be a word, a phrase or a name in code: `postgres`, `Not set`, `self.api_key`."""
    if not re.fullmatch(r"(?:[^\W\d]|[ .,:!?'/-])+", value):
        return False
    return not looks_random(value)


def looks_random(value: str) -> bool:
    """Whether a machine seems to have made it. Names such as `us-east-1` and `gpt-4o-2024-08-06` do not."""
    runs = re.findall(r"[A-Za-z0-9]{12,}", value)
    if any(map(_is_random_run, runs)):
        return True
    if len(value) < _SHORTEST_RANDOM or " " in value:
        return False
    # Dashes, slashes and other signs cut a random value into runs that are short.
    return _changes_of_case(value) >= 4 + len(value) // 12 or bool(re.search(_UUID, value))


def _is_random_run(run: str) -> bool:
    if run.isdigit() or re.fullmatch(_CAMEL_CASE, run):
        return False
    if not run.isalpha():
        return True
    if run.islower() or run.isupper():
        return len(run) > _LONGEST_WORD
    # Half of all random letters are capitals. A name has few, unless it holds an abbreviation.
    has_many_capitals = len(run) > _LONGEST_WORD and sum(map(str.isupper, run)) * 3 >= len(run)
    return has_many_capitals or _changes_of_case(run) * 4 >= len(run)


def _changes_of_case(value: str) -> int:
    """Count the changes that a name would not have, such as a capital after a lone small letter or a digit."""
    return len(re.findall(r"(?<![a-z]{2})[a-z](?=[A-Z])|\d(?=[A-Z])|(?<=[A-Z])\d(?=[a-z])|[A-Z]{2}(?=[a-z])", value))


def _is_password_with_dollar(value: str) -> bool:
    """`$ecr3t!` is a password, where `$SECRET`, `$secret` and `$env:SECRET` are variables."""
    return bool(re.match(r"\$[A-Za-z_]", value)) and not re.fullmatch(r"\$(?:[A-Z\d_]+|[A-Za-z_:]+)(?:[/.-].*)?", value)
