"""Learning each test's outcome from a command that is run as the user wrote it.

The runner may sit behind `npm test`, `make` or a script, so it is reached through variables, not arguments.
"""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from truepass.repo.reading import text_in
from truepass.repo.settings import Settings
from truepass.testruns.cases import CaseBuilder
from truepass.testruns.formats import bun, deno, events, junit, read_printed, reports, turbo
from truepass.testruns.formats.node import with_files
from truepass.testruns.formats.reported import ReportedTest
from truepass.testruns.records import CaseOutcome, RanTest, Repeat, Results, Summary
from truepass.testruns.summary import read_summary, strip_escapes
from truepass.testruns.variables import go, node, php, python, ruby, tasks, wrappers
from truepass.testruns.variables.request import NO_REPEAT, ProbeRequest

_Tests = dict[str, list[ReportedTest]]
"""Tests by their runner."""


class Probe:
    """Prepares one run of a command, which starts in `cwd`, and reads its results afterwards.

    `scratch` is an empty folder outside `root`, in which the code of `inject` leaves its reports.
    """

    def __init__(self, *, root: Path, cwd: Path, scratch: Path, settings: Settings) -> None:
        self._settings = settings
        self._root, self._cwd, self._scratch = root, cwd, scratch
        self._started = scratch.stat().st_ctime_ns
        self._real_root = Path(os.path.realpath(root))
        self._request = ProbeRequest(self._real_root, cwd, scratch)

    def environment(
        self,
        env: Mapping[str, str],
        *,
        command: str = "",
        only: Sequence[RanTest] | None = None,
        others: Sequence[RanTest] = (),
        repeat: Repeat | None = None,
        keep_going: bool = False,
        fail_fast: bool = False,
    ) -> dict[str, str]:
        """Return `env` with the variables that make runners report each test.

        The options are those of `ProbeRequest`. A runner that cannot follow them runs as the command says.
        """
        asked = self._request = self._request._replace(
            command=command,
            only=only or (),
            others=others,
            repeat=repeat or NO_REPEAT,
            keep_going=keep_going,
            fail_fast=fail_fast,
        )
        asked.write()
        env = {name: value for name, value in env.items() if name != "TRUEPASS_PROBE_INSIDE"}
        added = {"TRUEPASS_PROBE": str(self._scratch), **python.variables(asked, env), **node.variables(env)}
        for variables in (go.variables, ruby.variables, php.variables, wrappers.variables):
            # Each may put a folder before those that the others have put on PATH.
            added |= variables(asked, env | added)
        return env | added | tasks.variables(added, env)

    def read(self, output: str, *, filtered: bool = False, written: Sequence[str] | None = None) -> Results:
        """Return the results of the run that printed this output.

        Of `filtered` output only failures are read, since a few passes would make the other tests seem to be gone.
        `written` are the paths under the root that have changed, where they are known.
        """
        text = strip_escapes(output)
        summary = read_summary(text)
        closed = _runners_of(summary)
        runners = events.read_events(self._scratch)
        asked_for = reports.read_reports(self._scratch, self._real_root)
        printed = self._read_printed(text, closed, probed=bool(runners or asked_for))
        if filtered:
            printed = {name: _failures(tests) for name, tests in printed.items()}
        for name, tests in self._joined(asked_for, printed, text).items():
            if tests or name in asked_for:
                runners.setdefault(name, []).extend(tests)
        if not any(runners.values()):
            reported = junit.read_junit(text, self._root, since=self._started, written=written)
            if reported:
                runners["JUnit XML"] = reported
        seen = [test for tests in runners.values() for test in tests]
        builder = CaseBuilder(self._root, self._cwd, self._settings)
        # Some runners report the tests that they were told to leave out as skipped.
        left_out = {(case.id, CaseOutcome.SKIPPED) for case in self._request.others}
        cases = tuple(case for case in builder.cases(seen) if (case.id, case.outcome) not in left_out)
        results = Results(tuple(runners) or tuple(closed), cases, builder.load_failures(seen), summary)
        results = results._replace(seconds=builder.seconds(seen))
        # The runner's own count of a narrowed run may hold those tests, and its repeats.
        needs_count = not summary or bool(left_out and (cases or results.load_failures))
        return results._replace(summary=_counted(results)) if runners and needs_count else results

    def read_repeats(self) -> list[Results]:
        """Return the results of the repeats that the runner made."""
        found = []
        for folder in self._request.repeat_folders:
            probe = Probe(root=self._root, cwd=self._cwd, scratch=folder, settings=self._settings)
            probe._request = self._request.of_repeat(folder)
            found.append(probe.read(text_in(folder / "output"), written=()))
        return [results for results in found if results.cases or results.load_failures]

    def _joined(self, asked_for: _Tests, printed: _Tests, text: str) -> _Tests:
        """Return one account of each runner. Bun and Deno both report and print their tests, and neither tells all."""
        joined = printed | asked_for
        if "bun" in asked_for:
            # The tests that our pattern left out are reported as skipped.
            wanted = {case.id for case in self._request.only}
            ran = [test for test in asked_for["bun"] if test.ending != "skipped" or test.id in wanted or not wanted]
            joined["bun"] = bun.completed(ran, printed.get("bun", []))
        elif printed.get("bun") and bun.hides_passes(text, printed["bun"]):
            del joined["bun"]
        if "deno" in asked_for:
            joined["deno"] = deno.fuller_of(asked_for["deno"], printed.get("deno", []))
        return joined

    def _read_printed(self, text: str, closed: Sequence[str], *, probed: bool) -> _Tests:
        """Under Turborepo each task is read alone, and its package's name parts tests whose ids have no file."""
        found: _Tests = {}
        tasks = turbo.split_tasks(text, self._cwd, self._scratch)
        for task in tasks:
            runners = closed if len(tasks) == 1 else _runners_of(read_summary(task.text))
            cwd = Path(os.path.realpath(task.cwd))
            for name, printed in read_printed(task.text, runners, root=self._real_root, cwd=cwd, probed=probed).items():
                tests = with_files(printed, self._scratch) if name == "node:test" else printed
                is_ambiguous = task.package and name in ("node:test", "TAP")
                found.setdefault(name, []).extend(
                    turbo.in_package(test, task) if is_ambiguous else test for test in tests
                )
        return found


def _failures(tests: list[ReportedTest]) -> list[ReportedTest]:
    return [test for test in tests if test.ending in ("failed", "unloaded")]


def _runners_of(summary: Summary | None) -> list[str]:
    return summary.runner.split(", ") if summary else []


def _counted(results: Results) -> Summary:
    """Return a summary made from the single tests, for a run whose own count was piped away."""
    passed, failed, skipped = (sum(case.outcome is outcome for case in results.cases) for outcome in CaseOutcome)
    failed += len(results.load_failures)
    line = f"{passed} passed, {failed} failed" + (f", {skipped} skipped" if skipped else "")
    return Summary(", ".join(results.runners), passed, failed, skipped, line)
