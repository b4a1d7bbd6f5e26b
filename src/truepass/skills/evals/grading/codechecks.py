"""Grading the checks that code can decide, each with its evidence."""

import json
import re
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from pathlib import Path

from truepass.agents.headless.activation import only_loads_a_skill
from truepass.agents.headless.records import AgentRun
from truepass.core.matchers import patterns
from truepass.core.matchers.compare import compare_json, compare_text, quoted
from truepass.core.matchers.records import Condition, Matcher, Operator
from truepass.core.matchers.records import MatchOutcome as Held
from truepass.core.messages import Message, say
from truepass.core.messages.recorded import recognised
from truepass.core.spelling import as_written, encodable
from truepass.judge.documents import UnreadableDocument, text_in
from truepass.judge.evidence import call_text
from truepass.judge.questions import unfenced
from truepass.skills.evals.grading.expressions import all_replies, expression_holds
from truepass.skills.evals.grading.limits import limit_holds
from truepass.skills.evals.grading.scripts import ScriptRunner
from truepass.skills.evals.grading.toolchecks import is_call_of, needs_the_skill, tools_hold
from truepass.skills.evals.records import CodeGrade
from truepass.skills.runs.traces import Call, calls_in
from truepass.skills.suites.records import CaseCheck, CheckKind
from truepass.system.filesets import Files, inner_path


class _MissingSubject(Exception):
    """What the check looks at is not there, or cannot be read. No negation turns that into a pass."""

    def __init__(self, finding: CodeGrade) -> None:
        self.finding = finding


class Checker:
    """Grades checks against one finished run."""

    def __init__(self, outcome: AgentRun, inputs: Files, scripts: ScriptRunner) -> None:
        outputs = {as_written(name): file for name, file in outcome.outputs.items()}
        deleted = set(map(as_written, outcome.deleted))
        kept = {as_written(name): file for name, file in inputs.items() if as_written(name) not in deleted}
        self._outcome = outcome._replace(outputs=outputs, unkept=tuple(map(as_written, outcome.unkept)))
        self._scripts = scripts
        given = set(map(as_written, (*inputs, *outcome.backdrop.edited)))
        self._created = [name for name in outputs if name not in given]
        self._files = kept | outputs
        """The folder as the agent left it."""
        self._git_files = outcome.backdrop.rest.git_files

    def check(self, check: CaseCheck, *, under_negation: bool = False) -> CodeGrade:
        """Grade one check. `under_negation` says that it is a part of a negated check."""
        try:
            grade = self._positive(check, under_negation != check.negated)
        except _MissingSubject as missing:
            return missing.finding
        if check.negated and grade.held is not None:
            return grade._replace(held=not grade.held)
        return grade

    def _positive(self, check: CaseCheck, under_negation: bool) -> CodeGrade:
        """Grade the check as if it were not negated."""
        match check.kind:
            case CheckKind.ANY | CheckKind.ALL:
                parts = (part._replace(turn=check.turn, step=check.step) for part in check.value)
                grades = [self.check(part, under_negation=under_negation) for part in parts]
                return _deciding(grades, decisive=check.kind is CheckKind.ANY)
            case CheckKind.TOOL | CheckKind.TOOL_ORDER:
                calls = self._calls(check)
                return tools_hold(check, calls[check.step - 1 : check.step] if isinstance(check.step, int) else calls)
            case CheckKind.SCRIPT:
                files = {encodable(name): file for name, file in self._files.items()}
                return self._scripts.run(check.value, files, self._answer(check), self._outcome)
            case CheckKind.EXPRESSION:
                return expression_holds(check.value, self._outcome, self._scripts)
            case CheckKind.LIMIT:
                return limit_holds(check.value, self._outcome)
            case CheckKind.UNSUPPORTED:
                return CodeGrade(None, say("suites.evidence.unsupported", check=check.text, why=check.value))
            case CheckKind.FILE_EXISTS:
                if names := self._named(check, folders=True):
                    return CodeGrade(True, say("skills.evidence.exists", name=names[0]))
                return CodeGrade(False, self._absent(check.file))
        return self._in_any_text(check, under_negation)

    def _in_any_text(self, check: CaseCheck, under_negation: bool) -> CodeGrade:
        """Grade a check that holds if it holds in one of the texts that it looks at."""
        grades: list[CodeGrade] = []
        unseen: list[CodeGrade] = []
        for place, text in self._texts(check, unseen, under_negation):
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

    def _texts(
        self, check: CaseCheck, unseen: list[CodeGrade], under_negation: bool
    ) -> Iterator[tuple[Message | str, str]]:
        """Yield each text that the check looks at, after the name of its place.

        A file that could hold what is looked for, but cannot be read, is added to `unseen`.
        """
        if check.step is not None:
            yield from self._step_texts(check)
            return
        if check.file:
            names = self._named(check)
            if not names:
                raise _MissingSubject(CodeGrade(False, self._absent(check.file)))
            yield from self._file_texts(names, unseen, must_be_readable=True)
            return
        if check.only in ("replies", "names", "trace"):
            yield say(f"suites.evidence.{check.only}"), self._record(check.only)
            return
        if check.only == "files":
            yield from self._file_texts(self._outcome.outputs, unseen, must_be_readable=True)
        else:
            yield say("skills.evidence.answer"), self._answer(check)
            if not _goes_on_to_files(check):
                return
            names = [name for name in self._outcome.outputs if _is_search(check) or name.lower().endswith(".json")]
            yield from self._file_texts(names, unseen, must_be_readable=False)
        # Nothing can be shown to be absent while a produced file was not kept.
        if under_negation and self._outcome.unkept:
            unseen.append(CodeGrade(None, say("skills.evidence.unkept", name=self._outcome.unkept[0])))

    def _step_texts(self, check: CaseCheck) -> list[tuple[Message, str]]:
        """Return the tool calls that the check names. A search sees the whole call, and other checks its output."""
        texts = []
        for number, call in enumerate(self._calls(check), 1):
            if number == check.step or (isinstance(check.step, str) and is_call_of(check.step, call)):
                if _is_search(check):
                    text = f"{call_text(call)}\n{getattr(call, 'new', None) or ''}"
                else:
                    text = getattr(call, "output", "")
                texts.append((say("skills.evidence.step", step=number), text))
        if not texts:
            raise _MissingSubject(CodeGrade(False, say("skills.evidence.no_step", step=check.step)))
        return texts

    def _file_texts(
        self, names: Iterable[str], unseen: list[CodeGrade], *, must_be_readable: bool
    ) -> Iterator[tuple[str, str]]:
        """Unless they must be readable, files without text are passed over. One that is too large never is."""
        for name in names:
            try:
                yield name, text_in(name, (self._files.get(name) or self._git_files[name]).data)
            except UnreadableDocument as reason:
                if must_be_readable or reason.is_too_large:
                    unseen.append(CodeGrade(None, say("skills.evidence.at", place=name, found=reason)))

    def _answer(self, check: CaseCheck) -> str:
        return self._outcome.answers[check.turn - 1 if check.turn else -1]

    def _record(self, name: str) -> str:
        """Return all that the agent said, the names of its new files, or its trace as Claude Code prints it."""
        if name == "names":
            return "\n".join([*self._created, *self._outcome.unkept])
        if name == "replies":
            return all_replies(self._outcome)
        if not re.search(r'"type": ?"system", ?"subtype": ?"init"', self._outcome.stream):
            raise _MissingSubject(CodeGrade(None, say("suites.evidence.other_trace")))
        return self._outcome.stream

    def _calls(self, check: CaseCheck) -> list[Call]:
        """Return the calls that the check counts. Loading the skill is left out, since only one arm can do it."""
        if not self._outcome.traced:
            raise _MissingSubject(CodeGrade(None, say("skills.evidence.no_trace")))
        calls = calls_in(self._outcome.steps, check.turn)
        return calls if needs_the_skill(check) else [call for call in calls if not only_loads_a_skill(call)]

    def _named(self, check: CaseCheck, *, folders: bool = False) -> list[str]:
        """Return the files that a check's path or pattern names. With `folders`, a folder names the files in it.

        skill-creator has its agents write into `outputs/`, so suites name files with that prefix and without.
        """
        path = inner_path(check.file) or check.file
        if check.among:
            return self._globbed(path, check.among, folders=folders)

        def matching(names: list[str], wanted: str) -> list[str]:
            forms = [wanted, wanted.removeprefix("**/")]
            if folders:
                forms.append(f"{wanted}/*")
            return [name for name in names if name == wanted or any(fnmatchcase(name, form) for form in forms)]

        for wanted in (path, path.removeprefix("outputs/"), f"outputs/{path}"):
            if unkept := matching(list(self._outcome.unkept), wanted):
                raise _MissingSubject(CodeGrade(None, say("skills.evidence.unkept", name=unkept[0])))
            # A pattern means what the agent made: `*.csv` would otherwise match its input.
            among = self._outcome.outputs if re.search(r"[*?]", wanted) else self._files
            if found := matching(list(among), wanted):
                return found
        return []

    def _globbed(self, glob: str, among: str, *, folders: bool) -> list[str]:
        """Return the files that another tool's glob matches. One that was not kept exists, but cannot be read."""
        wildcards = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}
        pattern = re.sub(r"\*\*/?|.", lambda found: wildcards.get(found[0], re.escape(found[0])), glob)
        if among == "any_case":
            pattern = f"(?i){pattern}"
        elif among == "present" and folders:
            pattern += "(?:/.*)?"
        unkept = [name for name in self._outcome.unkept if re.fullmatch(pattern, name)]
        if unkept and not folders:
            raise _MissingSubject(CodeGrade(None, say("skills.evidence.unkept", name=unkept[0])))
        names = list(self._created if among == "created" else self._files)
        if among == "present" and ".git" in glob.split("/"):
            # A repository's own files are kept only where the case has prepared the folder, and they are not too many.
            if not self._git_files:
                raise _MissingSubject(CodeGrade(None, say("suites.evidence.no_git", name=glob)))
            names += self._git_files
        return [name for name in names if re.fullmatch(pattern, name)] + unkept

    def _absent(self, name: str) -> Message:
        return say("skills.evidence.no_file", name=name, made=", ".join(list(self._outcome.outputs)[:10]) or "–")


def _goes_on_to_files(check: CaseCheck) -> bool:
    """A search and a check on JSON go on from the answer to the produced files, unless they are limited to it."""
    return not check.only and not check.turn and (_is_search(check) or _on_json(check))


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
    condition = _condition(check)
    if check.most is not None:
        if (times := patterns.count(str(condition.value), text)) is None:
            return CodeGrade(None, say("expectation.slow_pattern", seconds=f"{patterns.SEARCH_SECONDS:g}"))
        return CodeGrade(check.least <= times <= check.most, say("suites.evidence.matches", count=times))
    (comparison,) = compare_text("", Matcher((condition,)), text)
    held = {Held.HELD: True, Held.FAILED: False}.get(comparison.outcome)
    if held and condition.operator is Operator.MATCHES:
        return CodeGrade(held, quoted(text, focus=patterns.place_of(str(condition.value), text)))
    if check.kind is CheckKind.ENDS_WITH:
        return CodeGrade(held, quoted(text, focus=len(text)))
    return CodeGrade(held, comparison.actual)


def _condition(check: CaseCheck) -> Condition:
    """Express a check on text as a matcher's condition. Space around the whole text is ignored."""
    match check.kind:
        case CheckKind.CONTAINS if not check.ignore_case:
            return Condition(Operator.CONTAINS, check.value)
        case CheckKind.CONTAINS:
            pattern = re.escape(check.value)
        case CheckKind.EQUALS:
            pattern = rf"\A\s*{re.escape(check.value.strip())}\s*\Z"
        case CheckKind.STARTS_WITH:
            pattern = rf"\A\s*{re.escape(check.value.strip())}"
        case CheckKind.ENDS_WITH:
            pattern = rf"{re.escape(check.value.strip())}\s*\Z"
        case _:
            pattern = check.value
    return Condition(Operator.MATCHES, f"(?i){pattern}" if check.ignore_case else pattern)


def _json_holds(check: CaseCheck, text: str, scratch: Path) -> CodeGrade:
    """Grade a check on JSON. An answer may wrap its JSON in one code block."""
    text = unfenced(text)
    try:
        # `int` refuses NaN and Infinity, as JSON does.
        document = json.loads(text, parse_constant=int)
    except (ValueError, RecursionError):
        return CodeGrade(False, say("expectation.not_json", text=quoted(text.strip())))
    if check.kind is CheckKind.JSON_SCHEMA:
        from truepass.skills.evals.grading.schemas import fault_against

        held, fault = fault_against(check.value, document, scratch)
        return CodeGrade(held, say("expectation.equals", value=recognised(fault)) if fault else quoted(text.strip()))
    comparisons = compare_json("json", check.value, text) if check.value is not None else []
    for wanted, held in ((Held.FAILED, False), (Held.UNKNOWN, None)):
        if off := next((each for each in comparisons if each.outcome is wanted), None):
            return CodeGrade(
                held, say("skills.evidence.differs", at=off.subject, expected=off.expected, actual=off.actual)
            )
    return CodeGrade(True, quoted(text.strip()))
