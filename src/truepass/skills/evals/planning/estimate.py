"""What the runs that are still to be made will cost, going by runs that were."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from truepass.core.stats.lift import mean
from truepass.judge.budget import Spending

Price = tuple[str, int | None, float | None]
"""A run's request, as `request_of` gives it, with its tokens and its cost."""


class Estimate(NamedTuple):
    """The agent's share of the bill. The judge's is not in it."""

    first: Spending
    """Of the runs before the evaluation can stop."""
    most: Spending
    known_runs: int
    """How many runs it goes by."""


def estimate(prices: Sequence[Price], first: Sequence[str], most: Sequence[str]) -> Estimate | None:
    """Price these requests. Return None if there are none, or if no run has reported its tokens."""
    tokens = [(request, float(count)) for request, count, _cost in prices if count]
    costs = [(request, cost) for request, _count, cost in prices if cost is not None]
    if not tokens or not most:
        return None

    def spending(requests: Sequence[str]) -> Spending:
        # More than two digits would claim too much.
        rounded = int(float(f"{_total(tokens, requests):.2g}"))
        return Spending(len(requests), rounded, round(_total(costs, requests), 4) if costs else None)

    return Estimate(spending(first), spending(most), len(tokens))


def _total(known: Sequence[tuple[str, float]], requests: Sequence[str]) -> float:
    """A request costs its own mean, and one that was never made the mean of all."""
    by_request = defaultdict(list)
    for request, value in known:
        by_request[request].append(value)
    means = {request: mean(values) for request, values in by_request.items()}
    usual = mean([value for _request, value in known])
    return sum(means.get(request, usual) for request in requests)
