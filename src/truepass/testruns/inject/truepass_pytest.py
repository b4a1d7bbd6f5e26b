"""The probe's pytest plugin. PYTEST_DONT_REWRITE"""

from __future__ import annotations

import os
from typing import Any

_probe: Any = __import__("truepass_probe")
_LONGEST = 4000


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
        self._root, self._only = asked["root"], set(asked["ids"])
        if asked["keep_going"]:
            config.option.continue_on_collection_errors = True
            config.option.maxfail = 0
        elif asked["fail_fast"]:
            config.option.maxfail = 1

    def pytest_runtest_call(self, item: Any) -> None:
        # A fixture may serve later tests too, so what it runs belongs to no single test.
        _probe.running(_place(self._config, item.nodeid, self._root)[0])

    def pytest_runtest_teardown(self) -> None:
        _probe.running("")

    def pytest_collection_modifyitems(self, config: Any, items: list[Any]) -> None:
        if self._only:
            items[:] = [item for item in items if _place(config, item.nodeid, self._root)[0] in self._only] or items


class _Recorder:
    def __init__(self, config: Any, root: str) -> None:
        self._config, self._root = config, root
        self._log = _probe.Log("pytest")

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
        self._add(nodeid, "ended")

    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.failed:
            crash = getattr(report.longrepr, "reprcrash", None)
            message = crash.message if crash else "\n".join(str(report.longrepr).splitlines()[-8:])
            self._add(report.nodeid, "failed", message=message[:_LONGEST], origin=str(crash.path) if crash else None)
        elif report.skipped or (report.passed and report.when == "call"):
            self._add(report.nodeid, report.outcome)

    def _add(self, node_id: str, outcome: str, **details: Any) -> None:
        test_id, file = _place(self._config, node_id, self._root)
        self._log.add(id=test_id, file=os.path.join(self._root, file), outcome=outcome, **details)
