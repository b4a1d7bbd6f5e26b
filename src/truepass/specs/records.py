"""A spec as typed records. Each keeps the line that it was written on."""

from collections.abc import Mapping
from datetime import datetime
from types import MappingProxyType
from typing import NamedTuple

from truepass.core.matchers.page import Page, PageExpect
from truepass.core.matchers.records import Matcher, Shape


class RunAction(NamedTuple):
    command: str


class Http(NamedTuple):
    service: str
    method: str = "GET"
    path: str = "/"
    headers: Mapping[str, str] = MappingProxyType({})
    body: bytes | None = None
    """From `json`, `form` or `body`; `headers` has the content type."""


class Restart(NamedTuple):
    service: str


Action = RunAction | Http | Page | Restart


class Json(NamedTuple):
    shape: Shape
    line: int


class Expect(NamedTuple):
    line: int
    exit: Matcher | None = None
    stdout: Matcher | None = None
    stderr: Matcher | None = None
    status: Matcher | None = None
    body: Matcher | None = None
    headers: Mapping[str, Matcher] = MappingProxyType({})
    json: Json | None = None
    files: Mapping[str, Matcher] = MappingProxyType({})
    tests: tuple[str, ...] = ()
    page: PageExpect = PageExpect()


class Later(NamedTuple):
    when: str
    """The condition, in words."""
    after: datetime | None
    """The time from which the check runs. Without one, the check waits for someone to remove `later`."""


class Step(NamedTuple):
    line: int
    """The line of its action."""
    action: Action | None
    """None for a step that only looks at files."""
    expect: Expect | None = None
    timeout: float | None = None
    within: float | None = None
    later: Later | None = None


class Scene(NamedTuple):
    """A scene with one action has one step. Its `timeout`, `within` and `later` are handed down to its steps."""

    line: int
    name: str
    if_broken: str = ""
    steps: tuple[Step, ...] = ()
    human: str = ""
    guard: bool = False
    covers: tuple[str, ...] = ()
    lines: Mapping[str, int] = MappingProxyType({})
    """The line of each key that the scene has."""


class Service(NamedTuple):
    line: int
    name: str
    start: str
    ready: str | RunAction | None = None
    """A path that answers, or a command that exits 0, once it is up."""
    build: str = ""
    stop: str = ""
    needs: tuple[str, ...] = ()
    timeout: float | None = None
    """Seconds to wait until it is ready."""


class Requirement(NamedTuple):
    line: int
    id: str
    text: str


class Spec(NamedTuple):
    title: str
    scenes: tuple[Scene, ...]
    services: Mapping[str, Service] = MappingProxyType({})
    requirements: tuple[Requirement, ...] = ()
    setup: tuple[str, ...] = ()
    teardown: tuple[str, ...] = ()
    env: Mapping[str, str] = MappingProxyType({})

    @property
    def steps(self) -> list[Step]:
        return [step for scene in self.scenes for step in scene.steps]

    @property
    def mockups(self) -> list[str]:
        named = (step.expect.page.mockup for step in self.steps if step.expect)
        return list(dict.fromkeys(filter(None, named)))
