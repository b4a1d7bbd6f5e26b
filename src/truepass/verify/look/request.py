"""What to look at, and what the person expects to find there."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field

from truepass.core.errors import InputError
from truepass.core.matchers.acts import parse_act
from truepass.core.matchers.page import Act
from truepass.core.messages import say
from truepass.evidence.saved_commands import LOOK
from truepass.pages.geometry import Viewport, parse_viewport
from truepass.verify.look.finding_words import stands_in

DEFAULT_VIEWPORTS = (Viewport(1280, 800), Viewport(390, 844))
_MOST_VIEWS = 32
_LISTS = {"--viewport": "viewports", "--do": "do", "--expect": "expect", "--gone": "gone", "--ignore": "ignore"}


@dataclass(frozen=True, kw_only=True)
class Look:
    """The arguments of `truepass look`. Raises InputError for ones that do not go together."""

    paths: Sequence[str] = ()
    """Paths of the app, which start with `/`, and files from the folder in which the look is made."""
    command: str = ""
    """A shell line whose output is looked at."""
    capture: str = ""
    """A shell line that writes a PNG to `$SHOT`."""
    viewports: Sequence[str] = ()
    do: Sequence[str] = ()
    expect: Sequence[str] = ()
    gone: Sequence[str] = ()
    ignore: Sequence[str] = ()
    signs_in: bool = True
    lang: str = field(default="", compare=False)
    """That of the picture's labels, if it is not the project's."""

    def __post_init__(self) -> None:
        if sum(map(bool, (self.paths, self.command, self.capture))) > 1:
            raise InputError(say("verify_errors.look_one_kind"))
        if self.shell_line and (self.viewports or self.do or self.ignore):
            raise InputError(say("verify_errors.look_page_flags"))
        if not all(text.strip() and "\0" not in text for text in (*self.paths, *self.expect, *self.gone)):
            raise InputError(say("verify_errors.look_empty"))
        if both := [text for text in self.gone if stands_in(text, *self.expect)]:
            raise InputError(say("verify_errors.look_contradiction", text=both[0]))
        if len(self.sizes) * max(len(self.paths), 1) > _MOST_VIEWS:
            raise InputError(say("verify_errors.look_too_many_views", most=_MOST_VIEWS))
        # Read once now, so that a mistake is told before anything is started.
        _ = self.acts

    @property
    def shell_line(self) -> str:
        return self.command or self.capture

    @property
    def sizes(self) -> list[Viewport]:
        return list(dict.fromkeys(map(parse_viewport, self.viewports))) or list(DEFAULT_VIEWPORTS)

    @property
    def acts(self) -> list[Act]:
        try:
            return [parse_act(words) for words in self.do]
        except ValueError as error:
            raise InputError(say("errors.at", place="--do", problem=error)) from error

    @property
    def line(self) -> str:
        """The command line that makes this look again. `look_of` reads it back."""
        words = [*LOOK.split(), *self.paths]
        words += [word for flag, name in _LISTS.items() for value in getattr(self, name) for word in (flag, value)]
        words += [] if self.signs_in else ["--no-login"]
        words += ["--capture", self.capture] if self.capture else []
        return shlex.join([*words, *(["--", self.command] if self.command else [])])


def look_of(line: str) -> Look:
    """Return the look that `Look.line` wrote. Raises InputError or ValueError for any other line."""
    words = iter(shlex.split(line.removeprefix(LOOK)))
    lists: dict[str, list[str]] = {name: [] for name in ("paths", *_LISTS.values())}
    command, capture, signs_in = "", "", True
    for word in words:
        if word in _LISTS:
            lists[_LISTS[word]].append(next(words, ""))
        elif word == "--capture":
            capture = next(words, "")
        elif word == "--no-login":
            signs_in = False
        elif word == "--":
            rest = list(words)
            command = rest[0] if len(rest) == 1 else shlex.join(rest)
        elif word.startswith("-"):
            raise InputError(say("verify_errors.look_no_option", word=word))
        else:
            lists["paths"].append(word)
    return Look(command=command, capture=capture, signs_in=signs_in, lang="", **lists)
