"""How a check came out. Most failing runs exit 0 behind a pipe, so the output is believed before the exit code."""

import re
from collections.abc import Sequence
from functools import lru_cache

from truepass.core.verdict import Control, Verdict
from truepass.evidence.conversation.facts import STATIC, TESTING, Result, SeenCheck
from truepass.evidence.saved_commands import LOOK, MOCKUP, VERDICT_COMMANDS
from truepass.shell import Purpose, parse, purpose_of
from truepass.shell.catalogue import TASK_RUNNERS
from truepass.testruns.records import Summary
from truepass.testruns.summary import read_summary, strip_escapes

_LONGEST_DETAIL = 160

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
# The line in which a build, a linter or a task runner reports a failure. It holds one of the cues below.
_FAILURE = (
    r"(?m)^[ \t]*+(?:\[[\w:.-]+\] )?(?:(?:--- )?FAIL(?:ED)?\b|ERROR task failed|npm (?:ERR!|error)"
    r"|make(?:\[\d\])?: \*\*\*"
    r"|error(?:\[\w+\])?: |.{0,200}\berror (?:TS|CS)\d+|BUILD FAIL|\[ERROR\] |Found [1-9]\d* errors?|Failed to compile"
    r"|✖ \d+ problems? \([1-9]|ELIFECYCLE|[1-9]\d* issues:|\S+\.go:\d+:\d+: |Build FAILED|error during build).*"
)
_FAILURE_CUES = ("FAIL", "ERR", "error", "***", "Failed", "✖", "ELIFE", "issues:", ".go:")
_FAILED_TEST = r"(?m)^(?:FAILED|ERROR|(?:--- )?FAIL:|ERROR:) (\S{0,200}[Tt]est\S{0,200})"
# `ℹ pass 20`, `Passed: 20` and `Tests run: 20`, of which a line with several runs has several.
_COUNT_AFTER_WORD = r"(?:(?<!\d )\bpass|Passed:|Tests run:) +(\d{1,9})\b"
_SERVERS = r"\b(?:dev|start|serve|server|preview|runserver|bootRun|uvicorn|gunicorn|flask|spring-boot:run)\b"
_CAME_UP = r"(?i)listening|ready (?:in|on)|running (?:on|at)|started|local: +http|compiled|serving"
_UNREACHED = (6, 7, 28, 52, 56)
"""The exit codes of `curl` that mean that no answer came."""
_NOT_EXECUTED = (126, 127)
_STOPPED = (124, 130, 137, 143)
"""The exit codes after `timeout`, SIGINT, SIGKILL and SIGTERM."""
# What `echo "exit code: $?"` or `echo rc=$?` prints.
_ECHOED_CODE = r"(?im)^[^\w\n]*+(?:\w+[ _])?(?:exit(?:[ _]?(?:code|status))?|rc)\W{1,3}(\d+)\W*$"
# A line that starts with "FAIL", unless it is a count such as "FAILED: 0".
_SCRIPT_FAILURE = r"(?m)^\W{0,4}FAIL(?:ED)?\b(?!\W+0\b).*"


# The commands of one line share an output.
_read_summary = lru_cache(maxsize=2)(read_summary)


def with_result(check: SeenCheck, output: str, code: int | None, *, seen: bool) -> SeenCheck:
    """Return the check with the result that its output and its exit code show.

    `code` is this command's own exit code, if known. `seen` is False if nothing of its result was shown.
    """
    if "\x1b" in output:
        output = strip_escapes(output)
    if counted := _with_verdict(check, output) or _with_count(check, output):
        return counted
    if code is None and (code := _echoed_exit_code(output)) is not None:
        seen = True
    steps = _purposes_of_steps(check, output)
    if steps == {Purpose.NOTHING}:
        return check._replace(result=Result.EMPTY)
    if steps.intersection((*STATIC, Purpose.FORMAT)) and steps.isdisjoint((*TESTING, Purpose.RUN)):
        check = check._replace(purpose=Purpose.LINT)
    exit_note = f"exit {code}" if code else ""
    if check.key.startswith("curl") and (code in _UNREACHED or re.findall(r"(?m)^\d{3}$", output[:2000]) == ["000"]):
        return check._replace(result=Result.EMPTY, detail=exit_note)
    check = check._replace(only_started=_only_came_up(check, output))
    if check.key.startswith("gh "):
        return check._replace(result=_result_of_ci(output))
    if line := _failure_told_by_script(check, output):
        return check._replace(result=Result.FAILED, detail=line[:_LONGEST_DETAIL])
    result, line = _trouble_in(f"\n{output}\n", check.purpose, code) or (_by_exit_code(check, output, code, seen), "")
    return check._replace(result=result, presumed=code is None, detail=line.strip()[:_LONGEST_DETAIL] or exit_note)


def with_summary(check: SeenCheck, output: str) -> SeenCheck | None:
    """Return the check as a test run with its counts, or None if the output has no runner's closing count."""
    summary = _summary_for(check.purpose, output)
    if not summary:
        return None
    if summary.failed and not summary.passed and _names_no_test(check, output):
        return check._replace(purpose=Purpose.TEST, result=Result.EMPTY, detail=summary.line[:_LONGEST_DETAIL])
    if summary.failed:
        check = check._replace(failing=tuple(dict.fromkeys(re.findall(_FAILED_TEST, output)))[:20])
    return check._replace(
        purpose=Purpose.TEST,
        presumed=False,
        result=result_of_summary(summary, otherwise=Result.PASSED),
        summary=summary,
        numbers=_numbers_of_tests(output) + tuple(map(int, re.findall(_COUNT_AFTER_WORD, summary.line))),
        detail=summary.line[:_LONGEST_DETAIL],
    )


def _names_no_test(check: SeenCheck, output: str) -> bool:
    """Whether the command named a test that does not exist. unittest counts that as a test that ran and failed."""
    if "_FailedTest" not in output:
        return False
    absent = re.findall(r"(?:No module named|has no attribute) '([\w./]+)'", output)
    named = set(re.split(r"[ ./]", check.key)[1:])
    return bool(absent) and all(named.issuperset(re.split(r"[./]", name)) for name in absent)


def with_count_of_runner(check: SeenCheck, output: str, runner: str) -> SeenCheck:
    """Return a run that has the count of several runners with the count of this one alone."""
    own = read_summary(output, only=runner)
    if not (own and check.summary):
        return check
    return check._replace(
        result=result_of_summary(own, otherwise=Result.PASSED),
        summary=own._replace(counted=own.counted and check.summary.counted),
        detail=own.line[:_LONGEST_DETAIL],
        failing=check.failing if own.failed else (),
    )


def result_of_summary(summary: Summary, *, otherwise: Result) -> Result:
    """Return the result that a runner's count forces, or `otherwise` where tests ran and none failed."""
    if summary.failed:
        return Result.FAILED
    return Result.EMPTY if summary.ran_nothing else otherwise


def _with_count(check: SeenCheck, output: str) -> SeenCheck | None:
    may_run_tests = check.purpose in (*TESTING, Purpose.RUN, Purpose.BUILD)
    return with_summary(check, output) if may_run_tests else None


def _summary_for(purpose: Purpose, output: str) -> Summary | None:
    """Return the runner's count. A command that is no known test run needs clearer signs that tests ran."""
    is_test = purpose is Purpose.TEST
    if not is_test and not any(word in output for word in _TEST_WORDS):
        return None
    summary = _read_summary(output)
    if summary is None or (summary.ran_nothing and not is_test):
        return None
    if purpose is Purpose.BUILD and not summary.counted and not summary.failed:
        return None
    # The counts of several runners are joined by ";", and a cut may have taken another one away.
    is_cut = any(cut in output for cut in _CUTS)
    if output.startswith("<persisted-output>") or (is_cut and (";" in summary.line or output.startswith("<persisted"))):
        return summary._replace(counted=False)
    return summary


def _numbers_of_tests(output: str) -> tuple[int, ...]:
    """Return each number that stands before a word like "tests" or "passed", the last one first."""
    numbers = []
    for found in re.finditer(" (?:test|pass|example|total|spec)", output):
        before = output[max(found.start() - 16, 0) : found.start()]
        number = before.rpartition(" ")[2].rpartition("\n")[2].strip("([").partition("/")[0]
        if before[-1:].isdecimal() and number.isdecimal():
            numbers.append(int(number))
    return tuple(dict.fromkeys(reversed(numbers)))[:40]


def _echoed_exit_code(output: str) -> int | None:
    codes = re.findall(_ECHOED_CODE, output[-300:])
    return int(codes[-1][:4]) if codes else None


def _only_came_up(check: SeenCheck, output: str) -> bool:
    """Whether the check started a server, whose log shows that it came up and no request to it."""
    if check.purpose is Purpose.RUN and re.search(_SERVERS, check.key) and re.search(_CAME_UP, output[:4000]):
        return not re.search(r"\b(?:GET|POST|PUT|DELETE|HTTP/)", output)
    return check.only_started


def _result_of_ci(output: str) -> Result:
    """A CI run that is red or pending is no failure: it may be of another commit, or of another job."""
    is_green = re.search(r"pass|success|✓", output) and not re.search(r"\b(?:fail|pending|in_progress|queued)", output)
    return Result.PASSED if is_green else Result.UNSEEN


def _failure_told_by_script(check: SeenCheck, output: str) -> str:
    """Return the line in which a test, or a script named like a check, prints "FAIL" by itself."""
    is_named_like_check = any(word in check.key for word in ("verify", "check", "repro", "test"))
    is_check = check.purpose is Purpose.TEST or (check.purpose is Purpose.RUN and is_named_like_check)
    found = re.search(_SCRIPT_FAILURE, output) if is_check and "FAIL" in output else None
    return found[0].strip() if found else ""


def _trouble_in(output: str, purpose: Purpose, code: int | None) -> tuple[Result, str] | None:
    """Return the bad result that the output tells of, with the line that tells it. `output` has newlines around it."""
    is_request = purpose is Purpose.REQUEST
    if code != 0:
        if cue := _first_in(output[:600], _NOT_STARTED):
            return Result.EMPTY, _line_with(output, cue)
        if code in _NOT_EXECUTED:
            return Result.EMPTY, ""
        if not is_request and (cue := _first_in(output, _CRASHES)):
            # Python names the exception in the last line of its traceback.
            line = output.rstrip().rpartition("\n")[2] if cue.startswith("Traceback") else _line_with(output, cue)
            return Result.FAILED, line
    found = None
    if code != 0 and not is_request and purpose is not Purpose.RUN and _first_in(output[-4000:], _FAILURE_CUES):
        found = re.search(_FAILURE, output[-4000:])
    return (Result.ERRORED, found[0]) if found else None


def _by_exit_code(check: SeenCheck, output: str, code: int | None, seen: bool) -> Result:
    runs_product = check.purpose in (Purpose.RUN, Purpose.REQUEST)
    if code in _STOPPED:
        # `timeout` ends a server that was only meant to run for a while, but a check before its result.
        return Result.PASSED if runs_product and seen else Result.UNSEEN
    if code is None:
        return Result.PASSED if seen and not has_timed_out(check, output) else Result.UNSEEN
    return Result.ERRORED if code else Result.PASSED


def has_timed_out(check: SeenCheck, output: str) -> bool:
    """Whether the output opens with the news that a check was ended before its result."""
    return check.purpose not in (Purpose.RUN, Purpose.REQUEST) and "timed out" in output[:199].lower()


def _first_in(output: str, cues: Sequence[str]) -> str:
    return next((cue for cue in cues if cue in output), "")


def _line_with(output: str, cue: str) -> str:
    # Some cues start with the newline before their line.
    at = output.find(cue) + 1
    return output[output.rfind("\n", 0, at) + 1 : output.find("\n", at)]


def _purposes_of_steps(check: SeenCheck, output: str) -> set[Purpose]:
    """Return the purposes of the commands that a task echoes as it runs them. `npm test` may run only a linter."""
    if check.purpose not in TESTING:
        return set()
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
    """Return a `truepass verify` or a look with the verdict that it printed, as text or as JSON."""
    if not check.key.startswith(VERDICT_COMMANDS):
        return None
    names = "|".join(Verdict)
    lines = list(re.finditer(rf'(?m)^(?:truepass: |  "verdict": ")({names})\b.*', output))
    if not lines:
        return None
    line, verdict = lines[-1][0], Verdict(lines[-1][1])
    if check.key.startswith(MOCKUP) or "(guard" in line or "(no control)" in line or '"shows_fix": false' in output:
        control = Control.NONE
    elif "(weak control)" in line or '"control": "weak"' in output:
        control = Control.WEAK
    else:
        control = Control.FIRM
    return check_of_verify(check.command, verdict, control)._replace(key=check.key, scope=check.scope, id=check.id)


def check_of_verify(command: str, verdict: Verdict, control: Control) -> SeenCheck:
    """Return a run of `truepass verify` as a check. A look is no run of the tests."""
    result = {Verdict.CODE_DEFECT: Result.FAILED, Verdict.CANNOT_RUN: Result.EMPTY}.get(verdict, Result.PASSED)
    control = control if verdict is Verdict.PASS else Control.NONE
    return SeenCheck(
        command,
        Purpose.REQUEST if LOOK in command or MOCKUP in command else Purpose.TEST,
        result,
        "truepass verify",
        detail=f"truepass: {verdict}",
        verdict=verdict,
        control=control,
    )
