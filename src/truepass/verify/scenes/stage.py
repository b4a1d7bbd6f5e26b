"""A side's services around one attempt: fresh files, the start, the login, and what is kept of the logs."""

import re
import time
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from truepass.core.messages import say
from truepass.verify import obstacles
from truepass.verify.attempts import Attempt, End, StepResult
from truepass.verify.checks import Occasion
from truepass.verify.records import CannotRun
from truepass.verify.scenes.services import Services
from truepass.verify.scenes.spec_copy import SpecCopy

if TYPE_CHECKING:
    from truepass.pages.visits import Storage


class Stage:
    """The services of one side while they are up."""

    def __init__(self, spec_copy: SpecCopy) -> None:
        self.spec_copy = spec_copy
        self.services = Services(spec_copy)
        self._signed_in: Storage | None = None

    @property
    def start_failure(self) -> StepResult | None:
        return next(iter(self.services.start_failures.values()), None)

    def signed_in(self, first_path: str = "") -> "Storage | None":
        """Return the cookies and storage after the app's login. Raises CannotRun.

        None where it has no login, and for a visit that starts at the login, which is then what the visit is about.
        """
        app = self.spec_copy.side.preparation.app
        if not (app and app.login) or (first_path and app.login.is_at(first_path)):
            return None
        if self._signed_in is None:
            from truepass.verify.app.login import sign_in

            self._signed_in = sign_in(self, app.login)
        return self._signed_in

    def as_no_control(self, attempt: Attempt) -> Attempt:
        """Return the attempt with no answer, if it is the base's and failed because a service did not start.

        Any check would have failed there. A service that is new in the change is only a name that the base lacks.
        """
        failure, spec_copy = attempt.mishap, self.spec_copy
        if spec_copy.occasion is not Occasion.BASE or failure not in self.services.start_failures.values():
            return attempt
        if not (failure and failure.run and failure.fault):
            return attempt
        is_new = obstacles.lacking_file(failure.run.finished.output[-20_000:], spec_copy.context.added)
        if is_new or obstacles.is_missing_something(failure.run):
            return attempt
        reason = say("app.cannot.base_start", fault=failure.fault)
        obstacle = CannotRun(reason, say("app.do.working_base"), output=failure.output)
        return replace(attempt, mishap=replace(failure, obstacle=obstacle))

    def stop(self) -> None:
        self.spec_copy.kept_stage = None
        self.services.stop()


def on_stage(
    spec_copy: SpecCopy,
    act: Callable[[Stage], Attempt],
    *,
    only_reads: bool = False,
    log_prefix: str = "",
    tamper: Callable[[], None] | None = None,
) -> Attempt:
    """Make an attempt with the services up. Raises CannotRun for a refusal or a full disk.

    After an attempt that `only_reads`, the app stays up and signed in for the next. `tamper` is called once the files
    are fresh.
    """
    started, side, stage = time.monotonic(), spec_copy.side, spec_copy.kept_stage
    if stage and tamper:
        stage.stop()
    if not (stage := spec_copy.kept_stage):
        fresh = _fresh_stage(spec_copy, tamper)
        if isinstance(fresh, StepResult):
            return Attempt(mishap=fresh)
        stage = fresh
    is_kept = False
    try:
        attempt = act(stage)
        is_kept = only_reads and not tamper and not attempt.mishap and stage.services.are_only_the_app_and_up
    finally:
        if not is_kept:
            stage.stop()
    if is_kept:
        spec_copy.kept_stage = stage
        side.before_finish = stage.stop
    logs = stage.services.logs()
    side.check_run(() if attempt.end is End.HELD else [*_complaints(attempt.last), *logs.values()])
    kept = (spec_copy.keep_log(file_name(f"{log_prefix}{name}.log"), text) for name, text in logs.items())
    return replace(attempt, seconds=time.monotonic() - started, logs=tuple(filter(None, kept)))


def _fresh_stage(spec_copy: SpecCopy, tamper: Callable[[], None] | None) -> Stage | StepResult:
    """Start the services on fresh files, or return the failure of the set-up."""
    if failure := spec_copy.reset():
        return failure
    if tamper:
        tamper()
    stage = Stage(spec_copy)
    try:
        stage.services.start()
    except BaseException:
        stage.stop()
        raise
    if stage.services.is_app_port_blocked and not spec_copy.needs_new_ports:
        stage.stop()
        spec_copy.needs_new_ports = True
        spec_copy.stuck.clear()
        return _fresh_stage(spec_copy, tamper)
    return stage


def file_name(words: str) -> str:
    return re.sub(r"[^\w.-]+", "-", words)[-100:]


def _complaints(last: StepResult) -> list[str]:
    return [last.output, *(last.run.complaints if last.run else ())]
