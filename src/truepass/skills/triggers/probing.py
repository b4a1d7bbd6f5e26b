"""Putting a query to an agent until its majority is settled. Each run is stored, and a stored one is never repeated."""

import os
import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec

from truepass.agents.claude.skillcopy import without_paths
from truepass.agents.headless.records import Agent, AgentRun, AgentTask, FaultKind, Fixture, Plugin
from truepass.core.errors import InputError
from truepass.core.messages import Message, say
from truepass.skills.evals.storage.loading import files_in
from truepass.skills.runs.cache import KeptRun, RunCache, RunKey
from truepass.skills.runs.execute import Runner, each_done
from truepass.skills.runs.options import Progress, RunOptions, Watcher
from truepass.skills.runs.stored import encoded, read_record, trace_files
from truepass.skills.runs.traces import calls_in, tool_of
from truepass.skills.runs.workspaces import RunSetup, drafted, fingerprint, new_folder
from truepass.skills.triggers.queries import Query
from truepass.system.filesets import File, Files, digest

MOST_STEPS = 8


class ProbeSetup(RunSetup, frozen=True, kw_only=True):
    max_steps: int = MOST_STEPS


class QueryRun(msgspec.Struct, frozen=True, kw_only=True):
    """One run of one query, as `run.json` stores it."""

    query: str
    fired: tuple[str, ...] = ()
    traced: bool = False
    tools: tuple[str, ...] = ()
    """The tools that the agent called, in order."""
    bounded: bool = False
    """Whether the run was ended at the limit of tool calls."""
    denials: tuple[str, ...] = ()
    model: str | None = None
    error: FaultKind | None = None
    error_detail: str = ""
    path: str = ""
    """The path of the run's transcript. It is set on reading."""


class SkillSet(NamedTuple):
    """The skills that are installed together."""

    skills: Mapping[str, Files]
    awaited: tuple[str, ...]
    """The skills whose firing counts."""
    allowed: tuple[str, ...]
    """The tools that the skill under test asks for in `allowed-tools`."""
    key: str
    """A fingerprint of the skills and of those awaited, under which the runs are stored."""
    plugins: tuple[Plugin, ...] = ()

    def on_offer(self, skill: str) -> "SkillSet":
        """Return the set in which this skill is offered from the start, whatever its `paths`."""
        skills = {**self.skills, skill: without_paths(self.skills[skill])}
        return skill_set_of(skills, self.awaited, self.allowed, self.plugins)


class Poll(NamedTuple):
    """The runs of one query, each of which votes for the skill that fired or for none."""

    query: Query
    choices: tuple[str, ...]
    """For each run with a result, the awaited skill that fired first; empty for none."""
    probes: tuple[QueryRun, ...]
    errors: tuple[QueryRun, ...]
    runs: int
    """The most runs that the query could have had."""

    @property
    def majority(self) -> str | None:
        """The skill that fired in most runs, or "" for none. A skill wins an even split.

        It is None while the runs that remain, or those that failed, could change it.
        """
        for skill, count in Counter(self.choices).items():
            if count * 2 > self.runs or (skill and count * 2 == self.runs):
                return skill
        return None

    @property
    def is_right(self) -> bool | None:
        """Whether the majority agrees with the query's label; None without a majority."""
        return None if self.majority is None else bool(self.majority) == self.query.should_trigger

    def after(self, probe: QueryRun, skill_set: SkillSet) -> "Poll":
        """Return the poll with one more run."""
        if probe.error:
            return self._replace(errors=(*self.errors, probe))
        choice = next((skill for skill in probe.fired if skill in skill_set.awaited), "")
        return self._replace(choices=(*self.choices, choice), probes=(*self.probes, probe))


def skill_set_of(
    skills: Mapping[str, Files], awaited: Sequence[str], allowed: Sequence[str], plugins: Sequence[Plugin]
) -> SkillSet:
    own = sorted((name, digest(files)) for name, files in skills.items())
    key = fingerprint(own, tuple(awaited), *(digest(plugin.files) for plugin in plugins))
    return SkillSet(skills, tuple(awaited), tuple(allowed), key, tuple(plugins))


class Prober:
    """Puts queries to an agent, and keeps count of the progress and of the runs that failed."""

    def __init__(
        self,
        folder: Path,
        setup: ProbeSetup,
        agent: Agent,
        runner: Runner,
        cache: RunCache,
        how: RunOptions,
        watch: Watcher,
        total: int,
    ) -> None:
        """The runs are stored in `folder`. `total` is the most queries that will be put, for showing progress."""
        self.folder, self.setup, self.agent, self.budget = folder, setup, agent, runner.budget
        self.errors: list[QueryRun] = []
        self.model = agent.model
        self.reused: list[str] = []
        """For each run that was reused, the folder that it came from."""
        self._cache = cache
        self._runner, self.how, self._watch, self._total, self._done = runner, how, watch, total, 0

    def polls(self, jobs: Sequence[tuple[SkillSet, Query]]) -> list[Poll]:
        """Poll each query with its skills, and return the polls in order. One that the budget missed has no runs."""
        found: dict[int, Poll] = {}

        def done(place: int, poll: Poll) -> None:
            found[place], self._done = poll, self._done + 1
            self.errors += poll.errors
            self.model = next((probe.model for probe in poll.probes if probe.model), self.model)
            self._watch(Progress(self._done, max(self._total, self._done), len(self.errors), self.budget.spent))

        each_done(
            lambda place: self._poll(*jobs[place]),
            range(len(jobs)),
            self.budget,
            workers=self._runner.site.jobs,
            done=done,
        )
        return [found.get(place) or Poll(query, (), (), (), self.setup.runs) for place, (_, query) in enumerate(jobs)]

    def _poll(self, skill_set: SkillSet, query: Query) -> Poll:
        """Run a query until it has a majority, one run at a time so that `--jobs` changes nothing. Raises Halted."""
        poll = Poll(query, (), (), (), self.setup.runs)
        fixture = [] if query.fixture == Fixture() else [query.fixture]
        key = fingerprint(skill_set.key, query.text, query.copy, digest(query.inputs), *fixture)
        for number in range(1, self.setup.runs + 1):
            probe = self._probe(skill_set, query, number, self.folder / "runs" / f"{key}-{number}")
            poll = poll.after(probe, skill_set)
            is_hopeless = len(poll.errors) * 2 > poll.runs or (probe.error and self.budget.halt)
            if poll.majority is not None or is_hopeless:
                break
        return poll

    def _probe(self, skill_set: SkillSet, query: Query, number: int, path: Path) -> QueryRun:
        """Return the run stored at `path`, after reusing or making it if it is not there."""
        if not path.is_dir():
            task = _task(self.agent, self.setup, skill_set, query, self.how.timeout)
            key = _key(self._cache, task, query, number)
            kept = self._cache.find(key)
            if not (kept and self._reuse(kept, path)):
                path = self._run(task, query, key, path)
        return msgspec.structs.replace(
            read_record(path / "run.json", QueryRun), path=os.path.relpath(path / "transcript.md")
        )

    def _reuse(self, kept: KeptRun, path: Path) -> bool:
        """Copy an earlier run, and return whether it could be read."""
        try:
            read_record(kept.path / "run.json", QueryRun)
            files = files_in(kept.path)
        except InputError:
            return False
        drafted(path.parent, files).rename(path)
        self._cache.keep_copy(self.folder, path, kept)
        self.reused.append(kept.folder.name)
        return True

    def _run(self, task: AgentTask, query: Query, key: RunKey, path: Path) -> Path:
        """Run the agent, and return where the run is stored. That is `path`, unless it failed."""
        failures: list[Path] = []
        outcome = self._runner.run(
            task, lambda each: failures.append(new_folder(path.parent, f"{path.name}-error", _files(query, each)))
        )
        if outcome.fault:
            return failures[-1]
        drafted(path.parent, _files(query, outcome)).rename(path)
        self._cache.keep(self.folder, path, key, task, outcome, time.time())
        return path

    def notes_on_reuse(self) -> Iterator[Message]:
        if self.reused:
            yield say("rounds.probes_reused", count=len(self.reused), folders=", ".join(sorted(set(self.reused))))


def runs_spared(cache: RunCache, agent: Agent, setup: ProbeSetup, skill_set: SkillSet, query: Query) -> int:
    """Return how many of a query's runs need not be paid for: the earlier ones, or all if those settle it."""
    task, poll = _task(agent, setup, skill_set, query, timeout=0), Poll(query, (), (), (), setup.runs)
    for number in range(1, setup.runs + 1):
        if kept := cache.find(_key(cache, task, query, number)):
            with suppress(InputError):
                poll = poll.after(read_record(kept.path / "run.json", QueryRun), skill_set)
        if poll.majority is not None and len(poll.probes) == number:
            return setup.runs
    return len(poll.probes)


def _task(agent: Agent, setup: ProbeSetup, skill_set: SkillSet, query: Query, timeout: float) -> AgentTask:
    return AgentTask(
        agent,
        (query.text,),
        query.inputs,
        skill_set.skills,
        timeout,
        allowed=setup.allow_tools,
        requested=skill_set.allowed,
        most_calls=setup.max_steps,
        awaited=skill_set.awaited,
        plugins=skill_set.plugins,
        fixture=query.fixture,
    )


def _key(cache: RunCache, task: AgentTask, query: Query, number: int) -> RunKey:
    return RunKey(f"{cache.keys.of(task)}-{query.copy}", number)


def _files(query: Query, outcome: AgentRun) -> dict[str, File]:
    probe = QueryRun(
        query=query.text,
        fired=outcome.fired,
        traced=outcome.traced,
        tools=tuple(map(tool_of, calls_in(outcome.steps))),
        bounded=outcome.bounded,
        denials=outcome.denials,
        model=outcome.model,
        error=outcome.fault.kind if outcome.fault else None,
        error_detail=outcome.fault.detail if outcome.fault else "",
    )
    return {"run.json": File(encoded(probe)), **trace_files(outcome)}
