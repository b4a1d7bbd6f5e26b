"""What a person has decided, as files in `.truepass/approvals/` that are worth committing."""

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
from truepass.core.spelling import as_written, on_disk
from truepass.core.textfile import read_text
from truepass.specs import APPROVALS
from truepass.specs.pins import Pin, digest_of
from truepass.specs.places import files_in
from truepass.system.saving import replace_file, writing

FOLDER = APPROVALS
VERSION = 1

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
    """The files that the person looked at."""
    at: str


class Approval(NamedTuple):
    spec: str
    """Its path from the root."""
    pin: Pin
    base: str | None
    """A commit; None where the repository had none."""
    at: str
    answers: Mapping[str, HumanAnswer] = MappingProxyType({})
    """By the name of the scene."""


class AcceptedTest(NamedTuple):
    """A changed test. `key` binds the acceptance to this one change of it."""

    key: str
    id: str
    file: str | None
    how: str
    old: str
    new: str


def state_of(approval: Approval | None, current: Pin) -> ApprovalState:
    return (
        ApprovalState.UNAPPROVED
        if approval is None
        else ApprovalState.APPROVED
        if approval.pin == current
        else ApprovalState.CHANGED
    )


def now() -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())


def path_for(root: Path, spec: str) -> Path:
    """One file a spec, so that two branches' approvals merge."""

    def named(name: str) -> Path:
        stem = re.sub(r"[^\w.-]+", "-", Path(name).stem)[:60].strip(".-")
        return root / FOLDER / on_disk(root / FOLDER, f"{stem or 'spec'}-{digest_of(name)[:8]}.json")

    # Some are filed under the name as the approver's system spelled it.
    return named(spec) if os.path.lexists(named(spec)) else named(as_written(spec))


def load(root: Path, spec: str) -> Approval | None:
    """Raises InputError for a file that is damaged or of a newer format."""
    return read(path) if os.path.lexists(path := path_for(root, spec)) else None


def files(root: Path) -> list[Path]:
    return files_in(root / FOLDER, (".json",), deep=False)


def read(path: Path) -> Approval:
    document = _document(path)
    try:
        answers = {name: _answer(each) for name, each in document["answers"].items()}
        mockups = {_text(name): _text(digest) for name, digest in document["mockups"].items()}
        base = None if document["base"] is None else _text(document["base"])
        pinned = Pin("\n".join(document["text"]), mockups)
        return Approval(_text(document["spec"]), pinned, base, _text(document["approved_at"]), answers)
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise _damaged(path) from error


def save(root: Path, approval: Approval) -> Path:
    """Raises InputError."""
    document = {
        "spec": as_written(approval.spec),
        "approved_at": approval.at,
        "base": approval.base,
        "mockups": dict(approval.pin.files),
        "answers": {name: answer._asdict() | {"note": mask(answer.note)} for name, answer in approval.answers.items()},
        "text": approval.pin.text.split("\n"),
    }
    return _write(path_for(root, approval.spec), document)


def accepted_tests(root: Path) -> set[str]:
    """The keys of every accepted change. Raises InputError."""
    keys = set()
    for path in files_in(root / FOLDER / _TESTS, (".json",), deep=False):
        try:
            keys |= {test["key"] for test in _document(path)["tests"]}
        except (KeyError, TypeError) as error:
            raise _damaged(path) from error
    return keys


def save_tests(root: Path, tests: Iterable[AcceptedTest]) -> Path:
    """Raises InputError."""
    listed = sorted(tests, key=lambda test: (test.id, test.key))
    path = root / FOLDER / _TESTS / f"{digest_of(*(test.key for test in listed))[:12]}.json"
    return _write(path, {"approved_at": now(), "tests": masked([test._asdict() for test in listed])})


def _answer(stored: Mapping[str, object]) -> HumanAnswer:
    if not isinstance(accepted := stored["accepted"], bool) or not isinstance(note := stored["note"], str):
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
    return InputError(f"{path}: this approval is damaged. Restore it from git, or delete it and approve again.")


def _write(path: Path, document: Mapping[str, object]) -> Path:
    text = json.dumps({"version": VERSION, **document}, ensure_ascii=False, indent=2)
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        replace_file(path, f"{text}\n".encode(errors="backslashreplace"))
    return path
