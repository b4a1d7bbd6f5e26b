"""The settings of a property test: the same examples at every run. `EXAMPLES_TIMES=50` tries fifty times as many."""

import os

from hypothesis import HealthCheck, settings


def seeded(examples=100):
    many = examples * int(os.environ.get("EXAMPLES_TIMES", "1"))
    return settings(
        max_examples=many, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
    )
