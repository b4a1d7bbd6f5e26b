"""Measuring which changed lines run on a side, and the questions that the engine asks of the answer."""

import json
import os
import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from truepass.repo.roles import has_word
from truepass.shell import Purpose, parse, purpose_of
from truepass.verify.overlay.trees import Overlay
from truepass.verify.reach.changed_code import changed_code
from truepass.verify.reach.events import read_events
from truepass.verify.reach.measurement import Measurement
from truepass.verify.reach.records import Reach
from truepass.verify.reach.watched import Runtime, WatchedFile
from truepass.verify.sides.side import Side

if TYPE_CHECKING:
    from truepass.verify.experiments import Experiment

__all__ = ["Measurement", "measuring", "settle_reach"]

_INJECT = Path(__file__).with_name("inject")
_HANDED_OUT = r"templates?|scaffolds?|skeletons?|stubs|static|public|assets"
"""Code in such a folder is data to the product, which copies or serves it."""
_NEVER_EXECUTES = (Purpose.BUILD, Purpose.LINT, Purpose.FORMAT)


@contextmanager
def measuring(side: Side, overlay: Overlay) -> Iterator[Measurement]:
    """Watch every command that starts on the side meanwhile."""
    measurement = Measurement(changed_code(side.project, overlay.product), overlay.followed.lines)
    files = measurement.code.files
    if not files:
        yield measurement
        return
    folder = Path(tempfile.mkdtemp(dir=side.copy.folder))
    _write_requests(folder, os.path.realpath(side.copy.root), files)
    runtimes = {file.runtime for file in files}
    if in_node := [file for file in files if file.runtime is Runtime.NODE]:
        from truepass.verify.reach.node.request import prepare_node

        tracked = side.project.store.files(side.project.snapshot.tree)
        prepare_node(folder, side.copy.root, {file.path: file.watched for file in in_node}, tracked)
    go_run = None
    if in_go := [file for file in files if file.runtime is Runtime.GO]:
        from truepass.verify.reach.go import GoRun

        go_run = GoRun(in_go, measurement.commands, folder=folder, cwd=side.cwd)
        go_run.write_overlay(side.copy.root, side.with_own_ports)
    overlay_ports = side.app_ports

    def instrument(env: dict[str, str]) -> dict[str, str]:
        nonlocal overlay_ports
        env = env | {"TRUEPASS_REACH": str(folder)}
        if go_run and side.app_ports is not overlay_ports:
            overlay_ports = side.app_ports
            go_run.write_overlay(side.copy.root, side.with_own_ports)
        if Runtime.PYTHON in runtimes:
            env["TRUEPASS_REACH_CODE"] = str(_INJECT / "python")
        if Runtime.NODE in runtimes:
            preload = json.dumps(str(_INJECT / "node" / "preload.cjs"), ensure_ascii=False)
            env["NODE_OPTIONS"] = f"{env.get('NODE_OPTIONS', '')} --require={preload}".strip()
        return env | go_run.variables(env) if go_run else env

    side.instrument = instrument
    try:
        yield measurement
    finally:
        side.instrument = None
    measurement.events = read_events(folder)
    if go_run:
        go_run.complete(measurement.events)


def _write_requests(folder: Path, root: str, files: Sequence[WatchedFile]) -> None:
    request = {"root": root, "files": {file.path: sorted(file.watched) for file in files}}
    (folder / "request.json").write_text(json.dumps(request), encoding="utf-8")
    # A Python literal, since importing `json` would slow every Python that the check starts.
    in_python = {file.path: (file.last_lines, sorted(file.entries)) for file in files if file.runtime is Runtime.PYTHON}
    (folder / "request.txt").write_text(ascii((root, in_python)), encoding="utf-8")


def settle_reach(measurement: Measurement, experiment: "Experiment") -> tuple[Reach | None, bool]:
    """For a check that went from red to green: return its reach, and whether its tests ran none of the change.

    That nothing ran is confirmed by making the changed statements crash. If the tests notice, the measure was blind.
    """
    files = [file for file in measurement.code.files if measurement.is_measured(file)]
    if not files:
        return measurement.reach, False
    if any(measurement.ran(file, experiment.tests) & file.deciding for file in files):
        # Node knows nothing of the files that a browser or a bundle runs.
        unloaded = [file for file in files if file.runtime is Runtime.NODE and not measurement.is_loaded(file)]
        blind = [file.path for file in unloaded] if _passes_with_crashes(unloaded, experiment) is False else []
        return measurement.reach_without(blind), False
    could_miss = not _may_flip_without_running(measurement, experiment)
    if not could_miss and all(map(measurement.is_loaded, files)):
        return measurement.reach, False
    passes = _passes_with_crashes(files, experiment)
    return None if passes is False else measurement.reach, could_miss and passes is True


def _passes_with_crashes(files: Sequence[WatchedFile], experiment: "Experiment") -> bool | None:
    crashing = {file.path: file.crashing() for file in files if file.deciding}
    return experiment.passes_with(crashing) if crashing else True


def _may_flip_without_running(measurement: Measurement, experiment: "Experiment") -> bool:
    """Whether the change can be a true fix of these tests, though they execute none of its statements."""
    files = measurement.code.files
    if measurement.code.has_unwatched:
        return True
    for file in files:
        if not measurement.is_measured(file) or not measurement.can_see(file, file.deciding):
            return True
        if not measurement.is_loaded(file) and has_word(os.path.dirname(file.path), _HANDED_OUT):
            return True
        # A file of types alone is never loaded.
        if file.alters_loading and (measurement.is_loaded(file) or not file.deciding):
            return True
    if any(file.edits_old_code for file in files) and _base_did_not_compile(experiment):
        return True
    if experiment.tests:
        # These are doctests, or a linter's plugin.
        return any(test.file == file.path for test in experiment.tests for file in files)
    purposes = (purpose_of(simple) for line in measurement.commands for simple in parse(line).commands)
    return any(purpose in _NEVER_EXECUTES for purpose in purposes)


def _base_did_not_compile(experiment: "Experiment") -> bool:
    runs = filter(None, (attempt.last.run for attempt in experiment.trial.base))
    signs = r"(Syntax|Indentation|Tab)Error|\bTS\d{4}\b|\.go:\d+:\d+: "
    return any(run.results.load_failures or re.search(signs, run.finished.output) for run in runs)
