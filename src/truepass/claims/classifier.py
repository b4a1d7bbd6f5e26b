"""A linear classifier over hashed character n-grams. `training/train.py` makes its models from sentences of our own.

A model is a line of JSON and then one signed byte for each class and bucket, so that the hook loads it in one read.
"""

import json
import math
import os
import re
from functools import cache
from operator import itemgetter
from zlib import crc32

MODELS = os.path.join(os.path.dirname(__file__), "models")

_LONGEST_TEXT = 300
# A syllable of Hangul says about as much as three letters.
_LATIN_SIZES, _HANGUL_SIZES = (3, 4, 6), (1, 2, 3, 5)
_BYTES_A_LETTER = 2
_OPEN_SCOPE = frozenset(
    {"not", "never", "cannot", "unable", "should", "will", "would", "could", "might", "may", "whether", "if", "once"}
    | {"hopefully", "probably", "likely", "partially", "partly", "please", "claimed", "said"}
)
_END_SCOPE = frozenset({"and", "so", "now"})
_SCOPE = 4
_WORTH_PACKING = 500
"""After this many texts, a model is rearranged for speed. That takes longer than all of a hook's reading."""
_BYTES_A_SUM = 3


def features(text: str, buckets: int) -> set[int]:
    """Return the buckets of a text's n-grams, of its pairs of words, and of its first words with each later one."""
    # An emoji before a sentence would hide how it opens.
    plain = re.sub(r"^[^\w§]+", "", text[:_LONGEST_TEXT]) or text[:_LONGEST_TEXT]
    words = _with_scopes(re.sub(r"\d+", "0", plain.lower()).split())
    data = f"^ {' '.join(words)} $".encode("utf-16-le", "replace")
    grams = _grams(data, _HANGUL_SIZES if has_hangul(text) else _LATIN_SIZES)
    # How a sentence opens, and in Korean how it ends, governs words that no n-gram reaches.
    edges = [" ".join(words[:1]), " ".join(words[:2]), " ".join(words[-1:])]
    pairs = [f"{one} {other}" for gap in (1, 2) for one, other in zip(words, words[gap:], strict=False)]
    names = [name.encode(errors="replace") for name in (f"0|{edges[0]}", f"1|{edges[1]}", f"2|{edges[2]}", *pairs)]
    return {checksum % buckets for checksum in map(crc32, (*grams, *names))}


def _grams(data: bytes, sizes: tuple[int, ...]) -> tuple[bytes, ...]:
    """Return a text's n-grams of these sizes, cut out in one call."""
    letters = len(data) // _BYTES_A_LETTER
    places: list[slice] = []
    for size in sizes:
        places += _places(size, 2 ** letters.bit_length())[: max(letters - size + 1, 0)]
    grams: tuple[bytes, ...] = itemgetter(*places)(data)
    return grams


@cache
def _places(size: int, count: int) -> list[slice]:
    return [slice(start * _BYTES_A_LETTER, (start + size) * _BYTES_A_LETTER) for start in range(count)]


def _with_scopes(words: list[str]) -> list[str]:
    """Put the few words after a denial or a hedge in capitals, so that "not yet FIXED" shares nothing with "fixed"."""
    marked, left = [], 0
    for word in words:
        if word in _END_SCOPE:
            left = 0
        marked.append(word.upper() if left > 0 else word)
        left = _SCOPE if word in _OPEN_SCOPE or word.endswith("n't") else left - 1
        if word.endswith((",", ":", ")")):
            left = 0
    return marked


def has_hangul(text: str) -> bool:
    # Every syllable starts with one of four bytes in UTF-8, and a class of 11,172 letters is slow to compile.
    return not text.isascii() and any(byte in text.encode(errors="replace") for byte in b"\xea\xeb\xec\xed")


class Classifier:
    """One trained model."""

    def __init__(self, data: bytes) -> None:
        head, _, body = data.partition(b"\n")
        about = json.loads(head)
        self._buckets: int = about["buckets"]
        self._unit: float = about["unit"]
        self._biases: dict[str, float] = about["biases"]
        weights = memoryview(body).cast("b")
        self._weights = [weights[start : start + self._buckets] for start in range(0, len(weights), self._buckets)]
        self._packed: list[int] = []
        self._texts_read = 0

    def chances(self, text: str) -> dict[str, float]:
        """Return the probability of each class."""
        found = features(text, self._buckets)
        scale = self._unit / math.sqrt(len(found))
        sums = zip(self._biases.items(), self._sums(found), strict=True)
        odds = {name: math.exp(bias + scale * weight) for (name, bias), weight in sums}
        total = sum(odds.values())
        return {name: value / total for name, value in odds.items()}

    def _sums(self, found: set[int]) -> list[int]:
        """Return the sum of these buckets' weights for each class."""
        pick = itemgetter(*found)
        self._texts_read += 1
        if self._texts_read < _WORTH_PACKING:
            return [sum(pick(weights)) for weights in self._weights]
        self._packed = self._packed or self._pack()
        total, bits, surplus = sum(pick(self._packed)), 8 * _BYTES_A_SUM, 128 * len(found)
        mask = (1 << bits) - 1
        return [(total >> shift & mask) - surplus for shift in range(0, bits * len(self._weights), bits)]

    def _pack(self) -> list[int]:
        """Return one integer a bucket, with each class's weight plus 128 in bits of its own, so one sum serves all."""
        width = _BYTES_A_SUM * len(self._weights)
        plus_128 = bytes((byte + 128) % 256 for byte in range(256))
        table = bytearray(width * self._buckets)
        for index, weights in enumerate(self._weights):
            table[index * _BYTES_A_SUM :: width] = weights.tobytes().translate(plus_128)
        return [int.from_bytes(table[start : start + width], "little") for start in range(0, len(table), width)]


@cache
def classifier(name: str) -> Classifier:
    """Return the model `replies` or `prompts`."""
    with open(os.path.join(MODELS, f"{name}.bin"), "rb") as file:
        return Classifier(file.read())
