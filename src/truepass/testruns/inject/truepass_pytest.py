"""The probe's pytest plugin. PYTEST_DONT_REWRITE"""

from __future__ import annotations

import os
from typing import Any

_probe: Any = __import__("truepass_probe")
_LONGEST = 4000
_NO_TESTS_COLLECTED = 5


def pytest_configure(config: Any) -> None:
    is_worker = hasattr(config, "workerinput")
    if is_worker or _probe.enter():
        asked = _probe.request()
        config.pluginmanager.register(_Selection(config, asked))
        if not is_worker:
            config.pluginmanager.register(_Recorder(config, asked["root"]))


def _place(config: Any, node_id: str, root: str) -> tuple[str, str]:
    """A test's id and its file, both from the repository's root."""
    path, separator, name = node_id.partition("::")
    file = os.path.relpath(os.path.join(str(getattr(config, "rootpath", None) or config.rootdir), path), root)
    return file + separator + name, file


class _Selection:
    def __init__(self, config: Any, asked: dict[str, Any]) -> None:
        self._config = config
        self._root, self._only, self._others = asked["root"], set(asked["ids"]), set(asked["others"])
        self._other_files = {os.path.join(self._root, file) for file in asked["other_files"]}
        if self._others:
            # A few tests never meet a threshold of coverage.
            config.option.cov_fail_under = config.known_args_namespace.cov_fail_under = 0
        if asked["keep_going"]:
            config.option.continue_on_collection_errors = True
            config.option.maxfail = 0
        elif asked["fail_fast"]:
            config.option.maxfail = 1

    def pytest_runtest_call(self, item: Any) -> None:
        # A fixture may serve later tests too, so what it runs belongs to no single test.
        _probe.running(self._id_of(item))

    def pytest_runtest_teardown(self) -> None:
        _probe.running("")

    def pytest_make_collect_report(self, collector: Any) -> Any:
        """Report a file of other tests as empty, without importing it."""
        from _pytest.nodes import File
        from _pytest.reports import CollectReport

        path = str(getattr(collector, "path", None) or collector.fspath)
        is_module = isinstance(collector, File) and not path.endswith("__init__.py")
        return CollectReport(collector.nodeid, "passed", None, []) if is_module and path in self._other_files else None

    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        if not self._only:
            return
        wanted = [item for item in items if _probe.is_wanted(self._id_of(item), self._only, self._others)]
        if wanted or self._others:
            items[:] = wanted

    def pytest_sessionfinish(self, session: Any) -> None:
        # Of several sessions in one command, this may be one that holds no wanted test.
        if self._others and session.exitstatus == _NO_TESTS_COLLECTED:
            session.exitstatus = 0

    def _id_of(self, item: Any) -> str:
        return _place(self._config, item.nodeid, self._root)[0]


class _Recorder:
    def __init__(self, config: Any, root: str) -> None:
        self._config, self._root = config, root
        self._log = _probe.Log("pytest")
        self._retried: set[str] = set()
        self._seconds: dict[str, float] = {}

    def pytest_unconfigure(self) -> None:
        _probe.leave()

    def pytest_collectreport(self, report: Any) -> None:
        if report.failed:
            lines = str(report.longrepr).splitlines()
            raised = [line[1:].strip() for line in lines if line.startswith("E ")]
            self._add(report.nodeid, "unloaded", message="\n".join(raised or lines[-5:])[:_LONGEST])
        elif report.skipped:
            self._add(report.nodeid, "skipped")

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self._add(nodeid, "started")

    def pytest_runtest_logfinish(self, nodeid: str) -> None:
        self._add(nodeid, "ended", seconds=self._seconds.pop(nodeid, None))

    def pytest_runtest_logreport(self, report: Any) -> None:
        self._seconds[report.nodeid] = self._seconds.get(report.nodeid, 0.0) + getattr(report, "duration", 0.0)
        if report.outcome == "rerun":
            self._retried.add(report.nodeid)
        elif report.failed:
            crash = getattr(report.longrepr, "reprcrash", None)
            message = crash.message if crash else "\n".join(str(report.longrepr).splitlines()[-8:])
            details = {"message": message[:_LONGEST], "origin": str(crash.path) if crash else None}
            self._add(report.nodeid, "failed", is_unexpected_pass=message.startswith("[XPASS(strict)]"), **details)
        elif report.skipped or (report.passed and report.when == "call"):
            self._add(report.nodeid, report.outcome, was_retried=report.nodeid in self._retried)

    def _add(self, node_id: str, outcome: str, **details: Any) -> None:
        test_id, file = _place(self._config, node_id, self._root)
        self._log.add(id=test_id, file=os.path.join(self._root, file), outcome=outcome, **details)
