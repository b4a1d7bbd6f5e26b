"""The checks that code decides, each with its evidence."""

import json
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from truepass.agents.headless.activation import only_loads_a_skill
from truepass.agents.headless.records import AgentRun
from truepass.core.matchers import patterns
from truepass.core.matchers.compare import compare_json, compare_text, quoted
from truepass.core.matchers.records import Condition, Matcher, Operator
from truepass.core.matchers.records import MatchOutcome as Held
from truepass.core.messages import Message, say
from truepass.core.spelling import as_written, encodable
from truepass.judge.documents import UnreadableDocument, text_in
from truepass.judge.evidence import call_text
from truepass.judge.questions import unfenced
from truepass.skills.evals.grading.scripts import ScriptRunner
from truepass.skills.evals.grading.toolchecks import is_call_of, needs_the_skill, tools_hold
from truepass.skills.evals.records import CodeGrade
from truepass.skills.runs.traces import calls_in
from truepass.skills.suites.records import CaseCheck, CheckKind
from truepass.system.filesets import Files, inner_path


class _MissingSubject(Exception):
    """What the check looks at is not there, or cannot be read. No negation turns that into a pass."""

    def __init__(self, finding: CodeGrade) -> None:
        self.finding = finding


class Checker:
    """For one finished run."""

    def __init__(self, outcome: AgentRun, inputs: Files, scripts: ScriptRunner) -> None:
        outputs = {as_written(name): file for name, file in outcome.outputs.items()}
        deleted = set(map(as_written, outcome.deleted))
        kept = {as_written(name): file for name, file in inputs.items() if as_written(name) not in deleted}
        self._outcome = outcome._replace(outputs=outputs, unkept=tuple(map(as_written, outcome.unkept)))
        self._scripts = scripts
        self._files = kept | outputs
        """The folder as the agent left it."""

    def check(self, check: CaseCheck, *, is_denied: bool = False) -> CodeGrade:
        """`is_denied` is for a part of a negated check."""
        try:
            grade = self._positive(check, is_denied != check.negated)
        except _MissingSubject as missing:
            return missing.finding
        if check.negated and grade.held is not None:
            return grade._replace(held=not grade.held)
        return grade

    def _positive(self, check: CaseCheck, is_denied: bool) -> CodeGrade:
        """Grade the check as if it were not negated."""
        match check.kind:
            case CheckKind.ANY | CheckKind.ALL:
                parts = (part._replace(turn=check.turn, step=check.step) for part in check.value)
                grades = [self.check(part, is_denied=is_denied) for part in parts]
                return _deciding(grades, decisive=check.kind is CheckKind.ANY)
            case CheckKind.TOOL | CheckKind.TOOL_ORDER:
                calls = self._calls(check)
                return tools_hold(check, calls[check.step - 1 : check.step] if isinstance(check.step, int) else calls)
            case CheckKind.SCRIPT:
                files = {encodable(name): file for name, file in self._files.items()}
                return CodeGrade(*self._scripts.run(check.value, files, self._answer(check), self._outcome))
            case CheckKind.FILE_EXISTS:
                if names := self._named(check.file, folders=True):
                    return CodeGrade(True, say("skills.evidence.exists", name=names[0]))
                return CodeGrade(False, self._absent(check.file))
        return self._in_any_text(check, is_denied)

    def _in_any_text(self, check: CaseCheck, is_denied: bool) -> CodeGrade:
        """Grade a check that holds if it holds in one of the texts that it looks at."""
        grades: list[CodeGrade] = []
        unseen: list[CodeGrade] = []
        for place, text in self._texts(check, unseen, is_denied):
            grade = _json_holds(check, text, self._scripts.scratch) if _on_json(check) else _text_holds(check, text)
            grades.append(CodeGrade(grade.held, say("skills.evidence.at", place=place, found=grade.evidence)))
            # A pattern that ran out of time would do so again in each further file.
            if grade.held is not False:
                break
        grades += unseen
        if not grades:
            raise _MissingSubject(CodeGrade(False, say("skills.evidence.no_files")))
        grade = _deciding(grades, decisive=True)
        if grade.held is False and len(grades) > 1:
            return CodeGrade(False, say("skills.evidence.nor_elsewhere", first=grade.evidence, count=len(grades) - 1))
        return grade

    def _texts(self, check: CaseCheck, unseen: list[CodeGrade], is_denied: bool) -> Iterator[tuple[Message | str, str]]:
        """A search goes through the answer and the produced files. A check on a whole text takes the answer.

        A file that could hold what is looked for, and cannot be read, is added to `unseen`.
        """
        if check.step is not None:
            calls = enumerate(self._calls(check), 1)
            chosen = [
                (n, c)
                for n, c in calls
                if n == check.step or (isinstance(check.step, str) and is_call_of(check.step, c))
            ]
            if not chosen:
                raise _MissingSubject(CodeGrade(False, say("skills.evidence.no_step", step=check.step)))
            for number, call in chosen:
                text = f"{call_text(call)}\n{getattr(call, 'new', None) or ''}"
                yield (
                    say("skills.evidence.step", step=number),
                    text if _is_search(check) else getattr(call, "output", ""),
                )
            return
        names = self._named(check.file) if check.file else list(self._outcome.outputs)
        if check.file and not names:
            raise _MissingSubject(CodeGrade(False, self._absent(check.file)))
        if not check.file and check.only != "files":
            yield say("skills.evidence.answer"), self._answer(check)
            if check.only or check.turn or not (_is_search(check) or _on_json(check)):
                return
            names = names if _is_search(check) else [name for name in names if name.lower().endswith(".json")]
        for name in names:
            try:
                yield name, text_in(name, self._files[name].data)
            except UnreadableDocument as reason:
                if check.file or check.only == "files" or reason.is_too_large:
                    unseen.append(CodeGrade(None, say("skills.evidence.at", place=name, found=str(reason))))
        if is_denied and not check.file and self._outcome.unkept:
            unseen.append(CodeGrade(None, say("skills.evidence.unkept", name=self._outcome.unkept[0])))

    def _answer(self, check: CaseCheck) -> str:
        return self._outcome.answers[check.turn - 1 if check.turn else -1]

    def _calls(self, check: CaseCheck) -> list[Any]:
        if not self._outcome.traced:
            raise _MissingSubject(CodeGrade(None, say("skills.evidence.no_trace")))
        calls = calls_in(self._outcome.steps, check.turn)
        return calls if needs_the_skill(check) else [call for call in calls if not only_loads_a_skill(call)]

    def _named(self, written: str, *, folders: bool = False) -> list[str]:
        """skill-creator has its agents write into `outputs/`, so suites name files with that and without."""
        path = inner_path(written) or written

        def matching(names: list[str], wanted: str) -> list[str]:
            forms = (wanted, wanted.removeprefix("**/"), *[f"{wanted}/*"] * folders)
            return [name for name in names if name == wanted or any(fnmatchcase(name, form) for form in forms)]

        for wanted in (path, path.removeprefix("outputs/"), f"outputs/{path}"):
            if unkept := matching(list(self._outcome.unkept), wanted):
                raise _MissingSubject(CodeGrade(None, say("skills.evidence.unkept", name=unkept[0])))
            # A pattern means what the agent made: `*.csv` would otherwise match its input.
            among = self._outcome.outputs if re.search(r"[*?]", wanted) else self._files
            if found := matching(list(among), wanted):
                return found
        return []

    def _absent(self, name: str) -> Message:
        return say("skills.evidence.no_file", name=name, made=", ".join(list(self._outcome.outputs)[:10]) or "–")


def _is_search(check: CaseCheck) -> bool:
    return check.kind in (CheckKind.CONTAINS, CheckKind.REGEX)


def _on_json(check: CaseCheck) -> bool:
    return check.kind in (CheckKind.JSON, CheckKind.JSON_SCHEMA)


def _deciding(grades: list[CodeGrade], *, decisive: bool) -> CodeGrade:
    """Return the first grade with the decisive outcome, else the first that could not tell, else the first."""
    return min(grades, key=lambda grade: (grade.held is not decisive, grade.held is not None))


def _text_holds(check: CaseCheck, text: str) -> CodeGrade:
    if check.kind is CheckKind.LINES:
        lines = len(text.strip().splitlines())
        return CodeGrade(lines >= check.value, say("skills.evidence.lines", count=lines))
    if check.kind is CheckKind.CONTAINS and not check.ignore_case:
        condition = Condition(Operator.CONTAINS, check.value)
    else:
        plain = re.escape(check.value if check.kind is CheckKind.CONTAINS else check.value.strip())
        opening, closing = (
            check.kind in (CheckKind.EQUALS, CheckKind.STARTS_WITH),
            check.kind in (CheckKind.EQUALS, CheckKind.ENDS_WITH),
        )
        pattern = check.value if check.kind is CheckKind.REGEX else r"\A\s*" * opening + plain + r"\s*\Z" * closing
        condition = Condition(Operator.MATCHES, "(?i)" * check.ignore_case + pattern)
    (comparison,) = compare_text("", Matcher((condition,)), text)
    held = {Held.HELD: True, Held.FAILED: False}.get(comparison.outcome)
    if held and condition.operator is Operator.MATCHES:
        return CodeGrade(held, quoted(text, focus=patterns.place_of(str(condition.value), text)))
    return CodeGrade(held, quoted(text, focus=len(text)) if check.kind is CheckKind.ENDS_WITH else comparison.actual)


def _json_holds(check: CaseCheck, text: str, scratch: Path) -> CodeGrade:
    """An answer may wrap its JSON in one code block."""
    text = unfenced(text)
    try:
        # `int` refuses NaN and Infinity, as JSON does.
        document = json.loads(text, parse_constant=int)
    except (ValueError, RecursionError):
        return CodeGrade(False, say("expectation.not_json", text=quoted(text.strip())))
    if check.kind is CheckKind.JSON_SCHEMA:
        from truepass.skills.evals.grading.schemas import fault_against

        held, fault = fault_against(check.value, document, scratch)
        return CodeGrade(held, say("expectation.equals", value=fault) if fault else quoted(text.strip()))
    comparisons = compare_json("json", check.value, text) if check.value is not None else []
    for wanted, held in ((Held.FAILED, False), (Held.UNKNOWN, None)):
        if off := next((each for each in comparisons if each.outcome is wanted), None):
            return CodeGrade(
                held, say("skills.evidence.differs", at=off.subject, expected=off.expected, actual=off.actual)
            )
    return CodeGrade(True, quoted(text.strip()))
