"""Whether a judge's quotation really stands in a text. Words are compared, since models change all else."""

import re
import unicodedata

_WHOLE_WORDS_BELOW = 12
_LEAST_OF_A_PART = 4


def words_of(text: str) -> str:
    """Reduce a text to its words, without case, punctuation or the addresses of links. A NUL is kept as a barrier."""
    text = unicodedata.normalize("NFKC", re.sub(r"\\[nt]|(?<=\])\([^()\s]*\)", " ", text)).casefold()
    return " " + " ".join(re.findall(r"[^\W_]+|\0", text)) + " "


def is_quoted_from(quote: str, words: str) -> bool:
    """Whether the quotation stands in a text, of which `words` is the `words_of`.

    Parts joined by an ellipsis must stand in that order. Several passages in quotation marks, as in `"total" and "41"`,
    may stand anywhere.
    """
    if _in_order([quote], words) or _in_order(re.split(r"\.\.\.|…", quote), words):
        return True
    passages = [first or second for first, second in re.findall(r'"([^"]+)"|“([^“”]+)”', quote)]
    rest = words_of(re.sub(r'"[^"]+"|“[^“”]+”', " ", quote)).split()
    return len(passages) > 1 and len(rest) < len(passages) and all(_in_order([each], words) for each in passages)


def _in_order(pieces: list[str], words: str) -> bool:
    parts = [part for piece in pieces if (part := words_of(piece).strip())]
    # Scraps such as "a … of … it" could be found in any text.
    if len(parts) > 1 and any(len(part.encode()) < _LEAST_OF_A_PART for part in parts):
        return False
    start = 0
    for part in parts:
        found = _pattern_for(part).search(words, start)
        if not found:
            return False
        start = found.end()
    # A single Latin letter is no quotation.
    return any(len(part) > 1 or part.isdigit() or not part.isascii() for part in parts)


def _pattern_for(part: str) -> re.Pattern[str]:
    """A short part must be whole words, and a number a whole number: `41` does not stand in `410`.

    Only Latin letters and digits count as going on, since in Korean, Chinese and Japanese a word does not end at a
    space.
    """
    is_short = len(part) < _WHOLE_WORDS_BELOW
    before = r"(?<![a-z\d])" if is_short or part[0].isdigit() else ""
    after = r"(?![a-z\d])" if is_short or part[-1].isdigit() else ""
    return re.compile(before + re.escape(part) + after)
