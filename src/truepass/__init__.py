"""A pass counts only if it could have failed.

The names in `__all__` are the public API. They load on first use, so that importing the package costs a hook nothing.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from truepass.api.approvals import ApprovalResult, approve_spec, approve_tests
    from truepass.api.audit import AuditResult, audit_transcripts
    from truepass.api.issues import (
        IssueSummary,
        IssueUpdate,
        close_issue,
        issue_status,
        list_issues,
        note_issue,
        open_issue,
    )
    from truepass.api.judge import calibrate_judge, compare_runs
    from truepass.api.loop import add_case, diagnose_iteration, improve_skill
    from truepass.api.pages import compare_mockup
    from truepass.api.replay import verify_closed, verify_issue
    from truepass.api.skills import analyze_iteration, evaluate_skill, lint_skill, plan_evaluation, read_cases
    from truepass.api.specs import draft_spec, lint_specs
    from truepass.api.triggers import find_conflicts, measure_triggers, optimize_description
    from truepass.api.verify import run_command, verify_command, verify_specs
    from truepass.claims.records import Finding
    from truepass.errors import InputError
    from truepass.issues.status import Status, StatusItem
    from truepass.judge.calibration import Calibration
    from truepass.language import Message
    from truepass.pages.records import MockupResult
    from truepass.skills.evals.comparison import ComparisonResult
    from truepass.skills.evals.plan import EvalPlan
    from truepass.skills.evals.planning import EvalOptions
    from truepass.skills.evals.results import Effect, EvalResult, Thresholds
    from truepass.skills.loop.improving import Improvement
    from truepass.skills.options import JudgeOptions, RunOptions
    from truepass.skills.suites.records import Suite
    from truepass.skills.triggers.conflicts import ConflictResult
    from truepass.skills.triggers.measuring import TriggerResult
    from truepass.skills.triggers.optimize_plan import OptimizeOptions
    from truepass.skills.triggers.optimizing import OptimizeResult
    from truepass.skills.triggers.plan import TriggerOptions
    from truepass.specs.lint import LintResult
    from truepass.stats.intervals import Interval
    from truepass.verdict import Control, EvidenceClass, Verdict
    from truepass.verify.inplace import RunResult
    from truepass.verify.records import SceneResult, VerifyResult

__version__ = "0.1.0"

__all__ = [
    "ApprovalResult",
    "AuditResult",
    "Calibration",
    "ComparisonResult",
    "ConflictResult",
    "Control",
    "Effect",
    "EvalOptions",
    "EvalPlan",
    "EvalResult",
    "EvidenceClass",
    "Finding",
    "Improvement",
    "InputError",
    "Interval",
    "IssueSummary",
    "IssueUpdate",
    "JudgeOptions",
    "LintResult",
    "Message",
    "MockupResult",
    "OptimizeOptions",
    "OptimizeResult",
    "RunOptions",
    "RunResult",
    "SceneResult",
    "Status",
    "StatusItem",
    "Suite",
    "Thresholds",
    "TriggerOptions",
    "TriggerResult",
    "Verdict",
    "VerifyResult",
    "add_case",
    "analyze_iteration",
    "approve_spec",
    "approve_tests",
    "audit_transcripts",
    "calibrate_judge",
    "close_issue",
    "compare_mockup",
    "compare_runs",
    "diagnose_iteration",
    "draft_spec",
    "evaluate_skill",
    "find_conflicts",
    "improve_skill",
    "issue_status",
    "lint_skill",
    "lint_specs",
    "list_issues",
    "measure_triggers",
    "note_issue",
    "open_issue",
    "optimize_description",
    "plan_evaluation",
    "read_cases",
    "run_command",
    "verify_closed",
    "verify_command",
    "verify_issue",
    "verify_specs",
]

_HOMES = {
    "ApprovalResult": "api.approvals",
    "AuditResult": "api.audit",
    "Calibration": "judge.calibration",
    "ComparisonResult": "skills.evals.comparison",
    "ConflictResult": "skills.triggers.conflicts",
    "Control": "verdict",
    "Effect": "skills.evals.results",
    "EvalOptions": "skills.evals.planning",
    "EvalPlan": "skills.evals.plan",
    "EvalResult": "skills.evals.results",
    "EvidenceClass": "verdict",
    "Finding": "claims.records",
    "Improvement": "skills.loop.improving",
    "InputError": "errors",
    "Interval": "stats.intervals",
    "IssueSummary": "api.issues",
    "IssueUpdate": "api.issues",
    "JudgeOptions": "skills.options",
    "LintResult": "specs.lint",
    "Message": "language",
    "MockupResult": "pages.records",
    "OptimizeOptions": "skills.triggers.optimize_plan",
    "OptimizeResult": "skills.triggers.optimizing",
    "RunOptions": "skills.options",
    "RunResult": "verify.inplace",
    "SceneResult": "verify.records",
    "Status": "issues.status",
    "StatusItem": "issues.status",
    "Suite": "skills.suites.records",
    "Thresholds": "skills.evals.results",
    "TriggerOptions": "skills.triggers.plan",
    "TriggerResult": "skills.triggers.measuring",
    "Verdict": "verdict",
    "VerifyResult": "verify.records",
    "add_case": "api.loop",
    "analyze_iteration": "api.skills",
    "approve_spec": "api.approvals",
    "approve_tests": "api.approvals",
    "audit_transcripts": "api.audit",
    "calibrate_judge": "api.judge",
    "close_issue": "api.issues",
    "compare_mockup": "api.pages",
    "compare_runs": "api.judge",
    "diagnose_iteration": "api.loop",
    "draft_spec": "api.specs",
    "evaluate_skill": "api.skills",
    "find_conflicts": "api.triggers",
    "improve_skill": "api.loop",
    "issue_status": "api.issues",
    "lint_skill": "api.skills",
    "lint_specs": "api.specs",
    "list_issues": "api.issues",
    "measure_triggers": "api.triggers",
    "note_issue": "api.issues",
    "open_issue": "api.issues",
    "optimize_description": "api.triggers",
    "plan_evaluation": "api.skills",
    "read_cases": "api.skills",
    "run_command": "api.verify",
    "verify_closed": "api.replay",
    "verify_command": "api.verify",
    "verify_issue": "api.replay",
    "verify_specs": "api.verify",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'truepass' has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module(f"truepass.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
