"""The text of the proposed settings, and adding it to a `truepass.toml` whose own bytes stay as they are."""

import json
import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from truepass.core.errors import InputError
from truepass.core.matchers.acts import words_of
from truepass.core.matchers.page import Act, Click, Fill
from truepass.core.messages import say
from truepass.core.textfile import decode, decode_exactly, read_bytes
from truepass.init.records import NewSettings
from truepass.repo.app_settings import App, AppProcess
from truepass.system.saving import replace_file, writing

_WIDTH = 100
_SAMPLE_STEPS = (Fill("Email", "dev@example.com"), Fill("Password", "$DEV_PASSWORD"), Click("Sign in"))


class NewLines(NamedTuple):
    keys: str
    """Top-level keys. In TOML they must stand before the first table."""
    tables: str

    def __str__(self) -> str:
        return "\n".join(filter(None, self))


def keys_in(path: Path) -> set[str]:
    """Return the settings that a valid file has, whatever their values."""
    text = decode(read_bytes(path), name=str(path)) if path.exists() else ""
    return {key.lower() for key in tomllib.loads(text)}


def lines_for(proposal: NewSettings, lang: str) -> NewLines:
    def comment(name: str) -> str:
        return f"# {say(f'init.comment.{name}').text(lang)}"

    keys = [comment("lang"), f"lang = {_text(proposal.lang)}"] if proposal.lang else []
    if proposal.check:
        keys += [comment("check"), f"check = {_text(proposal.check)}"]
    if around := list(_around(proposal)):
        keys += [comment("setup"), *around]
    tables = []
    if app := proposal.app:
        *services, main = app.processes
        tables = [comment("app"), "[app]", *_process(main, comment("port"))]
        if around := list(_around(app)):
            tables += [comment("app_setup"), *around]
        if login := proposal.login:
            steps = ", ".join(map(_step, login.do or _SAMPLE_STEPS))
            tables += [comment("login" if login.do else "unread_login")]
            tables += [f"# login = {{path = {_text(login.path)}, do = [{steps}]}}"]
        for service in services:
            tables += ["", f"[app.services.{service.name}]", *_process(service, "")]
    return NewLines(*("".join(f"{line}\n" for line in lines) for lines in (keys, tables)))


def _step(act: Act) -> str:
    match act:
        case Fill(label, text):
            return f"{{fill = {_text(label)}, with = {_text(text)}}}"
        case Click(label):
            return f"{{click = {_text(label)}}}"
    return _text(words_of(act))


def _process(process: AppProcess, about_port: str) -> Iterator[str]:
    if process.build:
        yield f"build = {_text(process.build)}"
    yield f"start = {_text(process.start)}"
    if process.port:
        yield f"port = {process.port}  {about_port}".rstrip()


def _around(settings: NewSettings | App) -> Iterator[str]:
    yield from _commands("setup", settings.setup)
    yield from _commands("teardown", settings.teardown)
    yield from _commands("env_file", settings.env_file)
    yield from _variables(settings.env)


def _commands(key: str, commands: Sequence[str]) -> list[str]:
    texts = list(map(_text, commands))
    line = f"{key} = [{', '.join(texts)}]"
    if len(line) > _WIDTH and len(texts) > 1:
        return [f"{key} = [", *(f"    {text}," for text in texts), "]"]
    return [line] if texts else []


def _variables(env: Mapping[str, str]) -> Iterator[str]:
    """With dotted keys the table needs no header, which would take in the keys that the user adds below it."""
    for name, value in env.items():
        yield f"env.{name if re.fullmatch(r'[A-Za-z0-9_-]+', name) else _text(name)} = {_text(value)}"


def _text(value: str) -> str:
    is_plainer_as_literal = re.search(r'["\\]', value) and "'" not in value and value.isprintable()
    return f"'{value}'" if is_plainer_as_literal else json.dumps(value, ensure_ascii=False)


def add_to(path: Path, new: NewLines) -> None:
    """Add the lines in the file's own encoding and line ends, or make the file. Raises InputError."""
    old, encoding = decode_exactly(read_bytes(path), name=str(path)) if path.exists() else ("", "utf-8")
    mark, old = ("\ufeff", old[1:]) if old.startswith("\ufeff") else ("", old)
    line_end = next(iter(re.findall(r"\r\n|\r|\n", old)), "\n")
    place = _start_of_tables(old)
    text = ""
    for piece, is_new in ((old[:place], False), (new.keys, True), (old[place:], False), (new.tables, True)):
        if piece and text.strip() and not text.endswith(2 * line_end) and (is_new or new.keys):
            text += line_end if text.endswith(line_end) else 2 * line_end
        text += piece.replace("\n", line_end) if is_new else piece
    try:
        data = (mark + text).encode(encoding)
    except UnicodeEncodeError as error:
        raise InputError(say("gate_errors.install.init_encoding", path=path, encoding=encoding)) from error
    if not _is_toml(text):
        raise InputError(say("gate_errors.install.init_changed", path=path))
    with writing(path):
        replace_file(path.resolve(), data)


def _start_of_tables(text: str) -> int:
    """Return where the first table begins, with the comments right above it."""
    for found in re.finditer(r"(?<![^\r\n])(?:[ \t]*#[^\r\n]*(?:\r\n|\r|\n))*+[ \t]*\[", text):
        # Inside a text or a list of several lines, a bracket starts no table.
        if _is_toml(text[: found.start()]):
            # Comments that start the file are about all of it.
            return found.start() or len(found[0].rstrip("[").rstrip(" \t"))
    return len(text)


def _is_toml(text: str) -> bool:
    try:
        tomllib.loads(re.sub(r"\r\n?", "\n", text))
    except ValueError:
        return False
    return True
