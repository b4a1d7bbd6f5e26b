"""A suite of cases as typed records, whatever dialect its file was written in."""

from enum import StrEnum
from pathlib import Path
from typing import Any, Literal, NamedTuple

from truepass.judge.rubrics import Rubric

PAST_FAILURE = "past-failure"
"""The tag of a case that once failed."""


class CheckKind(StrEnum):
    PROSE = "prose"
    CONTAINS = "contains"
    EQUALS = "equals"
    STARTS_WITH = "starts_with"
    ENDS_WITH = "ends_with"
    REGEX = "regex"
    LINES = "lines"
    JSON = "json"
    JSON_SCHEMA = "json_schema"
    FILE_EXISTS = "file_exists"
    SCRIPT = "script"
    TOOL = "tool"
    TOOL_ORDER = "tool_order"
    ANY = "any"
    ALL = "all"
    LIMIT = "limit"
    EXPRESSION = "expression"
    UNSUPPORTED = "unsupported"
    """Something that a case asks for and truepass cannot do. It stays ungraded, and its value says why."""


class Limit(NamedTuple):
    measure: Literal["tokens", "seconds", "dollars", "turns"]
    most: float


class Expression(NamedTuple):
    """A check that another tool's suite writes as code."""

    dialect: Literal["waza_python", "waza_javascript", "promptfoo_python", "promptfoo_javascript"]
    source: str
    context: str = "{}"
    """What the suite hands to the code, as JSON."""
    threshold: float | None = None
    """The least score that passes, where the code gives a number."""


class CaseCheck(NamedTuple):
    text: str
    """What reports call the check. No two checks of a case share one."""
    kind: CheckKind = CheckKind.PROSE
    value: Any = None
    """What is looked for. For prose, the statement; for a tool, its arguments; for `any` and `all`, the checks."""
    negated: bool = False
    ignore_case: bool = False
    file: str = ""
    """A path or a pattern to look in, in place of the answer and all the produced files."""
    only: str = ""
    """`answer` or `files` to look only there; empty to look in both.

    Other tools' checks may look at all the agent's `replies`, the `names` of the files that it created, or its `trace`.
    """
    turn: int | None = None
    """The turn whose answer is checked, counted from 1."""
    step: int | str | None = None
    """A tool call, by its number from 1 or by its tool."""
    tool: str = ""
    least: int = 1
    """With `most`, how often the tool may be called, or the pattern be found."""
    most: int | None = None
    among: Literal["", "created", "present", "any_case"] = ""
    """Makes `file` a glob whose `*` stops at a slash, over the new files or over all that the run left.

    `any_case` is `present` with no regard for the case of letters.
    """
    counts_attempts: bool = False
    """A call that failed or was refused counts towards a requirement too."""
    input_pattern: str = ""
    """A regular expression to be found in the tool's arguments, written as JSON."""
    skill: str = ""
    """Makes a call count only if it loads this skill, by whatever tool."""
    order: Literal["", "exact", "first"] = ""
    """`exact` allows no other call between the listed ones, and `first` compares only the first call of each."""
    with_skill_only: bool = False
    """Its author says that no run without the skill can meet it, so it has no part in a lift over no skill."""


class Input(NamedTuple):
    path: str
    content: str | None = None
    """The text of a file that the suite gives itself; None for a file or folder on disk."""
    place: str = ""
    """Where a file or folder on disk goes in the agent's folder; `.` puts a folder's contents at the top.

    By default it is the `path` without the folders in which suites keep their files.
    """


class Case(NamedTuple):
    number: int
    """Its place in the file, from 1."""
    id: int | str | None
    name: str
    prompts: tuple[str, ...]
    """The turns of one conversation."""
    checks: tuple[CaseCheck, ...] = ()
    should_trigger: bool | None = None
    expected_output: str = ""
    baseline_prompt: str = ""
    files: tuple[Input, ...] = ()
    tags: tuple[str, ...] = ()
    rubric: Rubric | None = None
    script: str = ""
    """A script of the skill's that a run should use."""
    git: bool | str = False
    """Makes the agent's folder a repository: one with the `files` as its only commit, or a clone of this git bundle."""
    setup: tuple[str, ...] = ()
    """Bash commands, run in order and confined in the agent's folder before it starts.

    A script that one names by its path from the suite or the skill is brought along, and not shown to the agent.
    """

    source: Path | None = None
    """The file that holds it, where that is not the suite's own."""

    @property
    def prompt(self) -> str:
        return self.prompts[0]

    @property
    def label(self) -> str:
        """What messages and reports call the case."""
        return self.name or str(self.number if self.id is None else self.id)

    @property
    def has_prose(self) -> bool:
        return any(check.kind is CheckKind.PROSE for check in self.graded)

    @property
    def graded(self) -> tuple[CaseCheck, ...]:
        """The checks that are graded. A case without any is graded against its expected output."""
        if self.checks or not self.expected_output:
            return self.checks
        statement = f"The result agrees in substance with this description: {self.expected_output}"
        return (CaseCheck(self.expected_output, CheckKind.PROSE, statement),)

    def between_versions(self) -> "Case":
        """Return the case for two arms that both have the skill, so that no check is out of either's reach."""
        return self._replace(checks=tuple(check._replace(with_skill_only=False) for check in self.checks))


class Suite(NamedTuple):
    path: Path
    cases: tuple[Case, ...]
    ignored: tuple[str, ...] = ()
    """The keys that have no effect."""
    model_labelled: bool = False
    parts: tuple[Path, ...] = ()
    """The further files and folders that hold its cases and checks, where a format spreads them over several."""
    format: str = ""
    """The tool that it was written for; empty for skill-creator's format and its dialects."""
    invoke: str = "explicit"
    """The default of `--invoke`: `natural` where its own tool never tells the agent to use the skill."""

    @property
    def lists_inputs(self) -> bool:
        """Whether a prompt gets a line with the files that it does not name. Other tools just lay them out."""
        return self.format in ("", "claude")
