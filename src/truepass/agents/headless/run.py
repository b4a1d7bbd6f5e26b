"""One run of an agent, from its fresh folder to its outcome."""

import os
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

from truepass.agents import HEADLESS
from truepass.agents.headless import activation
from truepass.agents.headless.driver import BaseDriver, driver_of, event_of
from truepass.agents.headless.failures import fault_of
from truepass.agents.headless.outputs import with_files
from truepass.agents.headless.records import COMMAND, AgentRun, AgentTask, FaultKind, RunFault
from truepass.agents.trace import Prompt, Reply, Step, ToolUse
from truepass.repo.git import without_repository
from truepass.system.filesets import write_files
from truepass.system.full_disk import check_room
from truepass.system.process.relay import run_watched
from truepass.system.process.supervised import Finished
from truepass.system.scratch import remove


def perform(task: AgentTask, scratch: Path) -> AgentRun:
    """Do the task in a new folder inside `scratch`, and remove that. Raises OSError, as on a full disk."""
    place = Path(tempfile.mkdtemp(prefix="", dir=scratch))
    try:
        env = _without_outer_session()
        driver = driver_of(task.agent.kind)(task, place, env)
        env["PWD"] = str(driver.work)
        installed = {
            f"{driver.SKILLS}/{skill}/{name}": file
            for skill, files in task.skills.items()
            for name, file in files.items()
        }
        driver.work.mkdir()
        write_files(driver.work, {**task.inputs, **installed})
        driver.prepare()
        try:
            outcome, started = _converse(driver)
        finally:
            driver.close()
        # The agent may have failed to write, and said nothing of it. That is no result.
        check_room(place)
        return with_files(_with_trace(outcome, driver, started), driver)
    finally:
        remove(place)


def _without_outer_session() -> dict[str, str]:
    """Return the environment without what an agent has set, inside which truepass itself may run."""
    outer = {"OLDPWD", *(name for kind in HEADLESS for name in driver_of(kind).SESSION_VARIABLES)}
    return {name: value for name, value in without_repository(os.environ).items() if name not in outer}


def _converse(driver: BaseDriver) -> tuple[AgentRun, list[ToolUse]]:
    """Run each turn. Returns the outcome so far, and the calls that a probe saw start."""
    task, outcome, started = driver.task, AgentRun(), list[ToolUse]()

    def enough(line: bytes) -> bool:
        started.extend(driver.calls(event_of(line)))
        return bool(activation.fired(started, task.awaited)) or len(started) > (task.most_calls or 0)

    for turn in range(len(task.prompts)):
        prompt = driver.place / "prompt"
        prompt.write_bytes(driver.stdin(turn).encode(errors="replace"))
        driver.before_turn()
        finished = run_watched(
            driver.argv(turn),
            cwd=driver.work,
            env=driver.env,
            timeout=task.timeout,
            stdin=prompt,
            enough=None if task.most_calls is None else enough,
        )
        result = driver.read(turn, finished)
        ended_by_us = task.most_calls is not None and enough(b"")
        outcome = outcome._replace(
            answers=(*outcome.answers, result.answer),
            seconds=outcome.seconds + finished.seconds,
            stream=outcome.stream + finished.output,
            fault=None if ended_by_us else _fault(driver, finished, result.error, turn),
        )
        if outcome.fault or ended_by_us:
            break
    return outcome, started


def _fault(driver: BaseDriver, finished: Finished, error: str, turn: int) -> RunFault | None:
    if finished.start_error:
        return RunFault(FaultKind.MISSING, f"{driver.argv(turn)[0]}: {finished.start_error}", lasting=True)
    if finished.timed_out:
        return RunFault(FaultKind.TIMEOUT, f"no answer within {driver.task.timeout:g} s")
    if finished.cut:
        return RunFault(FaultKind.CRASH, "it printed more than 32 MB")
    return _reported_fault(finished, error)


def _reported_fault(finished: Finished, error: str) -> RunFault | None:
    """Return the fault of an agent that ended by itself. `error` is what its driver read in the output."""
    last_line = finished.output.strip().rpartition("\n")[2][-500:]
    fault = fault_of(error or finished.stderr.strip() or last_line)
    if finished.exit_code == 0 and not error:
        # A wrapper may lose the exit code of an agent that was refused.
        return fault if not last_line and fault.kind is not FaultKind.CRASH else None
    if fault.kind is FaultKind.CRASH and not error and (printed := fault_of(last_line)).kind is not FaultKind.CRASH:
        return printed
    if finished.exit_code in (126, 127):
        return fault._replace(kind=FaultKind.MISSING)
    if fault.kind is FaultKind.CRASH and finished.exit_code:
        status = f"exit {finished.exit_code}"
        return fault._replace(detail=f"{status}: {fault.detail}" if fault.detail else status)
    return fault._replace(detail=fault.detail or "it was killed")


def _with_trace(outcome: AgentRun, driver: BaseDriver, started: list[ToolUse]) -> AgentRun:
    task, steps = driver.task, driver.steps
    if not steps:
        turns = zip(task.prompts, outcome.answers, strict=False)
        steps = [step for prompt, answer in turns for step in (Prompt(prompt), Reply(answer))]
    literally = task.agent.kind == COMMAND
    # A probe is ended as a call starts, before the agent has recorded it.
    recorded = activation.fired(steps, task.skills, literally=literally)
    steps = [*steps, *(call for call in started if set(activation.fired([call], task.skills)) - set(recorded))]
    fired = activation.fired([*started, *steps], task.skills, literally=literally)
    if driver.injected:
        fired.insert(0, task.told)
    return outcome._replace(
        steps=tuple(steps),
        traced=driver.traced or bool(started),
        fired=tuple(dict.fromkeys(fired)),
        bounded=len(started) > (task.most_calls or 0) and not set(fired) & set(task.awaited),
        seen=None if driver.seen is None else tuple(driver.seen),
        denials=tuple(driver.denials),
        tokens=driver.tokens,
        cost=driver.cost,
        model=driver.model,
        fault=outcome.fault or _contamination(driver),
    )


def _contamination(driver: BaseDriver) -> RunFault | None:
    """Return a fault if the agent saw what it should not have. A wrong offer of skills would recur in every run."""
    offers = _wrong_offers(driver)
    problems = dict.fromkeys([*offers, *_forbidden_reads(driver.task, driver.steps)])
    return RunFault(FaultKind.CONTAMINATED, "; ".join(problems), lasting=bool(offers)) if problems else None


def _wrong_offers(driver: BaseDriver) -> list[str]:
    if driver.seen is None:
        return []
    task, offered = driver.task, [activation.slug(name) for name in driver.seen]
    problems = [f"it was not offered {name}" for name in task.skills if name not in offered]
    if others := [name for name in offered if name not in task.skills]:
        # Any other skill is one that comes with the agent, and does no harm.
        unwanted = {*task.withheld, *_users_skills(driver)}
        problems += [f"it was offered {name}" for name in others if name in unwanted]
    return problems


def _users_skills(driver: BaseDriver) -> set[str]:
    folders = [*driver.user_folders(), *(folder / driver.SKILLS for folder in driver.work.parents)]
    return {activation.slug(path.name) for folder in folders for path in folder.glob("*")}


def _forbidden_reads(task: AgentTask, steps: list[Step]) -> Iterator[str]:
    for name in task.withheld:
        if any(activation.loads(step, name) and activation.succeeded(step) for step in steps):
            yield f"it loaded {name}"
    for path in task.off_limits:
        is_asked_for = path in " ".join(task.prompts)
        if not is_asked_for and any(_names(step, path) and activation.succeeded(step) for step in steps):
            yield f"it read {path}"


def _names(step: Step, path: str) -> bool:
    """Whether the call names this path, and not one that only starts the same."""
    text = activation.text_of_call(step)
    return path in text and bool(re.search(rf"{re.escape(path)}(?![A-Za-z_.-])", text))
