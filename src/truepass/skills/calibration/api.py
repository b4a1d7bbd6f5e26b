"""`truepass judge calibrate`: measure a judge against labels, and remember how good it is."""

import random
from dataclasses import replace
from pathlib import Path

from truepass.core.errors import InputError
from truepass.core.messages import say
from truepass.core.paths import StrPath
from truepass.judge import accuracy, calibration
from truepass.judge.api import consulting
from truepass.judge.budget import is_cut_off
from truepass.judge.calibration import Calibration, JudgedItem, Labelled, LabelledPair
from truepass.judge.options import JudgeOptions
from truepass.skills.calibration.labels import read_labels
from truepass.skills.runs.execute import ask_each
from truepass.skills.runs.options import JOBS, Watcher, judge_budget

REPEATED = 20
"""By default, how many of the items are asked about twice."""


def calibrate_judge(
    labels: StrPath,
    *,
    judge: JudgeOptions | None = None,
    limit: int | None = None,
    repeats: int = REPEATED,
    jobs: int = JOBS,
    max_cost: float | None = None,
    max_tokens: int | None = None,
    progress: Watcher = lambda _progress: None,
) -> Calibration:
    """Measure a judge against labelled pairs or checks, and remember the result for this project's evaluations.

    `limit` takes a sample, the same each time. `repeats` items are asked twice. Raises InputError.
    """
    if (limit is not None and limit < 1) or repeats < 0:
        raise InputError(say("skill_errors.labels.limits"))
    options = judge or JudgeOptions()
    items, digest = read_labels(Path(labels))
    sample = list(enumerate(random.Random(0).sample(items, len(items))[:limit]))
    with consulting(options, judge_budget(jobs, max_cost, max_tokens)) as asked:

        def attempt(job: tuple[int, Labelled]) -> JudgedItem:
            place, item = job
            return calibration.try_item(asked, item, repeat=place < repeats, limit=options.characters)

        judged = ask_each(asked, attempt, sample, jobs=jobs, failed=lambda each: not each.is_scored, watch=progress)
    found = calibration.summary(str(asked.model), sorted(judged), of_pairs=isinstance(items[0], LabelledPair))
    try:
        if not is_cut_off(asked.halt):
            accuracy.record(asked.root, asked.model, Path(labels), digest, found)
    except OSError as error:
        found = replace(found, unsaved=say("errors.file.unwritable", name=error.filename, reason=error.strerror))
    return replace(found, stop=asked.halt)
