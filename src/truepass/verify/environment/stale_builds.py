"""Finding out that a check ran the user's build, or an installed copy of the project, and not a side's own code."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from truepass.core.messages import Message, say
from truepass.core.verdict import EvidenceClass
from truepass.repo.roles import Role, matches
from truepass.shell import evidence_class
from truepass.testruns.records import RanTest
from truepass.verify.attempts import Attempt, End
from truepass.verify.checks import Occasion, Trial
from truepass.verify.environment.builds import evident_builds, in_order
from truepass.verify.environment.failures import output_of, own_failures
from truepass.verify.environment.installed import PYTHON_PROGRAMS, InstalledPackages
from truepass.verify.environment.lookups import commands_in
from truepass.verify.environment.missing import names_as_absent
from truepass.verify.environment.native_builds import NATIVE_SOURCES
from truepass.verify.environment.records import EvidentBuild, StartAgain
from truepass.verify.flips import failing_alike
from truepass.verify.overlay.trees import Overlay
from truepass.verify.records import CannotRun
from truepass.verify.sides.pair import CopyPair

_BUILD_FOLDERS = frozenset(
    {"dist", "build", "_build", "out", "lib", "bin", "es", "esm", "cjs", ".next", ".output", "obj"}
)
_LIBRARIES = (".so", ".dylib", ".pyd", ".node", ".dll")
_COMPILED = (*_LIBRARIES, ".o", ".a", ".class", ".jar", ".wasm", ".exe")
_COMPILED_SOURCES = (*NATIVE_SOURCES, ".rs", ".go", ".java", ".kt", ".cs", ".zig", ".swift")
_MOST_PLACES = 200
_INTERPRETED_RUNNERS = PYTHON_PROGRAMS | {"python3", "node", "jest", "vitest", "mocha", "ruby", "rspec"}


class SharedBuilds:
    """Looks at one trial for a build that its sides shared or lacked. Its methods raise StartAgain to build it."""

    def __init__(self, overlay: Overlay, copies: CopyPair) -> None:
        self._overlay, self._copies, self._side = overlay, copies, copies.now
        self._project = copies.now.project
        self._sources = [file.path for file in overlay.product if self._project.role(file.path) is Role.SOURCE]

    def drop_what_was_only_foreseen(self, trial: Trial) -> None:
        """Start again without builds that fail on both sides. A run will tell whether the check needs them at all."""
        provision = self._side.provision
        fails_on_both = trial.deciding.has_failed_setup and trial.base[0].has_failed_setup
        if fails_on_both and provision.builds and provision.is_foreseen:
            raise StartAgain(provision._replace(builds=(), is_foreseen=False))

    def build_what_is_absent(self, trial: Trial) -> None:
        """For a check that does not pass now: build what it says that it cannot find."""
        text = output_of(trial.deciding)
        self._start_again_with([each for each in self._not_run if self._is_missed(each, text)])

    def after_failure(self, trial: Trial) -> Trial:
        """For a check that fails now, even if it is excused: whether that is the failure of an old build."""
        now = trial.deciding
        if not self._unbuilt or now.has_failed_setup:
            return trial
        base = trial.base[0]
        on_base_too = base.end is End.FAILED and own_failures(trial) <= base.failed_tests.keys()
        if self._rebuilding or (on_base_too and self._is_older_than_the_change(self._unbuilt)):
            if self._loaded_libraries or self._fails_otherwise_without_build(trial):
                self._start_again_with(self._rebuilding)
                reason = say("environment.cannot.stale_build", path=outermost(self._unbuilt[0]))
                return replace(trial, obstacle=CannotRun(reason, self._advice(trial)))
            return trial
        return replace(trial, unbuilt=outermost(self._unbuilt[0]))

    def after_control(self, trial: Trial) -> Trial:
        """For a check that went from red to green: whether it never met a change to a library that it loads."""
        if not self._loaded_libraries:
            return trial
        self._start_again_with(self._rebuilding)
        if not self._is_older_than_the_change(self._loaded_libraries):
            return trial
        reason = say("environment.cannot.stale_build", path=outermost(self._loaded_libraries[0]))
        return replace(trial, obstacle=CannotRun(reason, self._advice(trial)))

    def why_base_passes(self, trial: Trial) -> CannotRun | None:
        """For a check that passes on the base: return why both sides may have run the same code, if they may have."""
        # Code that loads a library often has a fallback, and then passes without the library too.
        if self._loaded_libraries or (self._unbuilt and not self._passes_without_build(trial)):
            self._start_again_with(self._rebuilding)
            path = outermost((self._loaded_libraries or self._unbuilt)[0])
            return CannotRun(say("verify.cannot.stale_build", path=path), self._advice(trial))
        if not trial.check.guard and (source := self._never_compiled()):
            self._start_again_with([each for each in self._not_run if each.is_outdated])
            return CannotRun(say("environment.cannot.not_compiled", file=source), self._advice(trial))
        return self._installed_instead(trial)

    @cached_property
    def _evident(self) -> list[EvidentBuild]:
        if self._side.preparation.setup:
            return []
        return evident_builds(self._project, self._overlay, self._copies.commands)

    @property
    def _not_run(self) -> list[EvidentBuild]:
        return [each for each in self._evident if each.build.command not in self._side.provision.commands]

    @cached_property
    def _untouched(self) -> list[str]:
        return self._side.files.untouched_data() if self._sources else []

    @cached_property
    def _unbuilt(self) -> list[str]:
        """The ignored files that look built from the changed sources, and that this copy has not built again."""
        stems = {os.path.basename(path).partition(".")[0] for path in self._sources}
        is_compiled = any(path.endswith(_COMPILED_SOURCES) for path in self._sources)
        evident = self._evident if self._untouched else []
        expected = [output for each in evident if each.is_outdated for output in each.outputs]
        # What a build has left as it was is no part of it.
        settled = [output for each in evident if self._has_run(each) for output in each.outputs]

        def looks_built(path: str) -> bool:
            *folders, name = path.split("/")
            if matches(path, expected) or _BUILD_FOLDERS.intersection(folders):
                return True
            if name.endswith(_COMPILED) or ("." not in name and os.access(self._side.copy.root / path, os.X_OK)):
                return is_compiled or name in stems
            return name.partition(".")[0] in stems and name.endswith((".js", ".mjs", ".cjs", ".css", ".py"))

        if self._side.provision.builds:
            return [path for path in self._untouched if matches(path, expected) and not matches(path, settled)]
        return [path for path in self._untouched if looks_built(path) and not matches(path, settled)]

    def _has_run(self, evident: EvidentBuild) -> bool:
        return evident.build.command in self._side.provision.commands

    @cached_property
    def _rebuilding(self) -> list[EvidentBuild]:
        """The evident builds that would make some of those files again."""
        outdated = (each for each in self._not_run if each.is_outdated) if self._unbuilt else ()
        return [each for each in outdated if any(matches(path, each.outputs) for path in self._unbuilt)]

    @cached_property
    def _loaded_libraries(self) -> list[str]:
        """The user's libraries that may be compiled from a changed source, where the check compiled none itself."""
        compiled = [path for path in self._sources if path.endswith((*NATIVE_SOURCES, ".rs"))]
        if not compiled or any(each.program == "cargo" for each in commands_in(self._copies.commands)):
            return []
        return [] if self._has_compiled else [path for path in self._unbuilt if path.endswith(_LIBRARIES)]

    @cached_property
    def _has_compiled(self) -> bool:
        untouched, copy = set(self._untouched), self._side.copy
        made = (path for path in self._side.files.listing() if path.endswith(_COMPILED) and path not in untouched)
        return any(made) or any(os.path.lexists(copy.root / path) for path in copy.left_out)

    def _never_compiled(self) -> str | None:
        """Return a changed source in C or the like, if all are such and the check ran only an interpreter."""
        side, lines = self._side, self._copies.commands
        if side.preparation.setup or side.provision.builds or not self._sources:
            return None
        if not all(path.endswith(NATIVE_SOURCES) for path in self._sources) or self._has_compiled:
            return None
        running = [each for each in commands_in(lines) if evidence_class(each.text) is EvidenceClass.BEHAVIORAL]
        return self._sources[0] if any(each.program in _INTERPRETED_RUNNERS for each in running) else None

    def _advice(self, trial: Trial) -> Message:
        if trial.check.may_name_new_files:
            return say("scenes.do.build_each")
        is_compiled = any(path.endswith(_COMPILED_SOURCES) for path in self._sources)
        return say("environment.do.compile_each" if is_compiled else "verify.do.build_each")

    def _is_missed(self, evident: EvidentBuild, text: str) -> bool:
        root = self._side.copy.root
        absent = [path for path in evident.outputs if "*" not in path and not os.path.lexists(root / path)]
        is_unbuilt = len(absent) == len(evident.outputs) or evident.build.is_extension
        return any(names_as_absent(text, name) for name in (*absent, *(evident.names if is_unbuilt else ())))

    def _start_again_with(self, more: Sequence[EvidentBuild]) -> None:
        if more:
            chosen = [each.build for each in self._evident if each in more or self._has_run(each)]
            raise StartAgain(self._side.provision._replace(builds=in_order(chosen, self._evident), is_foreseen=False))

    def _is_older_than_the_change(self, outputs: Sequence[str]) -> bool:
        """Whether the user last edited a changed source after they last built."""

        def latest(paths: Sequence[str]) -> float:
            files = (self._project.root / path for path in paths)
            return max((file.stat().st_mtime for file in files if file.exists()), default=0)

        is_compiled = all(path.endswith(_COMPILED) for path in outputs)
        sources = [path for path in self._sources if path.endswith(_COMPILED_SOURCES) or not is_compiled]
        return latest(outputs) < latest(sources)

    def _without_build(self, trial: Trial, tests: Sequence[RanTest]) -> Attempt:
        """Run these tests, or else the whole check, on the current files without the user's build."""
        side, listing = self._side, self._side.files.listing()

        def remove_build() -> None:
            for path in self._unbuilt:
                side.copy.delete(path)

        attempt = self._experiment(trial, tests, remove_build)
        # The next scene's trial is looked at in the same copy.
        side.copy.undo(set(self._unbuilt), listing)
        return attempt

    def _experiment(self, trial: Trial, tests: Sequence[RanTest], tamper: Callable[[], None]) -> Attempt:
        return trial.check.run(self._side, trial.request(Occasion.EXPERIMENT, tests)._replace(tamper=tamper))

    def _fails_otherwise_without_build(self, trial: Trial) -> bool:
        now = trial.deciding
        without = self._without_build(trial, list(now.failed_tests.values()))
        text, places = output_of(without), {outermost(path).rstrip("/") for path in self._unbuilt[:_MOST_PLACES]}
        return not _fails_alike(now, without) or any(names_as_absent(text, place) for place in places)

    def _passes_without_build(self, trial: Trial) -> bool:
        """Only the changed tests run, where there are any, since they were meant to show the change."""
        suite, changed = trial.now[0].last.suite, {file.path for file in self._overlay.checks}
        cases = suite.cases.values() if suite and not trial.check.guard else ()
        return _has_passed(self._without_build(trial, [case for case in cases if case.file in changed]), trial)

    def _installed_instead(self, trial: Trial) -> CannotRun | None:
        """Return an obstacle if the check imports an installed copy of a changed Python package.

        It does if it still passes once the package's source cannot be imported.
        """
        copy = self._side.copy
        modules = sorted({module for path in self._sources if (module := _top_module(copy.root, path))})
        sites = InstalledPackages(self._side, self._copies.commands).sites if modules else []
        on_path = (Path(folder) for folder in self._side.environment().get("PYTHONPATH", "").split(os.pathsep))
        sites = [*sites, *(each for each in on_path if each.is_absolute() and not each.is_relative_to(copy.root))]
        module = next((each for each in modules if any((site / Path(each).name).exists() for site in sites)), None)
        if module is None:
            return None
        file = module if module.endswith(".py") else f"{module}/__init__.py"

        def break_source() -> None:
            copy.delete(file)
            (copy.root / file).write_bytes(b"raise ImportError('truepass: is this source imported at all?')\n")

        if not _has_passed(self._experiment(trial, (), break_source), trial):
            return None
        name = Path(module).name.removesuffix(".py")
        return CannotRun(say("verify.cannot.installed", name=name), say("verify.do.install_editable"))


def _has_passed(attempt: Attempt, trial: Trial) -> bool:
    return attempt.end is not End.VACUOUS and not attempt.last.obstacle and not attempt.has_failed(trial.excused)


def _fails_alike(first: Attempt, second: Attempt) -> bool:
    """Whether two attempts fail in the same way. Without a build that it runs, a check fails in another."""
    one, two = first.last.suite, second.last.suite
    if one and two and one.failures:
        return len(failing_alike([one, two])) == len(one.failures)
    codes = [attempt.last.run and attempt.last.run.finished.exit_code for attempt in (first, second)]
    lacks_more = second.last.missing_name != first.last.missing_name or len(second.steps) != len(first.steps)
    return second.end is End.FAILED and codes[0] == codes[1] and not lacks_more


def outermost(path: str) -> str:
    """Return the build folder that holds the path, or the path itself."""
    parts = path.split("/")
    depth = next((place for place, name in enumerate(parts[:-1], 1) if name in _BUILD_FOLDERS), None)
    return "/".join(parts[:depth]) + "/" if depth else path


def _top_module(root: Path, path: str) -> str | None:
    if not path.endswith(".py") or not (root / path).is_file() or (root / path).resolve() != root.resolve() / path:
        return None
    packages = [folder for folder in Path(path).parents if folder.name and (root / folder / "__init__.py").is_file()]
    return str(packages[-1]) if packages else path
