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
from truepass.testruns.variables import node
from truepass.verify.attempts import StepResult, timed_out
from truepass.verify.checks import Occasion
from truepass.verify.records import CannotRun
from truepass.verify.runs import CommandRun, probe_for
from truepass.verify.scenes import named_tests
from truepass.verify.scenes.spec_copy import SpecCopy
from truepass.verify.sides.side import Side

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


def run_command(
    spec_copy: SpecCopy, command: str, expect: Expect, *, env: Mapping[str, str], seconds: float
) -> StepResult:
    """Run a step's command, and compare how it ended with what the step expects."""
    side, probe = spec_copy.side, None
    # Asking a runner for its results may change what it prints.
    if expect.tests or not reads_output(expect):
        probe = probe_for(side, side.copy.root)
        env = probe.environment(env, command=command, keep_going=True)
    finished, has_flooded = _run_within(side, command, env, seconds)
    if node.has_refused_preload(finished.output + finished.stderr):
        finished, has_flooded = _run_within(side, command, node.without_preload(env), seconds)
    merged = finished._replace(output="\n".join(filter(None, [finished.output, finished.stderr])), stderr="")
    results = probe.read(merged.output, filtered=finished.cut, written=side.files.written()) if probe else Results()
    run = CommandRun(side.with_users_paths(merged), results)
    if has_flooded:
        reason = say("scenes.cannot.flood", size=_FLOOD_BYTES // 2**20)
        return StepResult(obstacle=CannotRun(reason, say("scenes.do.print_less")), timed_out=True, output=run.tail)
    if finished.timed_out:
        return timed_out(say("scenes.what.command", command=command.partition("\n")[0][:80]), seconds, run.tail)

    lacks_a_test = named_tests.any_never_ran(expect.tests, run) and not run.failures
    narrowed = named_tests.narrowed(run, expect.tests)
    should_pass = not expects_failure(expect)
    ran_nothing = run.ran_nothing and should_pass and not expect.tests
    return StepResult(
        comparisons=(
            *_tests_and_status(expect, run, spec_copy.occasion),
            *_output(expect, side.with_users_paths(finished)),
        ),
        vacuous=say("verify.spec.no_tests") if ran_nothing else None,
        missing_name=lacks_a_test or spec_copy.lacks_a_name(narrowed),
        run=run,
        suite=narrowed if probe and should_pass and not lacks_a_test else None,
        expects_failure=not should_pass,
        output=run.tail,
    )


def _run_within(side: Side, command: str, env: Mapping[str, str], seconds: float) -> tuple[Finished, bool]:
    """Return how the command ended, and whether it was stopped for printing without end."""
    deadline = time.monotonic() + seconds
    with side.launch(side.shell(command), env=env, split_stderr=True, limit=KEPT_BYTES) as process:
        while not process.wait(0.05) and time.monotonic() < deadline and process.output_size < _FLOOD_BYTES:
            pass
    finished = process.result()
    return finished, finished.timed_out and process.output_size >= _FLOOD_BYTES


def _tests_and_status(expect: Expect, run: CommandRun, occasion: Occasion) -> list[Comparison]:
    named = named_tests.compare(expect.tests, run)
    all_named_pass = bool(named) and all(each.outcome is MatchOutcome.HELD for each in named)
    # On the base, other tests' failures must not stand in for those of the named ones.
    if occasion is Occasion.BASE and all_named_pass and not expect.exit:
        return named
    return [*named, *_status(expect, run, has_names=bool(named))]


def _shell_status(code: int | None) -> int:
    """Return the status as a shell reports it: 127 for a program that did not start, and 128 + N for signal N."""
    if code is None:
        return 127
    # The code is negative where the command took the shell's place, and was ended by a signal.
    return 128 - code if code < 0 else code


def _status(expect: Expect, run: CommandRun, *, has_names: bool) -> Iterator[Comparison]:
    code = run.finished.exit_code
    yield from compare_number("exit", expect.exit or _ZERO, _shell_status(code))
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
