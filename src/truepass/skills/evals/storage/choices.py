"""A person's blind choices between the two runs of a pair. `judge calibrate` reads them."""

import os
from pathlib import Path
from typing import Any, Literal

import msgspec

from truepass.core.errors import InputError
from truepass.core.messages import say
from truepass.skills.evals.storage import stamps
from truepass.skills.runs.stored import encoded, stored_data
from truepass.system.datafiles import DataFields, as_list
from truepass.system.saving import replace_file

CHOICES = "choices.json"
VERSION = 1


class Choice(msgspec.Struct, frozen=True, tag="choice", tag_field="what"):
    """Which of two runs a person found better, together with the side on which each was shown."""

    a: str
    """The folder of the run that was shown as A, from the iteration's."""
    b: str
    choice: Literal["A", "B", "tie"] | None
    """None if it was taken back."""
    revealed: bool = False
    """The person has since been told which arm is which."""
    at: stamps.Stamp = 0


def read_choices(path: Path) -> list[Choice]:
    """Return the choices in a file, or none if it does not exist. Raises InputError."""
    return choices_in(stored_data(path), path) if os.path.exists(path) else []


def choices_in(document: object, path: Path) -> list[Choice]:
    """Return the choices in the document that was read from this file. Raises InputError."""
    top = DataFields(document, str(path))
    top.version(VERSION)
    if not top.has("choices"):
        raise InputError(say("review.error.no_choices", file=str(path)))
    return [_choice(row, path, number) for number, row in enumerate(as_list(top.take("choices")), 1)]


def save_choice(iteration: Path, choice: Choice) -> None:
    """Store a choice, unless its pair has a later one or has been revealed. Raises InputError and OSError."""
    by_pair = {frozenset((each.a, each.b)): each for each in read_choices(iteration / CHOICES)}
    pair = frozenset((choice.a, choice.b))
    if (stored := by_pair.get(pair)) and (stored.revealed or stored.at >= choice.at):
        return
    by_pair[pair] = choice
    replace_file(iteration / CHOICES, encoded({"version": VERSION, "choices": list(map(_row, by_pair.values()))}))


def _row(choice: Choice) -> dict[str, Any]:
    sides = {"a": choice.a, "b": choice.b}
    return sides | {"choice": choice.choice, "revealed": choice.revealed, "timestamp": stamps.as_date(choice.at)}


def _choice(row: object, path: Path, number: int) -> Choice:
    fields = DataFields(row, say("errors.place.item", place=path, number=number))
    written = {
        "a": fields.text("a") or None,
        "b": fields.text("b") or None,
        "choice": fields.text("choice") or None,
        "revealed": bool(fields.flag("revealed")),
        "at": stamps.from_date(fields.take("timestamp"), stamps.changed_at(path)),
    }
    try:
        return msgspec.convert(written, Choice)
    except msgspec.ValidationError as error:
        raise fields.error(str(say("review.error.bad_choice"))) from error
