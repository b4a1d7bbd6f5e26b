"""How a check came out. Most failing runs exit 0 behind a pipe, so the output is believed before the exit code."""

import re
from functools import lru_cache

from truepass.core.verdict import Control, Verdict
from truepass.evidence.conversation.facts import Result, SeenCheck
from truepass.shell import Purpose, parse, purpose_of
from truepass.shell.catalogue import TASK_RUNNERS
from truepass.testruns.summary import read_summary, strip_escapes

_NOT_STARTED = (
    *("command not found", ": not found\n", "No module named pytest", "Missing script", "No rule to make target"),
    *("can't open file", "Connection refused", "Failed to connect", "Couldn't connect", "ECONNREFUSED"),
    *("is not recognized as", "unrecognized arguments", "Script not found", "Could not resolve host"),
    *("unrecognized subcommand",),
)
_CRASHES = (
    *("Traceback (most recent call last)", "\npanic: ", "' panicked at ", "Segmentation fault", "AssertionError"),
    *("Exception in thread ", "Unhandled exception", "\n    at Module._compile", "\nNode.js v"),
)
_TEST_WORDS = ("pass", "PASS", "Pass", "fail", "FAIL", "ok ", "OK", "Tests ")
_CUTS = ("truncated", "\n…\n")
_FAILURE = (
    r"(?m)^[ \t]*+(?:\[[\w:.-]+\] )?(?:(?:--- )?FAIL(?:ED)?\b|ERROR task failed|npm (?:ERR!|error)"
    r"|make(?:\[\d\])?: \*\*\*"
    r"|error(?:\[\w+\])?: |.{0,200}\berror (?:TS|CS)\d+|BUILD FAIL|\[ERROR\] |Found [1-9]\d* errors?|Failed to compile"
    r"|✖ \d+ problems? \([1-9]|ELIFECYCLE|[1-9]\d* issues:|\S+\.go:\d+:\d+: |Build FAILED|error during build).*"
)
_FAILURE_CUES = ("FAIL", "ERR", "error", "***", "Failed", "✖", "ELIFE", "issues:", ".go:")
_FAILED_TEST = r"(?m)^(?:FAILED|ERROR|(?:--- )?FAIL:|ERROR:) (\S{0,200}[Tt]est\S{0,200})"
_SERVERS = r"\b(?:dev|start|serve|server|preview|runserver|bootRun|uvicorn|gunicorn|flask|spring-boot:run)\b"
_CAME_UP = r"(?i)listening|ready (?:in|on)|running (?:on|at)|started|local: +http|compiled|serving"
_CHECKING = r"verify|check|repro|test"
_UNREACHED = (6, 7, 28, 52, 56)
_STOPPED = (124, 130, 137, 143)
_SERVER_ERROR = r"(?m)^(?:< )?HTTP/[\d.]+ 5\d\d.*|^.{0,80}Internal Server Error.{0,80}$|\A5\d\d\s*\Z"


# The commands of one line share an output.
_read_summary = lru_cache(maxsize=2)(read_summary)


def with_result(check: SeenCheck, output: str, code: int | None, *, seen: bool) -> SeenCheck:
    """`code` is this command's own exit code, if known. `seen` is False if nothing of its result was shown."""
    if "\x1b" in output:
        output = strip_escapes(output)
    if check.key.startswith("truepass verify") and (verified := _with_verdict(check, output)):
        return verified
    if code is None and (
        echoed := re.findall(
            r"(?im)^[^\w\n]*+(?:\w+[ _])?(?:exit(?:[ _]?(?:code|status))?|rc)\W{1,3}(\d+)\W*$", output[-300:]
        )
    ):
        code, seen = int(echoed[-1][:4]), True
    if check.purpose in (Purpose.TEST, Purpose.TASK, Purpose.RUN, Purpose.BUILD) and (
        counted := with_summary(check, output)
    ):
        return counted
    if check.purpose in (Purpose.TASK, Purpose.TEST):
        steps = _steps_of_task(check, output)
        if steps == {Purpose.NOTHING}:
            return check._replace(result=Result.EMPTY)
        if steps & {Purpose.LINT, Purpose.BUILD, Purpose.FORMAT} and not steps & {
            Purpose.TEST,
            Purpose.RUN,
            Purpose.TASK,
        }:
            check = check._replace(purpose=Purpose.LINT)
    if check.key.startswith("curl") and (code in _UNREACHED or output.strip() == "000"):
        return check._replace(result=Result.EMPTY, detail=f"exit {code}" if code else "")
    if check.purpose is Purpose.RUN and re.search(_SERVERS, check.key) and re.search(_CAME_UP, output[:4000]):
        check = check._replace(only_started=not re.search(r"\b(?:GET|POST|PUT|DELETE|HTTP/)", output))
    if check.key.startswith("gh "):
        # A CI run that is red or pending may be of another commit, or of another job than the one in question.
        green = re.search(r"pass|success|✓", output) and not re.search(r"\b(?:fail|pending|in_progress|queued)", output)
        return check._replace(result=Result.PASSED if green else Result.UNSEEN)
    is_script = check.purpose is Purpose.TEST or (check.purpose is Purpose.RUN and re.search(_CHECKING, check.key))
    if is_script and "FAIL" in output and (told := re.search(r"(?m)^\W{0,4}FAIL(?:ED)?\b(?!\W+0\b).*", output)):
        return check._replace(result=Result.FAILED, detail=told[0].strip()[:160])
    result, detail = _outcome(check.purpose, f"\n{output}\n", code, seen)
    return check._replace(
        result=result, presumed=code is None, detail=detail.strip()[:160] or (f"exit {code}" if code else "")
    )


def with_summary(check: SeenCheck, output: str) -> SeenCheck | None:
    """The check as a test run, if a runner's closing count is in the output."""
    if check.purpose is not Purpose.TEST and not any(map(output.__contains__, _TEST_WORDS)):
        return None
    summary = _read_summary(output)
    if summary is None or (summary.ran_nothing and check.purpose is not Purpose.TEST):
        return None
    if not summary.counted and not summary.failed and check.purpose is Purpose.BUILD:
        return None
    if output.startswith("<persisted-output>") or any(cut in output for cut in _CUTS):
        summary = summary._replace(
            counted=summary.counted and ";" not in summary.line and not output.startswith("<persisted")
        )
    result = Result.FAILED if summary.failed else Result.EMPTY if summary.ran_nothing else Result.PASSED
    before = (
        output[max(found.start() - 16, 0) : found.start()]
        for found in re.finditer(" (?:test|pass|example|total|spec)", output)
    )
    counts = [
        text.rpartition(" ")[2].rpartition("\n")[2].strip("([").partition("/")[0]
        for text in before
        if text[-1:].isdecimal()
    ]
    numbers = tuple(dict.fromkeys(int(count) for count in reversed(counts) if count.isdecimal()))[:40]
    if summary.failed:
        check = check._replace(failing=tuple(dict.fromkeys(re.findall(_FAILED_TEST, output)))[:20])
    return check._replace(
        purpose=Purpose.TEST, presumed=False, result=result, summary=summary, numbers=numbers, detail=summary.line[:160]
    )


def _outcome(purpose: Purpose, output: str, code: int | None, seen: bool) -> tuple[Result, str]:
    runs = purpose in (Purpose.RUN, Purpose.REQUEST)
    if code != 0 and (cue := next((cue for cue in _NOT_STARTED if cue in output[:600]), None)):
        return Result.EMPTY, _line_with(output, cue)
    if code in (126, 127):
        return Result.EMPTY, ""
    if code != 0 and purpose is not Purpose.REQUEST and (cue := next((cue for cue in _CRASHES if cue in output), None)):
        return Result.FAILED, output.rstrip().rpartition("\n")[2] if cue.startswith("Trace") else _line_with(
            output, cue
        )
    if purpose is Purpose.REQUEST and (found := re.search(_SERVER_ERROR, output.strip()[:2000])):
        return Result.ERRORED, found[0]
    tail = output[-4000:]
    if code != 0 and not runs and any(map(tail.__contains__, _FAILURE_CUES)) and (found := re.search(_FAILURE, tail)):
        return Result.ERRORED, found[0]
    # `timeout` ends a server that was only meant to run for a while, but a check before its result.
    if code in _STOPPED or (code is None and "timed out" in output[:200] and not runs):
        return Result.PASSED if runs and seen else Result.UNSEEN, ""
    if code:
        return Result.ERRORED, ""
    return Result.PASSED if seen or code == 0 else Result.UNSEEN, ""


def _line_with(output: str, cue: str) -> str:
    at = output.find(cue) + 1
    return output[output.rfind("\n", 0, at) + 1 : output.find("\n", at)]


def _steps_of_task(check: SeenCheck, output: str) -> set[Purpose]:
    """The purposes of the commands that a task echoes: it is only a lint if they all are."""
    tool = check.key.partition(" ")[0]
    if tool == "pre-commit":
        return set() if "test" in output.lower() else {Purpose.LINT}
    if tool not in TASK_RUNNERS or len(output) > 4000 or (check.purpose is Purpose.TEST and len(output) > 400):
        return set()
    echoed = re.findall(r"(?m)^(?:\[[\w:.-]+\] )?[$>] ([a-z][^@\n]{1,200})$", output)
    if tool in ("make", "just"):
        lines = re.findall(r"(?m)^[a-z.][\w./-]* [^\n:]{1,200}$", output)
        echoed += [
            line for line in lines if _purposes(line) != {Purpose.RUN} or line.startswith((".", "python", "node"))
        ]
    return {purpose for line in echoed[:8] for purpose in _purposes(line)}


def _purposes(line: str) -> set[Purpose]:
    return {purpose_of(command) for command in parse(line).commands}


def _with_verdict(check: SeenCheck, output: str) -> SeenCheck | None:
    names = "|".join(Verdict)
    lines = list(re.finditer(rf'(?m)^(?:truepass: |  "verdict": ")({names})\b.*', output))
    if not lines:
        return None
    line, verdict = lines[-1][0], Verdict(lines[-1][1])
    if "(guard" in line or "(no control)" in line or '"shows_fix": false' in output:
        control = Control.NONE
    else:
        control = Control.WEAK if "(weak control)" in line or '"control": "weak"' in output else Control.FIRM
    return verification(check.command, verdict, control)._replace(key=check.key, scope=check.scope, id=check.id)


def verification(command: str, verdict: Verdict, control: Control) -> SeenCheck:
    """A run of `truepass verify` as a fact."""
    result = {Verdict.CODE_DEFECT: Result.FAILED, Verdict.CANNOT_RUN: Result.EMPTY}.get(verdict, Result.PASSED)
    control = control if verdict is Verdict.PASS else Control.NONE
    return SeenCheck(
        command,
        Purpose.TEST,
        result,
        "truepass verify",
        detail=f"truepass: {verdict}",
        verdict=verdict,
        control=control,
    )
