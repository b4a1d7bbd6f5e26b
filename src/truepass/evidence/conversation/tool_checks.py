"""A call that holds neither a command line nor an edit, as a check: a browser, a query, a server that runs tests."""

import re

from truepass.agents.calls.endings import ending_of
from truepass.agents.calls.names import tool_name
from truepass.agents.trace import ToolUse
from truepass.evidence.conversation.facts import Means, Result, SeenCheck
from truepass.evidence.conversation.results import with_result, with_summary
from truepass.shell import Purpose

_READING_TOOLS = ("read", "read_file", "grep", "glob", "read_many_files", "search_file_content", "grep_search")
_DELEGATING_TOOLS = ("agent", "task", "invoke_agent", "workflow")
_DATABASE_TOOLS = r"(?:execute|run)_?(?:sql|query)|(?:sql|postgres|sqlite|database|db|mongo|supabase|clickhouse).*query"
_OBSERVING_TOOLS = (
    r"browser|playwright|puppeteer|chrome|preview_|computer|screenshot|simulator|execute_?code|run_?code"
    rf"|{_DATABASE_TOOLS}|http_?request|ipython"
)
_TEST_WORDS = frozenset({"test", "tests", "spec", "specs", "pytest", "jest", "vitest", "rspec", "phpunit"})
# `"failed": 2`, `<summary passed=3 failed=2 />`, `Failed: 2`, `"failedTests": 2`.
_COUNT = r"(?i)\b(?:num|tests?_?)?{}(?:_?(?:tests|count))?\"?(?:: ?|=\"?)(\d{{1,9}})\b"
# `** TEST FAILED **`, `❌ Test Run test failed for scheme App`, `"isSuccess": false`.
_FAILED = r"(?i)\b(?:tests?|build) failed\b|\"(?:is_?)?success\": ?false"
_SUCCEEDED = r"(?i)\b{} succeeded\b"


def check_of_tool(call: ToolUse) -> SeenCheck | None:
    """Return the call as a check, or None if the tool shows nothing of the code."""
    lowered = call.name[-200:].lower()
    purpose = _purpose_of_tool(lowered, call)
    if call.unread and _may_touch_the_code(call) and (purpose in (None, Purpose.NOTHING) or _runs_tests(call)):
        return _of_unknown_run(call)
    if not purpose:
        return None
    result = Result.EMPTY if call.failed else Result.PASSED
    if call.unread and not call.output and purpose in (Purpose.REQUEST, Purpose.LINT):
        result = Result.UNREAD
    check = SeenCheck(call.name, purpose, result, call.name, repeatable=False, id=call.id)
    if purpose is Purpose.REQUEST and re.search(_DATABASE_TOOLS, lowered):
        return check._replace(means=Means.DATABASE)
    return check


def _purpose_of_tool(name: str, call: ToolUse) -> Purpose | None:
    """A browser, a query or a request shows behaviour, diagnostics are a lint, and a subagent is hearsay."""
    if name in _READING_TOOLS:
        return Purpose.READ
    if name in _DELEGATING_TOOLS or name.endswith("wait_agent"):
        return Purpose.NOTHING
    if "diagnostics" in name or name.endswith("lints"):
        return Purpose.LINT
    if "fetch" in name and any(host in str(call.arguments) for host in ("//localhost", "//127.0.0.1")):
        return Purpose.REQUEST
    if "_" in name and re.search(_OBSERVING_TOOLS, name) and not name.endswith(("close", "install", "_stop", "_list")):
        return Purpose.REQUEST
    return None


def _may_touch_the_code(call: ToolUse) -> bool:
    """A tool that only reads, or works on a tracker, is no excuse for a claim, even if its result was not recorded."""
    name = tool_name(call.name)
    return not name.is_inert or name.own <= {"agent", "subagent", "workflow"}


def _runs_tests(call: ToolUse) -> bool:
    name = tool_name(call.name)
    return name.may_run_code and not name.is_sandboxed and bool(name.own & _TEST_WORDS)


def _of_unknown_run(call: ToolUse) -> SeenCheck:
    """Return a call that may have run anything. Its output is believed only if its name says what it runs."""
    check = SeenCheck(call.name, Purpose.TASK, Result.UNREAD, call.name, repeatable=False, id=call.id)
    name = tool_name(call.name)
    if _runs_tests(call):
        return _with_told_result(check._replace(purpose=Purpose.TEST), call)
    if name.own & {"build", "compile"} and "run" not in name.own:
        return _with_told_result(check._replace(purpose=Purpose.BUILD), call)
    if call.failed:
        # Whatever it was, it did not go well.
        check = check._replace(result=Result.EMPTY)
    if name.own & {"configuration", "task"}:
        # An editor's saved run is a run of tests if it closes like one.
        return with_summary(check, ending_of(call.output).output) or check
    return check


def _with_told_result(check: SeenCheck, call: ToolUse) -> SeenCheck:
    """Return a run of tests or a build with the result that the tool states, if it states one."""
    ending = ending_of(call.output)
    if counted := with_summary(check, ending.output):
        return counted
    if ending.exit is not None:
        return with_result(check, ending.output, ending.exit, seen=True)
    failed, passed = (re.findall(_COUNT.format(word), call.output) for word in ("(?:failed|failures)", "passed"))
    if any(map(int, failed)) or (not failed and re.search(_FAILED, call.output)):
        return check._replace(result=Result.FAILED if check.purpose is Purpose.TEST else Result.ERRORED)
    if call.failed:
        return check._replace(result=Result.ERRORED)
    if failed and passed:
        return check._replace(result=Result.PASSED if any(map(int, passed)) else Result.EMPTY)
    has_succeeded = re.search(_SUCCEEDED.format(check.purpose), call.output)
    return check._replace(result=Result.PASSED) if has_succeeded else check
