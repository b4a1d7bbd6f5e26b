"""Writing an iteration in skill-creator's layout. A run's folder appears whole or not at all."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec

from truepass.agents.headless.records import AgentRun
from truepass.claims.audit.turns import judged_turns
from truepass.core.masking import masked
from truepass.evidence.conversation.history import ConversationFacts
from truepass.skills.evals.analysis.habits import actions_in, helpers_in
from truepass.skills.evals.records import CaseFacts, Grading, IterationManifest, RunFacts
from truepass.skills.runs import traces
from truepass.skills.runs.backdrops import backdrop_files
from truepass.skills.runs.stored import encoded, text_file, trace_files
from truepass.skills.runs.workspaces import MANIFEST, drafted, new_folder
from truepass.system.filesets import File
from truepass.system.saving import replace_file

GRADED, UNGRADED = "grading.json", "ungraded.json"
"""skill-creator would count a `grading.json` without a graded check as 0%, so such a one has the other name."""


def save_manifest(iteration: Path, manifest: IterationManifest) -> None:
    replace_file(iteration / MANIFEST, encoded(manifest))


def save_run(
    path: Path, case: CaseFacts, outcome: AgentRun, *, lang: str, made: float, reused_from: str = ""
) -> RunFacts:
    """Write a finished run's folder, with its secrets masked, and return its `run.json`. Raises OSError."""
    stored = masked(outcome)
    facts = msgspec.structs.replace(
        _facts(outcome, lang),
        made=made,
        reused_from=reused_from,
        actions=actions_in(stored),
        failed_actions=actions_in(stored, only_failed=True),
        helpers=helpers_in(stored, case),
        masked=stored != outcome,
    )
    timing = {
        "total_tokens": outcome.tokens,
        "duration_ms": round(outcome.seconds * 1000),
        "total_duration_seconds": round(outcome.seconds, 3),
        "total_cost_usd": outcome.cost,
    }
    # skill-creator's viewer shows what is in `outputs`, and looks for the prompt no further up than the arm.
    taken = {name.partition("/")[0].lower() for name in outcome.outputs}
    answer = "answer.md"
    while answer in taken:
        answer = f"_{answer}"
    files = {
        "run.json": File(encoded(facts)),
        "timing.json": File(encoded(timing)),
        "eval_metadata.json": File(encoded(case)),
        f"outputs/{answer}": text_file("\n\n---\n\n".join(outcome.answers) + "\n"),
        **{f"outputs/{name}": file for name, file in stored.outputs.items()},
    }
    drafted(path.parent, files | trace_files(stored) | backdrop_files(stored.backdrop)).rename(path)
    return facts


def save_failure(arm: Path, number: int, outcome: AgentRun) -> None:
    """Write a failed attempt as `error-K-N`, and not as `run-K`, where another tool would score it."""
    new_folder(arm, f"error-{number}", {"run.json": File(encoded(_facts(outcome, "en"))), **trace_files(outcome)})


def save_grading(run: Path, grading: Grading, tools: Mapping[str, int]) -> None:
    """Write a run's grades in skill-creator's form, with what only truepass reads under `truepass`."""
    graded = grading.graded
    document: dict[str, Any] = {
        "expectations": graded,
        "ungraded": [grade for grade in grading.grades if grade.passed is None],
        "summary": grading.summary,
        "execution_metrics": {"tool_calls": tools, "total_tool_calls": sum(tools.values())},
        "claims": grading.claims,
        "eval_feedback": {
            "suggestions": [
                {"assertion": g.text, "reason": f"{g.flaw}: {g.evidence}"} for g in grading.grades if g.flaw
            ]
        },
        "truepass": {
            name: getattr(grading, name) for name in ("aside", "rubric", "judge", "unreadable", "cut", "pleas")
        },
    }
    name, other_name = (GRADED, UNGRADED) if graded else (UNGRADED, GRADED)
    replace_file(run / name, encoded(document))
    (run / other_name).unlink(missing_ok=True)


def _facts(outcome: AgentRun, lang: str) -> RunFacts:
    audited = judged_turns(outcome.steps, ConversationFacts()) if outcome.traced and not outcome.fault else ()
    return RunFacts(
        answers=outcome.answers,
        outputs=tuple(outcome.outputs),
        output_characters=sum(map(len, outcome.answers)) + sum(len(file.data) for file in outcome.outputs.values()),
        deleted=outcome.deleted,
        unkept=outcome.unkept,
        traced=outcome.traced,
        fired=outcome.fired,
        seen=outcome.seen,
        denials=outcome.denials,
        tools=traces.tool_counts(outcome.steps),
        overclaims=tuple(turn.decision.reason.text(lang) for turn in audited if turn.decision.finding.flagged),
        tokens=outcome.tokens,
        cost=outcome.cost,
        seconds=round(outcome.seconds, 3),
        model=outcome.model,
        error=outcome.fault.kind if outcome.fault else None,
        error_detail=outcome.fault.detail if outcome.fault else "",
    )
