"""The labels that a judge is measured against: LLMBar's pairs, or a person's passes and fails for checks."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from truepass.agents.reader import table_of
from truepass.errors import InputError
from truepass.filesets import File
from truepass.judge.calibration import Labelled, LabelledCheck, LabelledPair
from truepass.judge.evidence import Work
from truepass.judge.grader import Statement
from truepass.skills.datafile import Fields, as_list, as_text, read_data
from truepass.skills.evals.corrections import VERSION


def read_labels(path: Path, work_in: Callable[[Path], Work]) -> list[Labelled]:
    """`work_in` reads the run that a label points to. Raises InputError."""
    document = read_data(path)
    if isinstance(document, dict) and (top := Fields(document, str(path))).has("labels"):
        top.version(VERSION)
        document = top.take("labels")
    # A correction of what code graded says nothing of a judge.
    rows = [(n, each) for n, each in enumerate(as_list(document), 1) if table_of(each).get("graded_by") != "code"]
    items = [_item(number, each, path, work_in) for number, each in rows]
    if not items:
        raise InputError(f"{path}: holds no labels")
    if len(set(map(type, items))) > 1:
        raise InputError(f"{path}: mixes pairs with checks. Keep each kind in its own file.")
    return items


def _item(number: int, written: Any, path: Path, work_in: Callable[[Path], Work]) -> Labelled:
    fields = Fields(written, f"{path}: item {number}")
    if fields.has("output_1") and fields.has("output_2"):
        if (label := str(fields.take("label"))) not in ("1", "2"):
            raise fields.error(f"`label` must be 1 or 2, the number of the better output; found {label}")
        outputs = (fields.text("output_1"), fields.text("output_2"))
        if not (prompt := fields.text("input prompt instruction")):
            raise fields.error("has no `input`")
        return LabelledPair(number, prompt, outputs, "first" if label == "1" else "second")
    check, passed, run = fields.text("check"), fields.flag("passed"), fields.text("run")
    if not check or passed is None or not (run or fields.has("output files")):
        raise fields.error(
            "expected a pair with `input`, `output_1`, `output_2` and `label`,"
            " or a `check` with `passed` and either its `run` or its `prompt` and `output`"
        )
    if run and not (path.parent / run).is_dir():
        raise fields.error(f"its run {run} is not a folder beside this file")
    if not isinstance(files := fields.take("files") or {}, dict):
        raise fields.error("`files` must map each name to its text")
    outputs_by_name = {name: File(as_text(text).encode()) for name, text in files.items()}
    work = (
        work_in(path.parent / run) if run else Work([fields.text("prompt")], [fields.text("output")], outputs_by_name)
    )
    bare = check.replace("must not: ", "", 1)
    return LabelledCheck(number, Statement(bare, bare != check), work, passed)
