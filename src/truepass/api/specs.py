"""Linting and drafting specs."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from truepass import specs
from truepass.errors import InputError
from truepass.specs.lint import LARGEST, LintResult, lint_file
from truepass.specs.places import named_files, root_of
from truepass.specs.problems import Problem
from truepass.textfile import read_text

_SCHEMA = Path(specs.__file__).with_name("spec.schema.json")


def lint_specs(
    paths: Sequence[str | os.PathLike[str]] = (), *, cwd: str | os.PathLike[str] = ".", judge: str | bool = False
) -> LintResult:
    """Lint specs and Markdown plans, or the folders that hold them; by default those in `.truepass/specs`.

    `judge` adds a model's advice as warnings: True for the agent CLI that is logged in, or a name as `--judge` takes.
    Raises InputError for a file that cannot be read, and where there is none.
    """
    files = named_files(paths, Path(cwd), endings=(*specs.ENDINGS, ".md", ".feature"))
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
    from truepass.api.judge import consulting
    from truepass.skills.options import JudgeOptions
    from truepass.specs.advice import advice

    with consulting(JudgeOptions(judge=None if judge is True else judge)) as asked:
        yield lambda text: advice(asked, text)


def draft_spec(plan: str | os.PathLike[str] | None = None) -> str:
    """The text of a new spec, from a Markdown plan where there is one. What cannot be derived is left for lint.

    Raises InputError for a plan that cannot be read.
    """
    from truepass.specs.draft import BLANK, draft_from
    from truepass.specs.plan import read_plan

    if plan is None:
        return BLANK
    if Path(plan).suffix in specs.ENDINGS:
        raise InputError(f"{plan}: draft reads a Markdown plan. To choose the spec's name, use --output.")
    read = read_plan(read_text(plan, limit=LARGEST), gherkin=Path(plan).suffix == ".feature")
    return draft_from(read, source=Path(plan).name) if read.criteria else BLANK


def save_draft(text: str, *, plan: Path | None, output: Path | None, cwd: Path) -> Path:
    """Write a draft where no file is, and give its path. Raises InputError."""
    folder = root_of(cwd, cwd) / specs.FOLDER
    names = (folder / f"spec{f'-{number}' * (number > 1)}.yaml" for number in count(1))
    if output is None:
        output = (
            folder / f"{re.sub(r'[ ]+', '-', plan.stem)}.yaml" if plan else next(n for n in names if not n.exists())
        )
    try:
        output.parent.mkdir(parents=True, exist_ok=True)
        with output.open("x", encoding="utf-8") as file:
            if output.parent.resolve() == folder.resolve():
                file.write(f"# yaml-language-server: $schema=../{_SCHEMA.name}\n")
                with suppress(OSError):
                    (folder.parent / _SCHEMA.name).write_text(spec_schema(), encoding="utf-8")
            file.write(text)
    except FileExistsError as error:
        raise InputError(
            f"{os.path.relpath(output, cwd)} exists and is left as it is. Name another with --output."
        ) from error
    except OSError as error:
        raise InputError(f"{output}: cannot be written: {error.strerror}") from error
    return output


def spec_schema() -> str:
    return _SCHEMA.read_text(encoding="utf-8")
