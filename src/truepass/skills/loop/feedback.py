"""`feedback.json`, in skill-creator's form. Empty feedback on a finished review means that the run is fine."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple
from unicodedata import normalize

import msgspec

from truepass.agents.reader import first_text
from truepass.core.errors import InputError
from truepass.core.messages import say
from truepass.skills.evals.storage import stamps
from truepass.skills.runs.stored import encoded, stored_data
from truepass.system.datafiles import as_list, as_truth, key_name, keyed
from truepass.system.saving import replace_file

FILE_NAME = "feedback.json"
LONGEST = 100_000


class Feedback(NamedTuple):
    """What a person wrote about an iteration's runs, and whether they are done."""

    texts: dict[str, str]
    """By the id of a run; or of a case, in the specification's form of the file."""
    is_complete: bool = False
    is_satisfied: bool = False

    def about(self, run: str) -> str:
        """Return the feedback on a run, which is named by its folder inside the iteration."""
        return self.texts.get(run_id(run), "")


class RunText(msgspec.Struct, frozen=True, tag="text", tag_field="what"):
    """The feedback on one run, as one tab, export or file has it."""

    run: str
    """The run's id."""
    text: str
    at: stamps.Stamp = 0
    others: tuple[str, ...] = ()
    """Texts that were written elsewhere without sight of this one. They stay until the person drops them."""
    seen: tuple[str, ...] = ()
    """The texts that the writer had in view, and so meant to replace."""


class ReviewStatus(msgspec.Struct, frozen=True, tag="status", tag_field="what"):
    complete: bool
    satisfied: bool
    at: stamps.Stamp = 0


def run_id(run: str) -> str:
    """Return skill-creator's id for the run in this folder, as in `eval-standup-with_skill-run-1`."""
    return normalize("NFC", run.replace("/", "-"))


def read_feedback(iteration: Path) -> Feedback:
    """Read the iteration's feedback, which is empty if there is no file. Raises InputError."""
    texts, status = read_feedback_file(iteration / FILE_NAME)
    return Feedback({each.run: each.text for each in texts}, status.complete, status.satisfied)


def read_feedback_file(path: Path) -> tuple[list[RunText], ReviewStatus]:
    """Read a file of feedback with the date of each entry. Raises InputError."""
    document = _document(path)
    texts = {_id_of(row): _text_in(row) for row in document["reviews"]}
    return list(texts.values()), _status_in(document)


def save_text(iteration: Path, new: RunText) -> None:
    """Merge in the feedback on one run, and keep all else that the file holds. Raises InputError and OSError."""
    document = _document(iteration / FILE_NAME)
    if not (row := next((row for row in reversed(document["reviews"]) if _id_of(row) == run_id(new.run)), None)):
        row = {"run_id": run_id(new.run)}
        document["reviews"].append(row)
    merged = _merged(_text_in(row), new)
    row.update(feedback=merged.text, timestamp=stamps.as_date(merged.at), other_versions=merged.others)
    row.pop("replaces", None)
    if not merged.others:
        del row["other_versions"]
    replace_file(iteration / FILE_NAME, encoded({"status": "in_progress"} | document))


def save_status(iteration: Path, runs: Iterable[str], new: ReviewStatus) -> None:
    """Store a status, unless there is a later one. Finishing gives each run an entry. Raises InputError and OSError."""
    document = _document(iteration / FILE_NAME)
    if _status_in(document).at >= new.at:
        return
    missing = sorted(set(map(run_id, runs)) - set(map(_id_of, document["reviews"]))) if new.complete else []
    document["reviews"] += [{"run_id": name, "feedback": ""} for name in missing]
    status = "complete" if new.complete else "in_progress"
    document |= {"status": status, "satisfied": new.satisfied, "status_timestamp": stamps.as_date(new.at)}
    replace_file(iteration / FILE_NAME, encoded(document))


def _merged(stored: RunText, new: RunText) -> RunText:
    """Return the later text, with each other one that its writer never saw. `merged` in the page does the same."""
    later = new if new.at > stored.at else stored
    texts = dict.fromkeys([*stored.others, *new.others, stored.text, new.text])
    others = tuple(text for text in texts if text.strip() not in later.text and text not in new.seen)
    return msgspec.structs.replace(later, others=others)


def _text_in(row: dict[str, Any]) -> RunText:
    text = normalize("NFC", first_text(row, "feedback") or "")
    others, seen = (tuple(map(str, as_list(row.get(key)))) for key in ("other_versions", "replaces"))
    return RunText(_id_of(row), text, stamps.from_date(row.get("timestamp"), 0), others, seen)


def _status_in(document: dict[str, Any]) -> ReviewStatus:
    is_complete = key_name(str(document.get("status"))) == "complete"
    at = stamps.from_date(document.get("status_timestamp"), 0)
    return ReviewStatus(is_complete, bool(as_truth(document.get("satisfied"))), at)


def _id_of(row: dict[str, Any]) -> str:
    return run_id(str(row.get("run_id")))


def _document(path: Path) -> dict[str, Any]:
    """Read the file, and give its own date to whatever a person wrote in it without one."""
    document, changed = _as_written(path), stamps.as_date(stamps.changed_at(path))
    for row in document["reviews"]:
        if (written := _text_in(row)).text and not written.at:
            row["timestamp"] = changed
    status = _status_in(document)
    if (status.complete or status.satisfied) and not status.at:
        document["status_timestamp"] = changed
    return document


def _as_written(path: Path) -> dict[str, Any]:
    """Read the file in skill-creator's form. One that only maps names to texts is taken as a finished review."""
    if not os.path.exists(path):
        return {"reviews": []}
    if not isinstance(stored := stored_data(path), dict):
        raise InputError(say("skill_errors.loop.no_reviews", path=path))
    if (document := _respelt(stored, "reviews", "status", "satisfied")).keys() & {"reviews", "status"}:
        rows = as_list(document.get("reviews"))
        if not all(isinstance(row, dict) and "run_id" in keyed(row) for row in rows):
            raise InputError(say("skill_errors.loop.bad_review", path=path))
        return document | {"reviews": [_respelt(row, "run_id", "feedback") for row in rows]}
    return {
        "reviews": [{"run_id": name, "feedback": str(text or "")} for name, text in stored.items()],
        "status": "complete",
    }


def _respelt(table: dict[str, Any], *names: str) -> dict[str, Any]:
    """With these keys in their usual spelling, and the others as they are."""
    return {key_name(key) if key_name(key) in names else key: value for key, value in table.items()}
