"""Storing what a person approved: specs, answers and changed tests, as files to commit in `.truepass/approvals/`."""

import json
import os
import re
import time
from collections.abc import Iterable, Mapping
from enum import StrEnum
from pathlib import Path
from types import MappingProxyType
from typing import Any, NamedTuple

from truepass.core.errors import InputError, newer_format
from truepass.core.masking import mask, masked
from truepass.core.messages import say
from truepass.core.spelling import as_written, on_disk
from truepass.core.textfile import read_text
from truepass.specs import APPROVALS
from truepass.specs.pins import Pin, digest_of
from truepass.specs.places import files_in
from truepass.system.saving import replace_file, writing

FOLDER = APPROVALS
VERSION = 1
SUSPECT = "suspect"
"""The `how` of suspect product code, which a person accepts like a changed test."""

_TESTS = "tests"


class ApprovalState(StrEnum):
    UNAPPROVED = "unapproved"
    APPROVED = "approved"
    CHANGED = "changed"
    """The spec or a mockup is no longer what was approved."""


class HumanAnswer(NamedTuple):
    """A person's answer to a `human` scene."""

    question: str
    accepted: bool
    note: str
    tree: str
    """The git tree of the files that the person looked at."""
    at: str


class Approval(NamedTuple):
    spec: str
    """The spec's path from the root."""
    pin: Pin
    base: str | None
    """The commit to compare with; None where the repository had none."""
    at: str
    answers: Mapping[str, HumanAnswer] = MappingProxyType({})
    """By the name of the scene."""
    scripts: Mapping[str, str] = MappingProxyType({})
    """The text of each script that judges the product in a scene, by its path from the root."""


class AcceptedTest(NamedTuple):
    """A changed test. `key` binds the acceptance to this one change of it."""

    key: str
    id: str
    file: str | None
    how: str
    old: str
    new: str


def state_of(approval: Approval | None, current: Pin) -> ApprovalState:
    if approval is None:
        return ApprovalState.UNAPPROVED
    return ApprovalState.APPROVED if approval.pin == current else ApprovalState.CHANGED


def now() -> str:
    """Return the present time as approvals store it."""
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())


def path_for(root: Path, spec: str) -> Path:
    """Return the file of a spec's approval. Each spec has its own, so that the approvals of two branches merge."""

    def named(name: str) -> Path:
        stem = re.sub(r"[^\w.-]+", "-", Path(name).stem)[:60].strip(".-")
        return root / FOLDER / on_disk(root / FOLDER, f"{stem or 'spec'}-{digest_of(name)[:8]}.json")

    # An existing approval may be stored under the name as the approver's system spelled it.
    return named(spec) if os.path.lexists(named(spec)) else named(as_written(spec))


def load(root: Path, spec: str) -> Approval | None:
    """Return a spec's approval, if it has one. Raises InputError for a file that is damaged or of a newer format."""
    return read(path) if os.path.lexists(path := path_for(root, spec)) else None


def files(root: Path) -> list[Path]:
    """Return the files of all approved specs."""
    return files_in(root / FOLDER, (".json",), deep=False)


def read(path: Path) -> Approval:
    """Read one of `files`. Raises InputError if it is damaged or of a newer format."""
    document = _document(path)
    try:
        answers = {name: _answer(each) for name, each in document["answers"].items()}
        mockups = {_text(name): _text(digest) for name, digest in document["mockups"].items()}
        base = None if document["base"] is None else _text(document["base"])
        pinned = Pin("\n".join(document["text"]), mockups)
        scripts = {_text(name): "\n".join(lines) for name, lines in document.get("scripts", {}).items()}
        return Approval(_text(document["spec"]), pinned, base, _text(document["approved_at"]), answers, scripts)
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise _damaged(path) from error


def save(root: Path, approval: Approval) -> Path:
    """Write a spec's approval, and return its file. Raises InputError."""
    document: dict[str, object] = {
        "spec": as_written(approval.spec),
        "approved_at": approval.at,
        "base": approval.base,
        "mockups": dict(approval.pin.files),
        "answers": {name: answer._asdict() | {"note": mask(answer.note)} for name, answer in approval.answers.items()},
        "text": approval.pin.text.split("\n"),
    }
    if approval.scripts:
        document["scripts"] = {name: text.split("\n") for name, text in approval.scripts.items()}
    return _write(path_for(root, approval.spec), document)


def accepted_tests(root: Path) -> set[str]:
    """Return the keys of all the changes to tests that a person accepted. Raises InputError."""
    keys = set()
    for path in files_in(root / FOLDER / _TESTS, (".json",), deep=False):
        try:
            keys |= {test["key"] for test in _document(path)["tests"]}
        except (KeyError, TypeError) as error:
            raise _damaged(path) from error
    return keys


def save_tests(root: Path, tests: Iterable[AcceptedTest]) -> Path:
    """Record that a person accepted these changes to tests, and return the new file. Raises InputError."""
    listed = sorted(tests, key=lambda test: (test.id, test.key))
    path = root / FOLDER / _TESTS / f"{digest_of(*(test.key for test in listed))[:12]}.json"
    return _write(path, {"approved_at": now(), "tests": masked([test._asdict() for test in listed])})


def _answer(stored: Mapping[str, object]) -> HumanAnswer:
    accepted, note = stored["accepted"], stored["note"]
    if not isinstance(accepted, bool) or not isinstance(note, str):
        raise TypeError
    return HumanAnswer(_text(stored["question"]), accepted, note, _text(stored["tree"]), _text(stored["at"]))


def _text(value: object) -> str:
    if not isinstance(value, str) or "\0" in value:
        raise TypeError
    return value


def _document(path: Path) -> dict[str, Any]:
    try:
        document = json.loads(read_text(path))
    except (ValueError, RecursionError) as error:
        raise _damaged(path) from error
    if not isinstance(document, dict) or not isinstance(version := document.get("version"), int):
        raise _damaged(path)
    if version > VERSION:
        raise InputError(newer_format(path, version, VERSION))
    return document


def _damaged(path: Path) -> InputError:
    return InputError(say("spec_errors.damaged_approval", path=path))


def _write(path: Path, document: Mapping[str, object]) -> Path:
    text = json.dumps({"version": VERSION, **document}, ensure_ascii=False, indent=2)
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        replace_file(path, f"{text}\n".encode(errors="backslashreplace"))
    return path
