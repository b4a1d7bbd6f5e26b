"""Putting a query to an agent until its majority is settled. Each run is stored, and a stored one is never repeated."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec

from truepass.agents.headless.records import Agent, AgentRun, AgentTask, FaultKind
from truepass.skills.options import Progress, RunOptions, Watcher
from truepass.skills.runs.execute import Runner, each_done
from truepass.skills.runs.stored import encoded, read_record, trace_files
from truepass.skills.runs.traces import calls_in, tool_of
from truepass.skills.runs.workspaces import RunSetup, drafted, fingerprint, new_folder
from truepass.skills.triggers.queries import Query
from truepass.system.filesets import File, Files, digest

MOST_STEPS = 8


class ProbeSetup(RunSetup, frozen=True, kw_only=True):
    max_steps: int = MOST_STEPS


class QueryRun(msgspec.Struct, frozen=True, kw_only=True):
    """`run.json`."""

    query: str
    fired: tuple[str, ...] = ()
    traced: bool = False
    tools: tuple[str, ...] = ()
    """In order."""
    bounded: bool = False
    """It was ended at the limit of tool calls."""
    denials: tuple[str, ...] = ()
    model: str | None = None
    error: FaultKind | None = None
    error_detail: str = ""
    path: str = ""
    """Of its transcript; not stored."""


class SkillSet(NamedTuple):
    """The skills that are installed together."""

    skills: Mapping[str, Files]
    awaited: tuple[str, ...]
    allowed: tuple[str, ...]
    key: str


class Poll(NamedTuple):
    query: Query
    choices: tuple[str, ...]
    """For each run with a result, the awaited skill that fired first; empty for none."""
    probes: tuple[QueryRun, ...]
    errors: tuple[QueryRun, ...]
    runs: int
    """The most that it could have had."""

    @property
    def majority(self) -> str | None:
        """None while the runs that remain, or those that failed, could change it. A skill wins an even split."""
        for skill, count in Counter(self.choices).items():
            if count * 2 + bool(skill) > self.runs:
                return skill
        return None

    @property
    def is_right(self) -> bool | None:
        return None if self.majority is None else bool(self.majority) == self.query.should_trigger


def field_of(skills: Mapping[str, Files], awaited: Sequence[str], allowed: Sequence[str]) -> SkillSet:
    key = fingerprint(sorted((name, digest(files)) for name, files in skills.items()), tuple(awaited))
    return SkillSet(skills, tuple(awaited), tuple(allowed), key)


class Prober:
    def __init__(
        self, folder: Path, setup: ProbeSetup, agent: Agent, runner: Runner, how: RunOptions, watch: Watcher, total: int
    ) -> None:
        """`total` is the most queries that will be put."""
        self.folder, self.setup, self.agent, self.budget = folder, setup, agent, runner.budget
        self.errors: list[QueryRun] = []
        self.model = agent.model
        self._runner, self.how, self._watch, self._total, self._done = runner, how, watch, total, 0

    def polls(self, jobs: Sequence[tuple[SkillSet, Query]]) -> list[Poll]:
        """In the order of the jobs. One that the budget did not reach has no runs."""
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

    def _poll(self, field: SkillSet, query: Query) -> Poll:
        """One run after another, so that the number of jobs changes nothing. Raises Halted."""
        poll, key = (
            Poll(query, (), (), (), self.setup.runs),
            fingerprint(field.key, query.text, query.copy, digest(query.inputs)),
        )
        for number in range(1, self.setup.runs + 1):
            probe = self._probe(field, query, self.folder / "runs" / f"{key}-{number}")
            if probe.error:
                poll = poll._replace(errors=(*poll.errors, probe))
            else:
                choice = next((skill for skill in probe.fired if skill in field.awaited), "")
                poll = poll._replace(choices=(*poll.choices, choice), probes=(*poll.probes, probe))
            is_lost = len(poll.errors) * 2 > poll.runs or (probe.error and self.budget.halt)
            if poll.majority is not None or is_lost:
                break
        return poll

    def _probe(self, field: SkillSet, query: Query, path: Path) -> QueryRun:
        if not path.is_dir():
            task = AgentTask(
                self.agent,
                (query.text,),
                query.inputs,
                field.skills,
                self.how.timeout,
                allowed=self.setup.allow_tools,
                requested=field.allowed,
                most_calls=self.setup.max_steps,
                awaited=field.awaited,
            )
            failures: list[Path] = []
            outcome = self._runner.run(
                task, lambda each: failures.append(new_folder(path.parent, f"{path.name}-error", _files(query, each)))
            )
            path = failures[-1] if outcome.fault else drafted(path.parent, _files(query, outcome)).rename(path)
        return msgspec.structs.replace(
            read_record(path / "run.json", QueryRun), path=os.path.relpath(path / "transcript.md")
        )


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
