"""What the name of a variable, a flag, a header or a field says about its value."""

from enum import Enum
from functools import lru_cache


class Holds(Enum):
    PASSWORD = "password"
    """Any value can be a password, even a plain word."""
    KEY = "key"
    """A token or a key. Words and small numbers are not taken for one."""
    MAYBE = "maybe"
    """A secret only if it looks random, as for `session` or `STRIPE_KEY`."""
    UNKNOWN = "unknown"
    PUBLIC = "public"
    """No secret, however random it looks, as for `GIT_COMMIT` or `TOKEN_ID`."""


def set_of(words: str) -> frozenset[str]:
    return frozenset(words.split())


CUES = ("pass", "pw", "secret", "token", "key", "auth", "cred", "sess", "sid", "sig", "salt", "jwt", "pepper", "_pat")
"""A name that may hold a secret has one of these in it."""

_PASSWORD_ENDINGS = ("password", "passwd", "passphrase", "passcode", "dbpass", "sshpass", "storepass", "keypass")
_PASSWORD_WORDS = {"pass", "pwd", "pw", "requirepass", "masterauth"}
_KEY_ENDINGS = ("secret", "token", "apikey", "accesskey", "secretkey", "privatekey", "credential", "credentials")
_KEY_WORDS = {"salt", "pepper"}
_QUALIFIERS = set_of("prod production staging dev test live local old new previous base value admin root ro rw b v")
"""Words after which a name means the same, as in `DB_PASSWORD_PROD` and `SECRET_KEY_BASE`."""
_MAYBE_WORDS = {"key", "keys", "auth", "creds", "secrets", "session", "sid", "sig", "signature"}
_MAYBE_WORDS |= {"jwt", "pat", "sessionid", "jsessionid", "phpsessid", "authorization"}
_BEFORE_SECRET_KEYS = set_of(
    "api access secret private encryption signing master app license licence client auth service admin account"
    " deploy hmac session subscription shared crypto"
)
_BEFORE_PUBLIC_KEYS = set_of(
    "cache public pub publishable primary foreign sort partition idempotency object s3 row routing gpg host"
)
_PUBLIC_WORDS = set_of(
    "id ids file path dir folder name user username type length len count limit size ttl timeout expiry expires at"
    " header field prefix algorithm alg commit sha rev revision version release build tag branch digest checksum"
    " fingerprint host hostname domain region bucket model class image email sock socket address arn project"
)


def has_cue(lowered: str) -> bool:
    """Whether a text in lower case has one of the `CUES`. It is a quick test that rules out most texts."""
    return any(map(lowered.__contains__, CUES))


@lru_cache(maxsize=4096)
def what_it_holds(name: str) -> Holds:
    """Return what a name suggests: KEY for `X-Api-Key`, PASSWORD for `dbPassword`, PUBLIC for `API_KEY_FILE`."""
    words = words_in(name)
    while len(words) > 1 and words[-1] in _QUALIFIERS:
        words.pop()
    if not words:
        return Holds.UNKNOWN
    if words[-1] in _PUBLIC_WORDS:
        return Holds.PUBLIC
    last = _told_by(words, len(words) - 1)
    if last is not Holds.UNKNOWN:
        return last
    # As in `API_KEY_ACME`, but also in `TOKEN_ISSUER`.
    earlier = {_told_by(words, place) for place in range(len(words) - 1)}
    return Holds.MAYBE if earlier & {Holds.PASSWORD, Holds.KEY} else Holds.UNKNOWN


def words_in(text: str) -> list[str]:
    """Return the runs of letters in lower case, parted where camel case parts them. `s3` counts as a word."""
    letters, previous = [], ""
    for letter in text:
        if letter.isupper() and previous.islower():
            letters.append(" ")
        is_s3 = letter == "3" and previous in ("s", "S")
        letters.append(letter if letter.isalpha() or is_s3 else " ")
        previous = letter
    return "".join(letters).lower().split()


def _told_by(words: list[str], place: int) -> Holds:
    """Return what the word at `place` suggests, read together with the word before it."""
    word, before = words[place], words[place - 1] if place else ""
    if word.endswith(_PASSWORD_ENDINGS):
        return Holds.PASSWORD
    if word in _PASSWORD_WORDS:
        # Alone, `PASS` is what a test runner says, and `PWD` is a folder.
        return Holds.PASSWORD if before or word != "pass" else Holds.MAYBE
    if word == "key" and before in _BEFORE_PUBLIC_KEYS:
        return Holds.PUBLIC
    if word.endswith(_KEY_ENDINGS) or word in _KEY_WORDS or (word == "key" and before in _BEFORE_SECRET_KEYS):
        return Holds.KEY
    return Holds.MAYBE if word in _MAYBE_WORDS else Holds.UNKNOWN
