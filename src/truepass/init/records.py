"""What `init` answers."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum, auto

from truepass.core.messages import Message
from truepass.repo.app_settings import App, Login


class InitSubject(StrEnum):
    INSTALL = auto()
    DATABASE = auto()
    CHECK = auto()
    APP = auto()


class InitState(StrEnum):
    WORKS = auto()
    FAILED = auto()
    NOT_FOUND = auto()
    ALREADY_SET = auto()


@dataclass(frozen=True, kw_only=True)
class InitStep:
    """One thing that was looked for, and how its trial went."""

    subject: InitSubject
    state: InitState
    detail: Message
    commands: tuple[str, ...] = ()
    output: str = ""
    """The end of the log, where something failed."""
    advice: tuple[Message, ...] = ()


@dataclass(frozen=True, kw_only=True)
class NewSettings:
    """The settings that worked, and that the file lacks."""

    check: str = ""
    setup: tuple[str, ...] = ()
    teardown: tuple[str, ...] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    env_file: tuple[str, ...] = ()
    app: App | None = None
    login: Login | None = None
    """Where the app seems to ask for a login, with the steps through its form if that could be read."""
    lang: str = ""


@dataclass(frozen=True, kw_only=True)
class InitResult:
    path: str
    """That of `truepass.toml`."""
    steps: tuple[InitStep, ...]
    added: str
    """The lines for the file. Empty where there is nothing to add."""
    written: bool = False

    @property
    def has_settings(self) -> bool:
        """Whether a check or an app worked, or was set before."""
        steps = (step for step in self.steps if step.subject in (InitSubject.CHECK, InitSubject.APP))
        return any(step.state in (InitState.WORKS, InitState.ALREADY_SET) for step in steps)
