"""Whether a judge's quotation really stands in a text. Words are compared, since models change all else."""

import re
import unicodedata

_WHOLE_WORDS_BELOW = 12
_LEAST_OF_A_PART = 4


def words_of(text: str) -> str:
    """Without case, punctuation, emphasis and the addresses of links. A NUL parts two texts."""
    text = unicodedata.normalize("NFKC", re.sub(r"\\[nt]|(?<=\])\([^()\s]*\)", " ", text)).casefold()
    return " " + " ".join(re.findall(r"[^\W_]+|\0", text)) + " "


def stands_in(quote: str, words: str) -> bool:
    """`words` comes from `words_of`. Parts joined by an ellipsis must stand in that order."""
    if _in_order([quote], words) or _in_order(re.split(r"\.\.\.|…", quote), words):
        return True
    passages = [first or second for first, second in re.findall(r'"([^"]+)"|“([^“”]+)”', quote)]
    rest = words_of(re.sub(r'"[^"]+"|“[^“”]+”', " ", quote)).split()
    return len(passages) > 1 and len(rest) < len(passages) and all(_in_order([each], words) for each in passages)


def _in_order(pieces: list[str], words: str) -> bool:
    parts, start = [part for piece in pieces if (part := words_of(piece).strip())], 0
    if len(parts) > 1 and any(len(part.encode()) < _LEAST_OF_A_PART for part in parts):
        return False
    for part in parts:
        # In Korean, Chinese and Japanese a word does not end at a space.
        is_short = len(part) < _WHOLE_WORDS_BELOW
        pattern = r"(?<![a-z\d])" * (is_short or part[0].isdigit()) + re.escape(part)
        found = re.compile(pattern + r"(?![a-z\d])" * (is_short or part[-1].isdigit())).search(words, start)
        if not found:
            return False
        start = found.end()
    return any(len(part) > 1 or part.isdigit() or not part.isascii() for part in parts)
