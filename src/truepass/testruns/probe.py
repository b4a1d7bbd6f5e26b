"""Learning each test's outcome from a command that is run as the user wrote it.

The runner may sit behind `npm test`, `make` or a script, so it is reached through variables, not arguments.
"""

import json
import os
import re
import shlex
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

from truepass.repo.copies.pythons import REDIRECT_FOLDER
from truepass.repo.reading import text_in
from truepass.repo.settings import Settings
from truepass.testruns.cases import CaseBuilder
from truepass.testruns.formats import events, junit, node, read_printed
from truepass.testruns.records import CaseOutcome, RanTest, Repeat, Results, Summary
from truepass.testruns.requests import repeat_folders, write_requests
from truepass.testruns.summary import read_summary, strip_escapes

_INJECT = Path(__file__).with_name("inject")
_MOST_GO_NAMES = 500
"""The system limits the length of a variable."""
_CARGO = """#!/bin/sh
case " $* " in
    *" --no-fail-fast "*) ;;
    " test "*) shift; exec {cargo} test --no-fail-fast "$@" ;;
esac
exec {cargo} "$@"
"""


class Probe:
    """Prepares one run of a command, which starts in `cwd`, and reads its results afterwards.

    `scratch` is an empty folder outside `root`, in which the code of `inject` leaves its reports.
    """

    def __init__(self, *, root: Path, cwd: Path, scratch: Path, settings: Settings) -> None:
        self._settings = settings
        self._root, self._cwd, self._scratch = root, cwd, scratch
        self._started = scratch.stat().st_ctime_ns
        self._others: set[str] = set()
        self._repeat = Repeat((), 0)

    def environment(
        self,
        env: Mapping[str, str],
        *,
        only: Sequence[RanTest] | None = None,
        others: Sequence[RanTest] = (),
        repeat: Repeat | None = None,
        keep_going: bool = False,
        fail_fast: bool = False,
    ) -> dict[str, str]:
        """Return `env` with the variables that make runners report each test.

        `only` narrows the run to these tests. With `others`, the remaining tests of an earlier run, a test that is in
        neither runs too, if it stands in a wanted file. `keep_going` runs every test even where the command says to
        stop at a failure, and `fail_fast` does the opposite. A runner that cannot follow these options runs as the
        command says.
        """
        wanted = only or ()
        self._others, self._repeat = {case.id for case in others}, repeat or Repeat((), 0)
        write_requests(
            self._scratch, self._root, wanted, others, self._repeat, keep_going=keep_going, fail_fast=fail_fast
        )
        options = _pytest_options(keep_going=keep_going, fail_fast=fail_fast)
        paths = [REDIRECT_FOLDER, *filter(None, env.get("PYTHONPATH", "").split(os.pathsep)), str(_INJECT)]
        preload = json.dumps(str(_INJECT / "probe.cjs"), ensure_ascii=False)
        return {name: value for name, value in env.items() if name != "TRUEPASS_PROBE_INSIDE"} | {
            "TRUEPASS_PROBE": str(self._scratch),
            "TRUEPASS_PYTEST_OPTIONS": options,
            "TRUEPASS_PYTHONPATH": os.pathsep.join([REDIRECT_FOLDER, str(_INJECT)]),
            "PYTHONPATH": os.pathsep.join(dict.fromkeys(paths)),
            "PYTEST_ADDOPTS": f"{env.get('PYTEST_ADDOPTS', '')} {options}".strip(),
            "NODE_OPTIONS": f"{env.get('NODE_OPTIONS', '')} --require {preload}".strip(),
            "GOFLAGS": " ".join([*_own_go_flags(env), *_go_flags(wanted, fail_fast=fail_fast)]),
            **(self._cargo_that_keeps_going(env) if keep_going else {}),
        }

    def read(self, output: str, *, filtered: bool = False, written: Sequence[str] | None = None) -> Results:
        """Return the results of the run that printed this output.

        Of `filtered` output only failures are read, since a few passes would make the other tests seem to be gone.
        `written` are the paths under the root that have changed, where they are known.
        """
        text = strip_escapes(output)
        summary = read_summary(text)
        closed = summary.runner.split(", ") if summary else []
        runners = events.read_events(self._scratch)
        printed = read_printed(text, closed, root=self._root, cwd=self._cwd, probed=bool(runners))
        for name, tests in printed.items():
            if usable := [test for test in tests if not filtered or test.ending in ("failed", "unloaded")]:
                runners.setdefault(name, []).extend(usable)
        if not any(runners.values()):
            reported = junit.read_junit(text, self._root, since=self._started, written=written)
            if reported:
                runners["JUnit XML"] = reported
        if "node:test" in runners:
            runners["node:test"] = node.with_files(runners["node:test"], self._scratch)
        seen = [test for tests in runners.values() for test in tests]
        builder = CaseBuilder(self._root, self._cwd, self._settings)
        # Some runners report the tests that they were told to leave out as skipped.
        cases = [
            case
            for case in builder.cases(seen)
            if case.outcome is not CaseOutcome.SKIPPED or case.id not in self._others
        ]
        results = Results(tuple(runners) or tuple(closed), tuple(cases), builder.load_failures(seen), summary)
        # The runner's own count of a narrowed run may hold those tests, and its repeats.
        needs_count = not summary or bool(self._others and (cases or results.load_failures))
        return results._replace(summary=_counted(results)) if runners and needs_count else results

    def read_repeats(self) -> list[Results]:
        """Return the results of the repeats that the runner made."""
        builder, found = CaseBuilder(self._root, self._cwd, self._settings), []
        for folder in repeat_folders(self._scratch, self._repeat):
            runners = events.read_events(folder)
            if seen := [test for tests in runners.values() for test in tests]:
                found.append(Results(tuple(runners), builder.cases(seen), builder.load_failures(seen)))
        return found

    def _cargo_that_keeps_going(self, env: Mapping[str, str]) -> dict[str, str]:
        """Cargo stops at the first test binary that fails, and has no variable to say otherwise."""
        is_rust = any((folder / "Cargo.toml").is_file() for folder in (self._root, self._cwd))
        if not is_rust or not (program := shutil.which("cargo", path=env.get("PATH"))):
            return {}
        wrapper = self._scratch / "bin" / "cargo"
        wrapper.parent.mkdir(exist_ok=True)
        wrapper.write_bytes(os.fsencode(_CARGO.format(cargo=shlex.quote(program))))
        wrapper.chmod(0o755)
        return {"PATH": os.pathsep.join([str(wrapper.parent), env.get("PATH", os.defpath)])}


def _pytest_options(*, keep_going: bool, fail_fast: bool) -> str:
    """These serve a command that sets PYTHONPATH itself, and so keeps the plugin out. `-r` lists each test."""
    options = ["-rpxXfE"]
    if keep_going:
        options.append("--continue-on-collection-errors")
    if fail_fast:
        options.append("-x")
    return " ".join(options)


def _go_flags(only: Sequence[RanTest], *, fail_fast: bool) -> list[str]:
    # With `test.` in front, flags reach `go test` alone. Without a count, Go would replay an earlier pass.
    flags = ["-test.v=true", "-test.count=1"]
    names = {case.id.partition("::")[2].partition("/")[0] for case in only if (case.file or "").endswith("_test.go")}
    if 0 < len(names) <= _MOST_GO_NAMES:
        flags.append(f"-test.run=^({'|'.join(sorted(names))})$")
    if fail_fast:
        flags.append("-test.failfast=true")
    return flags


def _own_go_flags(env: Mapping[str, str]) -> list[str]:
    """Return the user's own flags. Setting GOFLAGS hides those that `go env -w` stored, so they are repeated."""
    if env.get("GOFLAGS"):
        return [env["GOFLAGS"]]
    home = env.get("HOME", "")
    folders = (env.get("XDG_CONFIG_HOME") or f"{home}/.config", f"{home}/Library/Application Support")
    for file in [env["GOENV"]] if env.get("GOENV") else [f"{folder}/go/env" for folder in folders]:
        if stored := text_in(file):
            return re.findall(r"(?m)^GOFLAGS=(.+)", stored)
    return []


def _counted(results: Results) -> Summary:
    """Return a summary made from the single tests, for a run whose own count was piped away."""
    passed, failed, skipped = (sum(case.outcome is outcome for case in results.cases) for outcome in CaseOutcome)
    failed += len(results.load_failures)
    line = f"{passed} passed, {failed} failed" + (f", {skipped} skipped" if skipped else "")
    return Summary(", ".join(results.runners), passed, failed, skipped, line)
