"""The `run` action."""

import time
from collections.abc import Iterator, Mapping

from truepass.core.matchers.compare import compare_json, compare_number, compare_text, holds
from truepass.core.matchers.records import Comparison, Condition, Matcher, MatchOutcome, Operator
from truepass.core.messages import say
from truepass.shell import Purpose, parse, purpose_of
from truepass.specs.records import Expect
from truepass.system.process.supervised import Finished
from truepass.testruns.records import Results
from truepass.verify.attempts import StepResult, timed_out
from truepass.verify.checks import Occasion
from truepass.verify.records import CannotRun
from truepass.verify.runs import CommandRun, probe_for
from truepass.verify.scenes import named_tests
from truepass.verify.scenes.spec_copy import SpecCopy

KEPT_BYTES = 8 * 2**20
_FLOOD_BYTES = 256 * 2**20
_ZERO = Matcher((Condition(Operator.EQUALS, 0),))


def runs_tests(command: str, expect: Expect | None) -> bool:
    purposes = map(purpose_of, parse(command).commands)
    return bool(expect and expect.tests) or any(purpose in (Purpose.TEST, Purpose.TASK) for purpose in purposes)


def reads_output(expect: Expect) -> bool:
    return bool(expect.stdout or expect.stderr or expect.json)


def expects_failure(expect: Expect | None) -> bool:
    return bool(expect and expect.exit and not holds(expect.exit, "0"))


def run_command(stage: SpecCopy, command: str, expect: Expect, *, env: Mapping[str, str], seconds: float) -> StepResult:
    side, probe = stage.side, None
    # Asking a runner for its results may change what it prints.
    if expect.tests or not reads_output(expect):
        probe = probe_for(side, side.copy.root)
        env = probe.environment(env, keep_going=True)
    deadline = time.monotonic() + seconds
    with side.launch(side.shell(command), env=env, split_stderr=True, limit=KEPT_BYTES) as process:
        while not process.wait(0.05) and time.monotonic() < deadline and process.output_size < _FLOOD_BYTES:
            pass
    raw = process.result()
    both = raw._replace(output="\n".join(filter(None, [raw.output, raw.stderr])), stderr="")
    run = CommandRun(
        side.as_at_home(both), probe.read(both.output, filtered=raw.cut, written=side.written()) if probe else Results()
    )
    if raw.timed_out and process.output_size >= _FLOOD_BYTES:
        reason = say("scenes.cannot.flood", size=_FLOOD_BYTES // 2**20)
        return StepResult(obstacle=CannotRun(reason, say("scenes.do.print_less")), timed_out=True, output=run.tail)
    if raw.timed_out:
        return timed_out(say("scenes.what.command", command=command.partition("\n")[0][:80]), seconds, run.tail)
    named = named_tests.compare(expect.tests, run)
    # On the base, other tests' failures must not stand in for those of the named ones.
    is_settled = stage.occasion is Occasion.BASE and named and all(each.outcome is MatchOutcome.HELD for each in named)
    status = () if is_settled and not expect.exit else tuple(_status(expect, run, has_names=bool(named)))
    absent = any(map(named_tests.never_ran, named)) and not run.failures
    return StepResult(
        comparisons=(*named, *status, *_output(expect, side.as_at_home(raw))),
        vacuous=say("verify.spec.no_tests") if run.ran_nothing and not named and not expects_failure(expect) else None,
        missing_name=absent or stage.lacks_a_name(named_tests.narrowed(run, expect.tests)),
        run=run,
        suite=named_tests.narrowed(run, expect.tests) if probe and not expects_failure(expect) and not absent else None,
        expects_failure=expects_failure(expect),
        output=run.tail,
    )


def _status(expect: Expect, run: CommandRun, *, has_names: bool) -> Iterator[Comparison]:
    code = run.finished.exit_code
    # A shell reports a signal as 128 and its number, unless the command took the shell's place.
    yield from compare_number("exit", expect.exit or _ZERO, 127 if code is None else 128 - code if code < 0 else code)
    if code == 0 and run.red and not has_names:
        failed = ", ".join(list(run.failures)[:3]) or (run.results.summary.line if run.results.summary else "")
        yield Comparison(
            "tests", say("scenes.test.none_fails"), say("scenes.test.hidden", tests=failed), MatchOutcome.FAILED
        )


def _output(expect: Expect, finished: Finished) -> Iterator[Comparison]:
    def is_cut(text: str) -> bool:
        return finished.cut and " bytes cut]\n" in text

    if expect.stdout:
        yield from compare_text("stdout", expect.stdout, finished.output, cut=is_cut(finished.output))
    if expect.stderr:
        yield from compare_text("stderr", expect.stderr, finished.stderr, cut=is_cut(finished.stderr))
    if expect.json:
        yield from compare_json("json", expect.json.shape, finished.output, cut=is_cut(finished.output))
