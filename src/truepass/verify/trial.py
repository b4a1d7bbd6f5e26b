"""Running one command on both sides, as often as its verdict needs."""

import re
import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace

from truepass.language import Message, say
from truepass.testruns.records import Case
from truepass.verify import blindness, inline, obstacles
from truepass.verify.bench import Bench, Progress
from truepass.verify.change import Change
from truepass.verify.expectations import Expectations
from truepass.verify.flips import dropped, failing_alike, fails, flips, vanished
from truepass.verify.overlay import Overlay, old_checks_trees
from truepass.verify.records import CannotRun, ChangedTest
from truepass.verify.rulings import MOST_CONFIRMATIONS
from truepass.verify.runs import Run, run_after, run_on
from truepass.verify.side import Side

_CONFIRMING_SECONDS = 15.0
"""A side's confirmations stop once they have taken this long, but there is always one."""
_QUICK_SECONDS = 1.5
"""A longer run is confirmed on the tests that matter alone."""
_EXIT_STATUS = ""


@dataclass(frozen=True, kw_only=True)
class Check:
    argv: tuple[str, ...]
    name: str
    guard: bool = False
    runs: int = 1
    known_failures: bool = False
    looks_ahead: bool = False
    """Beside `needs_human`, a second scene says what would still be wrong once a person had accepted."""


@dataclass(frozen=True, kw_only=True)
class Trial:
    """All that was observed. A side's first run is its whole command; the later ones may be narrowed."""

    base: tuple[Run, ...]
    now: tuple[Run, ...]
    obstacle: CannotRun | None = None
    alike: frozenset[str] = frozenset()
    """Untouched tests that fail alike on both sides."""
    changed_tests: tuple[ChangedTest, ...] = ()
    inline_files: tuple[str, ...] = ()
    """Changed product files that hold changed tests, which the base therefore lacks."""
    blind: CannotRun | None = None
    """Why a passing base says nothing."""
    added: tuple[str, ...] = ()
    """The change's new files that the base lacks."""
    same_files: bool = False
    hints: tuple[Message, ...] = ()


class Experiment:
    """The base runs first and is torn down before the current files start, so the two never compete for a port."""

    def __init__(self, change: Change, overlay: Overlay, bench: Bench, check: Check, progress: Progress) -> None:
        self._workspace = change.workspace
        self._overlay = overlay
        self._bench = bench
        self._check = check
        self._progress = progress
        self._expectations = Expectations(change.workspace.store, overlay)
        self._sources = blindness.sources_in(change.workspace, overlay.product)

    def run(self) -> Trial:
        base = self._run_base()
        self._bench.base.finish()
        self._progress(say("verify.step.now"))
        now = self._first(self._bench.now)
        added = tuple(file.path for file in self._overlay.product if not file.old)
        trial = Trial(base=base, now=(now,), added=added, same_files=not self._overlay.product)
        program, timeout = self._check.argv[0], self._bench.now.preparation.timeout
        if obstacle := obstacles.obstacle(base[0], now, program=program, timeout=timeout):
            return replace(trial, obstacle=obstacle)
        if self._check.runs > 1 and not now.setup and not now.ran_nothing:
            trial = replace(trial, now=self._series(self._bench.now, now))
        counted = (*trial.base, *trial.now) if self._check.runs > 1 else (base[0], now)
        trial = replace(
            trial, alike=frozenset(c.id for c in failing_alike(counted) if self._expectations.is_untouched(c))
        )
        excused = trial.alike if self._check.known_failures else frozenset()
        if late := next((run for run in trial.now if run.finished.timed_out), None):
            return replace(trial, obstacle=obstacles.timed_out(late, "now", timeout))
        if any(fails(run, excused) and not run.ran_nothing for run in trial.now):
            return replace(trial, hints=self._stale_hints())
        for run in base if self._check.runs > 1 else base[:1]:
            if obstacle := obstacles.base_obstacle(run, added=added, program=program, timeout=timeout):
                return replace(trial, obstacle=obstacle)
        return self._question_the_pass(trial, excused)

    def _question_the_pass(self, trial: Trial, excused: Collection[str]) -> Trial:
        base, now = trial.base[0], trial.now[0]
        trial = replace(trial, inline_files=self._inline_files(now))
        if not any(fails(run, excused) and not run.ran_nothing for run in trial.base):
            trial = replace(trial, blind=None if now.ran_nothing else self._blindness(excused))
        elif self._check.runs == 1 and not self._check.guard and not now.ran_nothing:
            trial = replace(trial, now=(now, *self._confirm_now(base, now, excused)))
        if gone := [case.id for case in dropped(base, now)]:
            self._bench.warnings.append(say("verify.warn.dropped", count=len(gone), test=gone[0]))
        any_flipped = bool(flips(base, now))
        silenced = [case for case in vanished(base, now) if case.id in now.cases or not any_flipped]
        changed = self._old_checks(now) or self._expectations.silenced(silenced, now)
        return replace(trial, changed_tests=tuple(changed))

    def _run_base(self) -> tuple[Run, ...]:
        side = self._bench.base
        self._progress(say("verify.step.base"))
        first = self._first(side)
        if first.finished.exit_code is None or first.ran_nothing:
            return (first,)
        if self._check.runs > 1 and not first.setup:
            return self._series(side, first)
        if not first.red or self._check.guard:
            return (first,)
        expected = set(first.failures) or {_EXIT_STATUS}
        only = [] if first.results.load_failures else list(first.failures.values())

        def held(run: Run) -> set[str]:
            return {*run.failures, *([_EXIT_STATUS] if run.red and not run.finished.timed_out else [])} & expected

        return (first, *self._confirm(side, first, only, expected, held))

    def _confirm_now(self, base: Run, now: Run, excused: Collection[str]) -> list[Run]:
        found = flips(base, now)
        expected = {flip.red.id for flip in found} or {_EXIT_STATUS}
        only = list(dict.fromkeys(case for flip in found for case in flip.green))

        def held(run: Run) -> set[str]:
            if not found:
                return set() if fails(run, excused) else expected
            return expected if all(flip.holds_now(run) for flip in found) else set()

        side = self._bench.now
        runs = self._confirm(side, now, only, expected, held)
        if side.preparation.teardown and len(runs) == 1 and not held(runs[0]):
            # The first run may have left rows in a database that only the set-up makes anew.
            return [self._first(side, again=True) for _ in range(MOST_CONFIRMATIONS)]
        return runs

    def _confirm(
        self, side: Side, first: Run, only: Sequence[Case], expected: set[str], held: Callable[[Run], set[str]]
    ) -> list[Run]:
        """Run again. `held` gives those of the `expected` results that a run repeated."""
        self._progress(say("verify.step.confirm"))
        least = 1
        if only and first.finished.seconds > _QUICK_SECONDS:
            narrowed = self._repeat(side, only, least, lambda _run: True)
            if set().union(*map(held, narrowed)) == expected:
                return narrowed
            # Alone, a test never does what it did in the suite: it depends on the others, so run them all.
            least = 2
        return self._repeat(side, None, least, lambda run: bool(held(run)))

    def _repeat(self, side: Side, only: Sequence[Case] | None, least: int, go_on: Callable[[Run], bool]) -> list[Run]:
        deadline = time.monotonic() + _CONFIRMING_SECONDS
        runs = [self._again(side, only)]
        while go_on(runs[-1]) and len(runs) < MOST_CONFIRMATIONS and (len(runs) < least or time.monotonic() < deadline):
            runs.append(self._again(side, only))
        return runs

    def _series(self, side: Side, first: Run) -> tuple[Run, ...]:
        runs = [first]
        while len(runs) < self._check.runs and not runs[-1].finished.timed_out:
            runs.append(self._again(side))
        return tuple(runs)

    def _first(self, side: Side, *, again: bool = False) -> Run:
        return run_after(side.restart() if again else side.start(), side, self._check.argv)

    def _again(self, side: Side, only: Sequence[Case] | None = None) -> Run:
        return run_after(side.refresh(), side, self._check.argv, only)

    def _old_checks(self, now: Run) -> list[ChangedTest]:
        unable: list[Run] = []
        broken: list[ChangedTest] = []
        for tree in old_checks_trees(self._workspace.store, self._overlay):
            if not isinstance(found := self._broken_in(tree, now), Run):
                broken = found
                break
            unable.append(found)
        self._bench.warnings.extend(() if broken else obstacles.old_checks_warnings(unable[:1]))
        return broken

    def _broken_in(self, tree: str, now: Run) -> list[ChangedTest] | Run:
        """The old checks that fail on the new code, or the run in which they lacked something."""
        self._progress(say("verify.step.old_tests"))
        side, argv = self._bench.now, self._check.argv
        side.switch(tree)
        first = self._first(side)
        whole = _whole_files(argv)
        widened = not first.cases and whole != argv
        if widened:
            # The command names a test that the old file lacks, perhaps an old one under a new name.
            argv = whole
            first = run_on(side, argv)
        if first.finished.timed_out:
            raise obstacles.timed_out(first, "old", side.preparation.timeout)
        if obstacles.is_missing_something(first):
            return first
        if not self._expectations.broken([first], now, name=self._check.name):
            return []
        second = run_after(side.refresh(), side, argv)
        broken = self._expectations.broken([first, second], now, name=self._check.name)
        untouched = {case.id for case in first.failures.values() if widened and self._expectations.is_untouched(case)}
        return [test for test in broken if test.id not in untouched]

    def _inline_files(self, now: Run) -> tuple[str, ...]:
        store = self._workspace.store
        runs_doctests = any("doctest" in line for line in self._overlay.reach.lines)
        found = list(self._overlay.inseparable)
        files = {case.file for case in now.cases.values()}
        doc_tests = [case for case in now.cases.values() if ".rs - " in case.id]
        for file in self._overlay.product:
            is_rust = file.path.endswith(".rs")
            holds_tests = any(lives_in(case, file.path) for case in doc_tests) if is_rust else file.path in files
            if file.new and (holds_tests or (runs_doctests and not now.cases)):
                old, new = (inline.inline_tests(file.path, store.text(blob)) for blob in (file.old, file.new))
                if old != new or not (new or is_rust or not now.cases):
                    found.append(file.path)
        return tuple(found)

    def _blindness(self, excused: Collection[str]) -> CannotRun | None:
        side = self._bench.now
        commands = [*side.preparation.setup, *self._overlay.reach.lines]
        if changed := blindness.changed_dependencies(self._workspace, self._overlay.product, commands):
            if not self._check.guard:
                return CannotRun(say("verify.cannot.dependencies", file=changed[0]), say("verify.do.install_each"))
            self._bench.warnings.append(say("verify.warn.dependencies", file=changed[0]))

        def passes() -> bool:
            run = run_on(side, self._check.argv)
            return not fails(run, excused) and not run.ran_nothing

        stale = blindness.stale_build(side, self._sources, passes, advice="verify.do.build_each")
        return stale or blindness.installed_instead(side, self._sources, passes)

    def _stale_hints(self) -> tuple[Message, ...]:
        outputs = blindness.unbuilt_outputs(self._bench.now, self._sources)
        return (say("verify.do.maybe_build", path=blindness.outermost(outputs[0])),) if outputs else ()


def _whole_files(argv: tuple[str, ...]) -> tuple[str, ...]:
    """Without the names of single tests, as pytest and unittest take them."""
    return tuple(re.sub(r"(?<=\.py)::[^\s'\"]+|(?<=\w)\.[A-Z]\w*\.test\w*\b", "", word) for word in argv)


def lives_in(case: Case, path: str) -> bool:
    """Whether a test is written in this file. Rust's unit tests are spliced, so there only doc tests count."""
    if path.endswith(".rs"):
        return ".rs - " in case.id and path.endswith(case.id.partition(" - ")[0].rpartition("::")[2].rpartition(" ")[2])
    return case.file == path
