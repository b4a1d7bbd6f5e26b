"""The probe's part for unittest, and for the runners built on its TextTestRunner, such as Django's."""

from __future__ import annotations

import os
import sys
import traceback
from time import perf_counter
from typing import Any

_probe: Any = __import__("truepass_probe")
_LONGEST = 4000
_OUTCOMES = {
    "startTest": "started",
    "stopTest": "ended",
    "addSuccess": "passed",
    "addFailure": "failed",
    "addError": "failed",
    "addSubTest": "failed",
    "addUnexpectedSuccess": "failed",
    "addSkip": "skipped",
    "addExpectedFailure": "skipped",
}


def watch(runner_class: Any) -> None:
    """Make every run of this runner class log its tests, and follow the request's selection of them."""
    run = runner_class.run

    def watched_run(runner: Any, suite: Any) -> Any:
        if not _probe.enter():
            return run(runner, suite)
        asked, log, make_result = _probe.request(), _probe.Log("unittest"), runner._makeResult
        runner._makeResult = lambda: _listened_to(make_result(), log)
        if asked["keep_going"] or asked["fail_fast"]:
            runner.failfast = asked["fail_fast"]
        wanted, others = set(asked["ids"]), set(asked["others"])
        only = [test for test in _tests(suite) if _probe.is_wanted(test.id(), wanted, others)] if wanted else []
        if only:
            suite = sys.modules["unittest.suite"].TestSuite(only)
        try:
            return run(runner, suite)
        finally:
            del runner._makeResult
            _probe.leave()

    runner_class.run = watched_run


def _tests(suite: Any) -> list[Any]:
    if hasattr(suite, "id"):
        return [suite]
    return [test for part in suite for test in _tests(part)] if hasattr(suite, "__iter__") else []


def _listened_to(result: Any, log: Any) -> Any:
    starts: list[float] = []

    def listen(name: str, method: Any) -> Any:
        def heard(test: Any, *details: Any, **named: Any) -> Any:
            if name == "startTest":
                _probe.running(test.id())
                starts.append(perf_counter())
            elif name == "stopTest" and starts:
                _probe.running("")
                log.add(id=test.id(), outcome="ended", seconds=perf_counter() - starts.pop())
            error = details[-1] if details and isinstance(details[-1], tuple) else None
            if error or name != "addSubTest":
                _record(log, getattr(test, "test_case", test), _OUTCOMES[name], error, name == "addUnexpectedSuccess")
            return method(test, *details, **named)

        return heard

    for name in _OUTCOMES:
        if hasattr(result, name):
            setattr(result, name, listen(name, getattr(result, name)))
    return result


def _record(log: Any, test: Any, outcome: str, error: Any, is_unexpected_pass: bool) -> None:
    kind = type(test).__name__
    if kind in ("_FailedTest", "ModuleSkipped"):
        # A name that leads to no module is a wrong argument, and no test.
        file = _file_of_module(test._testMethodName, str(error[1]) if error else "")
        if file and (error or outcome == "skipped"):
            raised = str(error[1]).strip().rpartition("\n")[2] if error else ""
            log.add(id=test._testMethodName, file=file, outcome="unloaded" if error else outcome, message=raised)
        return
    details = {}
    if error:
        frames = [frame.f_code.co_filename for frame, _line in traceback.walk_tb(error[2])]
        message = "".join(traceback.format_exception_only(error[0], error[1]))[:_LONGEST]
        details = {"message": message, "origin": frames[-1] if frames else None}
    log.add(id=test.id(), file=_file_of(test), outcome=outcome, is_unexpected_pass=is_unexpected_pass, **details)


def _file_of(test: Any) -> str | None:
    if hasattr(test, "_dt_test"):
        file = test._dt_test.filename
    elif type(test).__name__ == "_ErrorHolder":
        name = test.id().rpartition("(")[2].rstrip(")")
        file = getattr(sys.modules.get(name) or sys.modules.get(name.rpartition(".")[0]), "__file__", None)
    else:
        file = getattr(sys.modules.get(type(test).__module__), "__file__", None)
    return str(file) if file else None


def _file_of_module(name: str, trace: str) -> str | None:
    """Return the file of a module that did not load.

    Where `tests.test_shop` was named on the command line, the loader keeps only `test_shop`.
    """
    stem = os.path.join(*name.split("."))
    quoted = trace.split('"')[1::2]
    candidates = [path for path in quoted if path.endswith((f"{os.sep}{stem}.py", f"{stem}{os.sep}__init__.py"))]
    if not trace or "Failed to import" in trace:
        candidates += [os.path.join(os.path.abspath(folder), f"{stem}.py") for folder in sys.path]
    return next(filter(os.path.isfile, candidates), None)
