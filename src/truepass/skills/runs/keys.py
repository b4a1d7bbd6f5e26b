"""The key of a task: a digest of all that decides what an agent does with it."""

import hashlib
from collections.abc import Mapping
from pathlib import Path

from truepass import __version__
from truepass.agents.headless.identity import identity_of, lasting_variables
from truepass.agents.headless.records import Agent, AgentTask
from truepass.skills.plugins.memory import remembered
from truepass.skills.runs.restrictions import restrictions_for


class TaskKeys:
    """Gives the keys of one agent's tasks. A field that is added to `AgentTask` counts by itself."""

    def __init__(self, agent: Agent, skill: Path, cluster: str | None) -> None:
        """`skill` is the folder around which the user's restrictions are read."""
        self._variables = lasting_variables()
        self._texts: dict[bytes, tuple[str, frozenset[str]]] = remembered((TaskKeys, *self._variables), dict)
        self._conditions = (__version__, identity_of(agent), restrictions_for(agent.kind, skill), cluster)

    def of(self, task: AgentTask) -> str:
        # The limit on time and the paths of the answers only decide whether a run is an error, and none is kept.
        decisive = task._replace(
            timeout=0,
            off_limits=(),
            allowed=tuple(sorted(set(task.allowed))),
            requested=tuple(sorted(set(task.requested))),
        )
        named: set[str] = set()
        plain = self._plain(decisive, named)
        # A skill that reads `$API_URL` does something else once that is set.
        variables = [(name, self._variables[name]) for name in sorted(named)]
        return hashlib.sha256(ascii((self._conditions, plain, variables)).encode()).hexdigest()[:32]

    def _plain(self, value: object, named: set[str]) -> object:
        """Return the value with a digest for each text and file, and add the variables that those name to `named`."""
        if isinstance(value, str | bytes):
            digest, variables = self._read(value.encode(errors="backslashreplace") if isinstance(value, str) else value)
            named |= variables
            return digest
        if isinstance(value, Mapping):
            return [(name, self._plain(value[name], named)) for name in sorted(value)]
        if isinstance(value, list | tuple):
            return [self._plain(item, named) for item in value]
        return value

    def _read(self, data: bytes) -> tuple[str, frozenset[str]]:
        """Each text is read once, since all the cases have the same skill."""
        if data not in self._texts:
            variables = frozenset(name for name in self._variables if name.encode(errors="replace") in data)
            self._texts[data] = hashlib.sha256(data).hexdigest(), variables
        return self._texts[data]
