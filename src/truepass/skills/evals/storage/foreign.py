"""Reading what another tool or a person wrote about a case and its runs, in any of the spellings in use."""

from contextlib import suppress
from pathlib import Path
from unicodedata import normalize

from truepass.agents.headless.records import FaultKind
from truepass.agents.reader import Record, first_text, table_of
from truepass.core.errors import InputError
from truepass.core.messages import say
from truepass.skills.evals.records import CaseFacts, Grade, Grading, RunFacts
from truepass.skills.evals.storage.storing import GRADED
from truepass.skills.runs.stored import stored_data
from truepass.system.datafiles import as_list, as_truth, keyed
from truepass.system.filesets import entries_under

NOT_OUTPUTS = ("transcript.md", "user_notes.md", "metrics.json")
"""What skill-creator's agents leave in `outputs` besides their work."""

_RESULTS = dict.fromkeys(("pass", "passed"), True) | dict.fromkeys(("fail", "failed"), False)


def case_facts(document: object, folder: Path, number: int) -> CaseFacts:
    table = keyed(document)
    identity = table.get("eval_id", table.get("id"))
    return CaseFacts(
        eval_id=identity if isinstance(identity, int | str) else number,
        eval_name=normalize("NFC", first_text(table, "eval_name", "name") or folder.name.removeprefix("eval-")),
        prompt=normalize("NFC", first_text(table, "prompt") or ""),
        should_trigger=as_truth(table.get("should_trigger")),
        tags=tuple(normalize("NFC", str(tag)) for tag in as_list(table.get("tags") or table.get("category"))),
    )


def grading(document: object) -> Grading:
    table = keyed(document)
    lists = (table.get(key) for key in ("expectations", "assertion_results", "assertions", "results"))
    rows = as_list(next((rows for rows in (document, *lists) if rows and isinstance(rows, list)), []))
    grades = tuple(_grade(keyed(row), number) for number, row in enumerate(rows, 1) if isinstance(row, dict))
    return Grading(grades=grades, stated_rate=None if grades else _stated_rate(keyed(table.get("summary")) or table))


def run_facts(run: Path, *, is_graded: bool) -> RunFacts:
    """Gather a run's time, tokens and tool calls from its `grading.json` and its `timing.json`."""
    timing, metrics = Record(), Record()
    with suppress(InputError):
        document = keyed(stored_data(run / GRADED))
        timing, metrics = keyed(document.get("timing")), keyed(document.get("execution_metrics"))
    with suppress(InputError):
        timing |= keyed(stored_data(run / "timing.json"))
    seconds, milliseconds = _number(timing.get("total_duration_seconds")), _number(timing.get("duration_ms"))
    calls = table_of(metrics.get("tool_calls"))
    return RunFacts(
        output_characters=int(_number(metrics.get("output_chars")) or _size(run / "outputs")),
        tools={name: used for name, used in calls.items() if type(used) is int and _number(used) is not None},
        tokens=None if (tokens := _number(timing.get("total_tokens"))) is None else int(tokens),
        cost=_number(timing.get("total_cost_usd")),
        seconds=seconds or (milliseconds and milliseconds / 1000),
        error=None if is_graded else FaultKind.MISSING,
        error_detail="" if is_graded else str(say("skill_errors.stored.not_graded", run=run, graded=GRADED)),
    )


def _grade(row: Record, number: int) -> Grade:
    result = next((row[key] for key in ("passed", "pass", "result", "status", "verdict") if key in row), None)
    text = first_text(row, "text", "assertion", "description", "name") or f"check {number}"
    passed = _RESULTS.get(str(result).strip().lower(), as_truth(result))
    return Grade(normalize("NFC", text.strip()), passed, first_text(row, "evidence") or "")


def _stated_rate(summary: Record) -> float | None:
    passed, total, rate = (_number(summary.get(key)) for key in ("passed", "total", "pass_rate"))
    if total is None and passed is not None and (failed := _number(summary.get("failed"))) is not None:
        total = passed + failed
    if total is not None and passed is not None:
        rate = passed / total if total else None
    return rate if rate is not None and rate <= 1 else None


def _number(value: object) -> float | None:
    """Return the value if it is a number that a count, a time or a price could be."""
    if isinstance(value, bool) or not isinstance(value, int | float):
        return None
    return float(value) if 0 <= value < 1e15 else None


def _size(folder: Path) -> int:
    with suppress(OSError):
        entries = () if folder.is_symlink() else entries_under(folder, skip=NOT_OUTPUTS.__contains__)
        return sum(entry.stat(follow_symlinks=False).st_size for _, entry in entries)
    return 0
