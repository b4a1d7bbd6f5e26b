"""The labels that a judge is measured against: LLMBar's pairs, blind choices, or passes and fails for checks."""

import os
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from truepass.core.errors import InputError
from truepass.core.messages import message_of, say
from truepass.core.textfile import decode, read_bytes
from truepass.judge.calibration import Labelled, LabelledCheck, LabelledPair
from truepass.judge.evidence import Work
from truepass.judge.grader import Statement
from truepass.judge.pairs import Side
from truepass.skills.comparison.blinding import redactor_for
from truepass.skills.evals.records import skill_of
from truepass.skills.evals.storage.choices import Choice, choices_in
from truepass.skills.evals.storage.corrections import VERSION
from truepass.skills.evals.storage.loading import read_manifest, read_work
from truepass.skills.suites.places import bounds_of
from truepass.skills.suites.sources import find
from truepass.system.datafiles import LARGEST, DataFields, as_list, as_text, data_in, keyed
from truepass.system.filesets import File, digest


def read_labels(path: Path) -> tuple[list[Labelled], str]:
    """Return the labelled items, which are all pairs or all checks, and the digest of their file. Raises InputError."""
    data = read_bytes(path, limit=LARGEST)
    document, bounds = data_in(decode(data, name=str(path)), path), bounds_of(path.parent, Path.cwd())

    @cache
    def work_in(run: str) -> Work:
        if not (folder := find(run, [path.parent])) or not os.path.isdir(folder):
            raise InputError(say("skill_errors.labels.no_run", run=run))
        if not any(map(folder.is_relative_to, bounds)):
            raise InputError(say("skill_errors.labels.run_leads_out", run=run, folder=folder))
        return read_work(folder)

    if "choices" in keyed(document):
        return _chosen_pairs(choices_in(document, path), path, work_in), digest({"": File(data)})
    if isinstance(document, dict) and (top := DataFields(document, str(path))).has("labels"):
        top.version(VERSION)
        document = top.take("labels")
    # A correction of what code graded says nothing of a judge.
    rows = [(n, each) for n, each in enumerate(as_list(document), 1) if keyed(each).get("graded_by") != "code"]
    items = [_item(number, each, path, work_in) for number, each in rows]
    if not items:
        raise InputError(say("skill_errors.labels.none", path=path))
    if len(set(map(type, items))) > 1:
        raise InputError(say("skill_errors.labels.mixed", path=path))
    return items, digest({"": File(data)})


def _chosen_pairs(choices: list[Choice], path: Path, work_in: Callable[[str], Work]) -> list[Labelled]:
    """Return the pairs that a person chose between, as blind as they saw them.

    Ties are left out: with them, a judge that guesses would no longer score 50%.
    """
    decided = [(number, each) for number, each in enumerate(choices, 1) if each.choice in ("A", "B")]
    if not decided:
        raise InputError(say("review.error.only_ties", file=str(path)))
    skill = skill_of(path.parent, read_manifest(path.parent))
    pairs: list[Labelled] = []
    for number, each in decided:
        try:
            first, second = (work_in(run)._replace(steps=None) for run in (each.a, each.b))
        except InputError as error:
            place = say("errors.place.item", place=path, number=number)
            raise InputError(say("errors.at", place=place, problem=error)) from error
        better: Side = "first" if each.choice == "A" else "second"
        pairs.append(LabelledPair(number, (first, second), better, redactor_for([skill], " ".join(first.prompts))))
    return pairs


def _item(number: int, written: Any, path: Path, work_in: Callable[[str], Work]) -> Labelled:
    fields = DataFields(written, say("errors.place.item", place=path, number=number))
    if fields.has("output_1") and fields.has("output_2"):
        if (label := fields.text("label").removesuffix(".0")) not in ("1", "2"):
            raise fields.error(say("skill_errors.labels.bad_label", label=label[:60] or "none"))
        first, second = fields.text("output_1"), fields.text("output_2")
        if not (prompt := fields.text("input prompt instruction")):
            raise fields.error(say("skill_errors.labels.no_input"))
        works = Work([prompt], [first]), Work([prompt], [second])
        return LabelledPair(number, works, "first" if label == "1" else "second")
    check, passed, run = fields.text("check"), fields.flag("passed"), fields.text("run")
    if not check or passed is None or not (run or fields.has("output files")):
        raise fields.error(say("skill_errors.labels.unknown_shape"))
    if not isinstance(files := fields.take("files") or {}, dict):
        raise fields.error(say("skill_errors.labels.bad_files"))
    outputs_by_name = {name: File(as_text(text).encode()) for name, text in files.items()}
    try:
        work = work_in(run) if run else Work([fields.text("prompt")], [fields.text("output")], outputs_by_name)
    except InputError as error:
        raise fields.error(message_of(error)) from error
    bare = check.replace("must not: ", "", 1)
    return LabelledCheck(number, Statement(bare, bare != check), work, passed)
