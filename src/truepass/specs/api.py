"""The entry points of `truepass lint` and `truepass draft`."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from truepass import specs
from truepass.core.errors import InputError
from truepass.core.messages import LANGUAGES, say
from truepass.core.spelling import as_written, on_disk
from truepass.core.textfile import read_text
from truepass.specs.lint import LintResult, is_gherkin, lint_file
from truepass.specs.places import named_files, root_of
from truepass.specs.problems import Problem
from truepass.system.datafiles.tree import Unreadable
from truepass.system.saving import create_file, replace_file, writing

_SCHEMA = Path(specs.__file__).with_name("spec.schema.json")


def lint_specs(
    paths: Sequence[str | os.PathLike[str]] = (), *, cwd: str | os.PathLike[str] = ".", judge: str | bool = False
) -> LintResult:
    """Lint specs and Markdown plans, or the folders that hold them; by default those in `.truepass/specs`.

    `judge` adds a model's advice as warnings: True for the agent CLI that is logged in, or a name as `--judge` takes.
    Raises InputError for a file that cannot be read, and where there is none.
    """
    files = named_files(paths, Path(cwd), endings=(*specs.ENDINGS, *specs.PLAN_ENDINGS))
    with _adviser(judge) as more:
        found = [
            lint_file(path, root=root_of(path.parent, Path(cwd)), name=name, more=more) for name, path in files.items()
        ]
    problems = tuple(problem for linted in found for problem in linted.problems)
    return LintResult(problems=problems, files=len(found), criteria=sum(linted.criteria for linted in found))


@contextmanager
def _adviser(judge: str | bool) -> Iterator[Callable[[str], Iterable[Problem]]]:
    if not judge:
        yield lambda _text: ()
        return
    from truepass.judge.api import consulting
    from truepass.judge.options import JudgeOptions
    from truepass.specs.advice import advice

    with consulting(JudgeOptions(judge=None if judge is True else judge)) as asked:
        yield lambda text: advice(asked, text)


def draft_spec(plan: str | os.PathLike[str] | None = None, *, has_app: bool = False, lang: str = "en") -> str:
    """Return the text of a new spec, derived from a Markdown plan if one is given.

    What cannot be derived is left as a placeholder, which lint then lists. That includes how the app starts,
    unless the project `has_app`. `lang` is the language of the placeholders, `en` or `ko`.
    Raises InputError for a plan that cannot be read.
    """
    from truepass.specs.plans.draft import blank_draft, draft_from
    from truepass.specs.plans.reader import read_plan

    if lang not in LANGUAGES:
        raise InputError(say("spec_errors.no_language", lang=lang, known=", ".join(LANGUAGES)))
    if plan is None:
        return blank_draft(lang)
    if Path(plan).suffix.lower() in specs.ENDINGS:
        raise InputError(say("spec_errors.not_a_plan", plan=plan))
    try:
        read = read_plan(read_text(on_disk(".", os.fspath(plan)), limit=specs.LARGEST), gherkin=is_gherkin(Path(plan)))
    except Unreadable as fault:
        raise InputError(say("errors.at", place=f"{plan}:{fault.line}", problem=fault)) from fault
    if not read.criteria:
        return blank_draft(lang)
    return draft_from(read, source=as_written(Path(plan).name), lang=lang, has_app=has_app)


def save_draft(text: str, *, plan: Path | None, output: Path | None, cwd: Path) -> Path:
    """Write a draft to a new file, and return its path. Raises InputError, also if the file exists.

    A draft in `.truepass/specs` gets a first line that leads editors to the schema, and the schema is copied there.
    """
    folder = root_of(cwd, cwd) / specs.FOLDER
    output = output or _draft_path(folder, plan)
    if os.path.lexists(output):
        raise InputError(say("errors.file.exists", path=os.path.relpath(output, cwd)))
    in_usual_folder = os.path.realpath(output.parent) == os.path.realpath(folder)
    if in_usual_folder:
        text = f"# yaml-language-server: $schema=../{_SCHEMA.name}\n{text}"
    with writing(output):
        if not os.path.lexists(output.parent):
            output.parent.mkdir(parents=True, exist_ok=True)
        create_file(output, text.encode())
    if in_usual_folder:
        with suppress(OSError):
            replace_file(folder.parent / _SCHEMA.name, _SCHEMA.read_bytes())
    return output


def _draft_path(folder: Path, plan: Path | None) -> Path:
    """Name a draft after its plan. Without a plan, take the first free one of `spec.yaml`, `spec-2.yaml` and so on."""
    if plan:
        return folder / on_disk(folder, f"{re.sub(' +', '-', plan.stem)}.yaml")
    path, number = folder / "spec.yaml", 1
    while os.path.lexists(path):
        number += 1
        path = folder / f"spec-{number}.yaml"
    return path


def spec_schema() -> str:
    """Return the JSON Schema of the spec format."""
    return _SCHEMA.read_text(encoding="utf-8")
