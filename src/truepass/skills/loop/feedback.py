"""`feedback.json`, in skill-creator's form. Empty feedback on a finished review means that the run is fine."""

import os
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple
from unicodedata import normalize

from truepass.agents.reader import first_text
from truepass.core.errors import InputError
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


def run_id(run: str) -> str:
    """Return skill-creator's id for the run in this folder, as in `eval-standup-with_skill-run-1`."""
    return normalize("NFC", run.replace("/", "-"))


def read_feedback(iteration: Path) -> Feedback:
    """Read the iteration's feedback, which is empty if there is no file. Raises InputError."""
    document = _document(iteration)
    texts = {_id_of(row): normalize("NFC", first_text(row, "feedback") or "") for row in document["reviews"]}
    is_complete = key_name(str(document.get("status"))) == "complete"
    return Feedback(texts, is_complete, bool(as_truth(document.get("satisfied"))))


def save_text(iteration: Path, run: str, text: str) -> None:
    """Store the feedback on one run, and keep all else that the file holds. Raises InputError and OSError."""
    document, now = _document(iteration), datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    if not (row := next((row for row in reversed(document["reviews"]) if _id_of(row) == run_id(run)), None)):
        row = {"run_id": run_id(run)}
        document["reviews"].append(row)
    row.update(feedback=text, timestamp=now)
    replace_file(iteration / FILE_NAME, encoded({"status": "in_progress"} | document))


def save_status(iteration: Path, runs: Iterable[str], *, is_complete: bool, is_satisfied: bool) -> None:
    """Store whether the review is finished. Finishing gives each run an entry. Raises InputError and OSError."""
    document = _document(iteration)
    missing = sorted(set(map(run_id, runs)) - set(map(_id_of, document["reviews"]))) if is_complete else []
    document["reviews"] += [{"run_id": name, "feedback": ""} for name in missing]
    document |= {"status": "complete" if is_complete else "in_progress", "satisfied": is_satisfied}
    replace_file(iteration / FILE_NAME, encoded(document))


def _id_of(row: dict[str, Any]) -> str:
    return run_id(str(row.get("run_id")))


def _document(iteration: Path) -> dict[str, Any]:
    """Read the file in skill-creator's form. One that only maps names to texts is taken as a finished review."""
    if not os.path.exists(path := iteration / FILE_NAME):
        return {"reviews": []}
    if not isinstance(stored := stored_data(path), dict):
        raise InputError(f"{path}: expected an object with `reviews`")
    if (document := _respelt(stored, "reviews", "status", "satisfied")).keys() & {"reviews", "status"}:
        rows = as_list(document.get("reviews"))
        if not all(isinstance(row, dict) and "run_id" in keyed(row) for row in rows):
            raise InputError(f"{path}: each of `reviews` must be an object with `run_id` and `feedback`")
        return document | {"reviews": [_respelt(row, "run_id", "feedback") for row in rows]}
    return {
        "reviews": [{"run_id": name, "feedback": str(text or "")} for name, text in stored.items()],
        "status": "complete",
    }


def _respelt(table: dict[str, Any], *names: str) -> dict[str, Any]:
    """With these keys in their usual spelling, and the others as they are."""
    return {key_name(key) if key_name(key) in names else key: value for key, value in table.items()}
