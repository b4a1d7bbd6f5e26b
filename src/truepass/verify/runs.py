"""One run of a command on one side, with what its test runner reported."""

import re
import tempfile
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from types import MappingProxyType

from truepass.core.masking import mask
from truepass.system.process.supervised import Finished
from truepass.testruns.probe import Probe
from truepass.testruns.records import CaseOutcome, RanTest, Repeat, Results
from truepass.testruns.summary import strip_escapes
from truepass.testruns.variables import node
from truepass.verify.sides.side import FailedSetup, Side

_TAIL_LINES = 15
# A pipe such as `| tail -5`, which may have cut the names of tests from the output.
_FILTER = r"(?<!\|)\|&?\s*(tail|head|[ef]?grep|rg|sed|awk)\b"


@dataclass(frozen=True)
class CommandRun:
    finished: Finished
    results: Results
    setup: str | None = None
    """The set-up command that failed, so that the check itself never ran."""
    repeats: tuple["CommandRun", ...] = ()
    """The runner's own repeats of some tests."""

    @cached_property
    def cases(self) -> dict[str, RanTest]:
        return {case.id: case for case in self.results.cases}

    @cached_property
    def failures(self) -> dict[str, RanTest]:
        """The tests that failed, and each file that did not load as a test named after it."""
        unloaded = (
            RanTest(failure.scope or "(all tests)", CaseOutcome.FAILED, failure.scope or None, failure.message, True)
            for failure in self.results.load_failures
        )
        return {case.id: case for case in (*self.results.cases, *unloaded) if case.outcome is CaseOutcome.FAILED}

    def passed(self, test_id: str) -> bool:
        return test_id in self.cases and self.cases[test_id].outcome is CaseOutcome.PASSED

    def share_of(self, tests: Iterable[RanTest]) -> float:
        """Return how much of this run's time the tests took. One whose time is unknown counts as an average one."""
        seconds = self.results.seconds
        # Tests that ran side by side add up to more than the run.
        whole = max(self.finished.seconds, self._sum_of_seconds, 1e-6)
        known = [seconds.get(test.id) for test in tests if test.outcome is not CaseOutcome.SKIPPED]
        return sum(1 / max(len(self.cases), 1) if each is None else each / whole for each in known)

    @cached_property
    def _sum_of_seconds(self) -> float:
        return sum(self.results.seconds.values())

    @property
    def red(self) -> bool:
        """A failure that the runner reports counts even where a pipe or `|| true` hides its exit status."""
        summary = self.results.summary
        counted = not self.cases and summary is not None and summary.failed > 0
        return self.finished.exit_code != 0 or bool(self.failures) or counted

    @property
    def ran_nothing(self) -> bool:
        """Whether a test runner ran, and no test did."""
        if self.failures or self.setup:
            return False
        summary = self.results.summary
        if summary and not summary.ran_nothing:
            return False
        if self.cases:
            return all(case.outcome is CaseOutcome.SKIPPED for case in self.cases.values())
        return summary is not None

    @property
    def complaints(self) -> list[str]:
        """All that a failed run printed, in which to look for a refusal by the sandbox."""
        return [self.finished.output, *(case.message for case in self.failures.values())] if self.red else []

    @property
    def tail(self) -> str:
        """The last lines of its output, masked, for a report."""
        lines = [
            line.rstrip() for line in mask(strip_escapes(self.finished.output[-20_000:])).splitlines() if line.strip()
        ]
        return "\n".join(line[:240] for line in lines[-_TAIL_LINES:])


def run_on(
    side: Side,
    argv: Sequence[str],
    *,
    env: Mapping[str, str] = MappingProxyType({}),
    only: Sequence[RanTest] | None = None,
    others: Sequence[RanTest] = (),
    repeat: Repeat | None = None,
    fail_fast: bool = False,
    timeout: float | None = None,
) -> CommandRun:
    """Run where the user stands, with `env` added. Tests are chosen as by `Probe.environment`. Raises CannotRun."""
    probe = probe_for(side, side.cwd)
    env = probe.environment(
        {**side.environment(side.cwd), **env},
        command=" ".join(argv),
        only=only,
        others=others,
        repeat=repeat,
        keep_going=not fail_fast,
        fail_fast=fail_fast,
    )
    finished = side.run(side.argv(argv), cwd=side.cwd, env=env, timeout=timeout or side.preparation.timeout)
    if node.has_refused_preload(finished.output):
        env = node.without_preload(env)
        finished = side.run(side.argv(argv), cwd=side.cwd, env=env, timeout=timeout or side.preparation.timeout)
    filtered = finished.cut or bool(re.search(_FILTER, " ".join(argv)))
    results = probe.read(finished.output, filtered=filtered, written=side.files.written())
    repeats = tuple(_as_run(each, finished) for each in probe.read_repeats())
    run = CommandRun(side.with_users_paths(finished), results, repeats=repeats)
    side.check_run(run.complaints)
    return run


def _as_run(repeat: Results, whole: Finished) -> CommandRun:
    """A repeat has no output, exit status or time of its own. Its tests tell how it ended."""
    return CommandRun(whole._replace(exit_code=0, output="", seconds=0.0), repeat)


def probe_for(side: Side, cwd: Path) -> Probe:
    scratch = Path(tempfile.mkdtemp(dir=side.copy.folder))
    return Probe(root=side.copy.root, cwd=cwd, scratch=scratch, settings=side.project.settings)


def never_ran(failure: FailedSetup) -> CommandRun:
    return CommandRun(failure.finished, Results(), failure.command)


def fails(run: CommandRun, excused: Collection[str]) -> bool:
    """Whether the run failed for any reason but these tests."""
    if not run.failures or not excused:
        return run.red
    summary = run.results.summary
    unnamed = summary is not None and summary.counted and summary.failed > len(run.failures) and not run.cases
    return unnamed or any(test_id not in excused for test_id in run.failures)
