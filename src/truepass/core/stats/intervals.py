"""An estimate with its 95% interval."""

from math import sqrt
from typing import NamedTuple

Z = 1.959964


class Interval(NamedTuple):
    estimate: float
    low: float
    high: float


def proportion(hits: float, total: int) -> Interval | None:
    """Return the share of hits with Wilson's interval, or None if the total is 0."""
    if not total:
        return None
    centre = (hits + Z**2 / 2) / (total + Z**2)
    half = Z * sqrt(hits * (total - hits) / total + Z**2 / 4) / (total + Z**2)
    return Interval(hits / total, centre - half if hits else 0.0, centre + half if hits < total else 1.0)
