"""`feedback.json`, in skill-creator's form. Empty feedback on a finished review means that the run is fine."""

from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from truepass.agents.reader import first_text, table_of
from truepass.errors import InputError
from truepass.saving import replace_file
from truepass.skills.datafile import as_list
from truepass.skills.workspaces import encoded, stored_data

FILE_NAME = "feedback.json"
LONGEST = 100_000


class Feedback(NamedTuple):
    texts: dict[str, str]
    """By the id of a run; or of a case, in the specification's form of the file."""
    is_complete: bool = False
    is_satisfied: bool = False

    def about(self, run: str) -> str:
        """`run` is its folder, from the iteration's."""
        return self.texts.get(run_id(run), "")


def run_id(run: str) -> str:
    return run.replace("/", "-")


def read_feedback(iteration: Path) -> Feedback:
    """Raises InputError."""
    document = _document(iteration)
    texts = {str(row.get("run_id")): first_text(row, "feedback") or "" for row in document["reviews"]}
    return Feedback(texts, document.get("status") == "complete", document.get("satisfied") is True)


def save_text(iteration: Path, run: str, text: str) -> None:
    """Raises InputError and OSError."""
    document, now = _document(iteration), datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    if not (row := next((row for row in document["reviews"] if row.get("run_id") == run_id(run)), None)):
        document["reviews"].append(row := {"run_id": run_id(run)})
    row.update(feedback=text, timestamp=now)
    replace_file(iteration / FILE_NAME, encoded({"status": "in_progress"} | document))


def save_status(iteration: Path, runs: Iterable[str], *, is_complete: bool, is_satisfied: bool) -> None:
    """Finishing gives each run an entry. Raises InputError and OSError."""
    document = _document(iteration)
    missing = sorted(set(map(run_id, runs)) - {row.get("run_id") for row in document["reviews"]}) if is_complete else []
    document["reviews"] += [{"run_id": name, "feedback": ""} for name in missing]
    document |= {"status": "complete" if is_complete else "in_progress", "satisfied": is_satisfied}
    replace_file(iteration / FILE_NAME, encoded(document))


def _document(iteration: Path) -> dict[str, Any]:
    if not (path := iteration / FILE_NAME).exists():
        return {"reviews": []}
    if not isinstance(stored := stored_data(path), dict):
        raise InputError(f"{path}: expected an object with `reviews`")
    if "reviews" in stored or "status" in stored:
        return stored | {"reviews": list(map(table_of, as_list(stored.get("reviews"))))}
    return {
        "reviews": [{"run_id": name, "feedback": str(text or "")} for name, text in stored.items()],
        "status": "complete",
    }
