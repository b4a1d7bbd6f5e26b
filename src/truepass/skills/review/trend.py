"""The pass rates of the last iterations."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from truepass.core.errors import InputError
from truepass.skills.evals.analysis import layers
from truepass.skills.evals.analysis.earlier import folders_before, read_sibling
from truepass.skills.evals.analysis.scores import scored_case
from truepass.skills.evals.records import Iteration
from truepass.skills.evals.results import EvalResult
from truepass.skills.evals.storage.corrections import LABELS
from truepass.skills.figures import percent
from truepass.skills.runs.workspaces import MANIFEST

_MOST_EARLIER = 9


class Trend:
    """A cache of the earlier iterations' pass rates, for the page's chart.

    An iteration is read once, and again only when it has been resumed or a grade in it was corrected.
    """

    def __init__(self) -> None:
        self._known: dict[Path, tuple[list[int], list[float | None]]] = {}

    def up_to(self, iteration: Iteration, result: EvalResult) -> list[dict[str, Any]]:
        """Return the name and the arms' pass rates of the last iterations, ending with this one."""
        found = {
            folder.name: self._rates(folder, iteration) for folder in folders_before(iteration)[:_MOST_EARLIER][::-1]
        }
        found[iteration.path.resolve().name] = [arm.pass_rate for arm in result.arms]
        return [
            {"name": name, "rates": rates, "texts": list(map(percent, rates))} for name, rates in found.items() if rates
        ]

    def _rates(self, folder: Path, iteration: Iteration) -> list[float | None]:
        stamp = [_changed_at(folder / name) for name in ("", MANIFEST, LABELS, "benchmark.json")]
        if folder not in self._known or self._known[folder][0] != stamp:
            rates = []
            with suppress(InputError):
                if earlier := read_sibling(folder, iteration):
                    cases = [scored_case(case, earlier.arms) for case in earlier.cases]
                    rates = [arm.pass_rate for arm in layers.arm_summaries(earlier.arms, cases)]
            self._known[folder] = stamp, rates
        return self._known[folder][1]


def _changed_at(path: Path) -> int:
    with suppress(OSError):
        return os.stat(path).st_mtime_ns
    return 0
