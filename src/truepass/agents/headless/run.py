"""One run of an agent, from its fresh folder to its outcome."""

import os
import re
import tempfile
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from truepass.agents import HEADLESS
from truepass.agents.headless import activation
from truepass.agents.headless.activation import slug
from truepass.agents.headless.confinement import CONFINED
from truepass.agents.headless.driver import BaseDriver, driver_of, event_of
from truepass.agents.headless.failures import fault_of
from truepass.agents.headless.fixtures import SetupFailed, lay_out
from truepass.agents.headless.grants import opened_folders
from truepass.agents.headless.installing import hide_from_git, skill_files
from truepass.agents.headless.outputs import OutputCollector
from truepass.agents.headless.records import COMMAND, AgentRun, AgentTask, FaultKind, Fixture, RunFault
from truepass.agents.trace import Prompt, Reply, Step, ToolUse
from truepass.core.masking import masked_start
from truepass.core.messages import say
from truepass.repo.git import without_repository
from truepass.system.full_disk import check_room
from truepass.system.process.relay import run_watched
from truepass.system.process.supervised import Finished
from truepass.system.scratch import remove

_WRONG_REQUEST = (
    r"(?i)\A(?!shell command).*?(?:unknown skill|not found|disable-model-invocation|InputValidationError|params\b)"
)
"""An error for a skill that is not on offer, or for a malformed call. That is the model's doing, and is scored."""


def perform(task: AgentTask, scratch: Path) -> AgentRun:
    """Do the task in a new folder inside `scratch`, and remove that. Raises OSError, as on a full disk."""
    place = Path(tempfile.mkdtemp(prefix="", dir=scratch))
    try:
        env = without_outer_session()
        driver = driver_of(task.agent.kind)(task, place, env)
        env["PWD"] = str(driver.work)
        try:
            lay_out(
                place, task.inputs, task.fixture, env=env, opened=opened_folders(task.allowed), timeout=task.timeout
            )
            driver.install()
        except SetupFailed as problem:
            return AgentRun(fault=RunFault(FaultKind.SETUP, str(say("run_faults.agent.setup_failed", problem=problem))))
        hide_from_git(driver.work, driver.installed)
        collector = OutputCollector(driver)
        driver.prepare()
        if task.fixture != Fixture():
            driver.confine_own_git()
        try:
            outcome, started = _converse(driver)
        finally:
            driver.close()
        # The agent may have failed to write, and said nothing of it. That is no result.
        check_room(place)
        return collector.with_files(_with_trace(outcome, driver, started))
    finally:
        remove(place)


def without_outer_session() -> dict[str, str]:
    """Return the environment without what an agent has set, inside which truepass itself may run."""
    outer = {
        "OLDPWD",
        CONFINED,
        "CLAUDE_PLUGIN_ROOT",
        *(name for kind in HEADLESS for name in driver_of(kind).SESSION_VARIABLES),
    }
    return {name: value for name, value in without_repository(os.environ).items() if name not in outer}


def _converse(driver: BaseDriver) -> tuple[AgentRun, list[ToolUse]]:
    """Run each turn. Returns the outcome so far, and the calls that a probe saw start."""
    task, outcome, started = driver.task, AgentRun(), list[ToolUse]()

    def enough(line: bytes) -> bool:
        started.extend(driver.calls(event_of(line)))
        return bool(_fired(driver, started, task.awaited)) or len(started) > (task.most_calls or 0)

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
        return RunFault(FaultKind.TIMEOUT, str(say("run_faults.agent.no_answer", seconds=f"{driver.task.timeout:g}")))
    if finished.cut:
        return RunFault(FaultKind.CRASH, str(say("run_faults.agent.too_much_output")))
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
    return fault._replace(detail=fault.detail or str(say("run_faults.agent.killed")))


def _with_trace(outcome: AgentRun, driver: BaseDriver, started: list[ToolUse]) -> AgentRun:
    task, steps = driver.task, driver.steps
    if not steps:
        turns = zip(task.prompts, outcome.answers, strict=False)
        steps = [step for prompt, answer in turns for step in (Prompt(prompt), Reply(answer))]
    # In an evaluation, only the skill under test counts. A probe also tells which sibling took the request.
    skills = task.skills if task.most_calls is None else skill_files(task)
    # A probe is ended as a call starts, before the agent has recorded it.
    recorded = _fired(driver, steps, skills)
    steps = [*steps, *(call for call in started if set(_fired(driver, [call], skills)) - set(recorded))]
    fired = _fired(driver, [*started, *steps], skills)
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
        fault=outcome.fault or _failed_load(driver, fired) or _contamination(driver),
    )


def _fired(driver: BaseDriver, steps: Iterable[Step], skills: Collection[str]) -> list[str]:
    """Return those of the skills that the steps loaded. In a plugin, one may go by the name of its folder."""
    folders = {slug(os.path.basename(at)): name for each in driver.task.plugins for name, at in each.folders.items()}
    names = {folder: name for folder, name in folders.items() if folder and name in skills} | {n: n for n in skills}
    found = activation.fired(steps, names, literally=driver.task.agent.kind == COMMAND)
    return list(dict.fromkeys(names[each] for each in found))


def _failed_load(driver: BaseDriver, fired: Collection[str]) -> RunFault | None:
    """Return a fault if the agent asked for one of the task's skills and got an error in its place."""
    if driver.load_error:
        return RunFault(FaultKind.NOT_LOADED, _not_loaded(driver.task.told, driver.load_error))
    for step in driver.steps:
        if not isinstance(step, ToolUse) or not step.failed or re.search(_WRONG_REQUEST, step.output[:300]):
            continue
        name = driver.skill_named(activation.asked_for(step))
        if name in driver.task.skills and name not in fired:
            return RunFault(FaultKind.NOT_LOADED, _not_loaded(name, step.output))
    return None


def _not_loaded(skill: str, error: str) -> str:
    words = " ".join(masked_start(error, 400).split())
    return str(say("run_faults.agent.not_loaded", skill=skill or say("run_faults.agent.the_skill"), error=words))


def _contamination(driver: BaseDriver) -> RunFault | None:
    """Return a fault if the agent saw what it should not have. A wrong offer of skills would recur in every run."""
    offers = _wrong_offers(driver)
    problems = dict.fromkeys([*offers, *_forbidden_reads(driver.task, driver.steps)])
    return RunFault(FaultKind.CONTAMINATED, "; ".join(problems), lasting=bool(offers)) if problems else None


def _wrong_offers(driver: BaseDriver) -> list[str]:
    if driver.seen is None:
        return []
    task, offered = driver.task, [driver.skill_named(name) for name in driver.seen]
    problems = [str(say("run_faults.agent.not_offered", name=name)) for name in task.skills if name not in offered]
    installed = skill_files(task)
    if others := [name for name in offered if name not in installed]:
        # Any other skill is one that comes with the agent, and does no harm.
        unwanted = {*task.withheld, *_users_skills(driver)}
        problems += [str(say("run_faults.agent.offered", name=name)) for name in others if name in unwanted]
    return problems


def _users_skills(driver: BaseDriver) -> set[str]:
    folders = [*driver.user_folders(), *(folder / driver.SKILLS for folder in driver.work.parents)]
    return {slug(path.name) for folder in folders for path in folder.glob("*")}


def _forbidden_reads(task: AgentTask, steps: list[Step]) -> Iterator[str]:
    for name in task.withheld:
        # Beside its siblings, reading `skills/*/SKILL.md` succeeds without it.
        naming = [step for step in steps if not task.plugins or name in activation.text_of_call(step).lower()]
        if any(activation.loads(step, name) and activation.succeeded(step) for step in naming):
            yield str(say("run_faults.agent.loaded_withheld", name=name))
    for path in task.off_limits:
        is_asked_for = path in " ".join(task.prompts)
        if not is_asked_for and any(_names(step, path) and activation.succeeded(step) for step in steps):
            yield str(say("run_faults.agent.read_off_limits", path=path))


def _names(step: Step, path: str) -> bool:
    """Whether the call names this path, and not one that only starts the same."""
    text = activation.text_of_call(step)
    return path in text and bool(re.search(rf"{re.escape(path)}(?![A-Za-z_.-])", text))
