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
    from truepass.api.pages import compare_mockup
    from truepass.api.replay import verify_closed, verify_issue
    from truepass.api.specs import draft_spec, lint_specs
    from truepass.api.verify import run_command, verify_command, verify_specs
    from truepass.claims.records import Finding
    from truepass.errors import InputError
    from truepass.issues.status import Status, StatusItem
    from truepass.language import Message
    from truepass.pages.records import MockupResult
    from truepass.specs.lint import LintResult
    from truepass.verdict import Control, EvidenceClass, Verdict
    from truepass.verify.inplace import RunResult
    from truepass.verify.records import SceneResult, VerifyResult

__version__ = "0.1.0"

__all__ = [
    "ApprovalResult",
    "AuditResult",
    "Control",
    "EvidenceClass",
    "Finding",
    "InputError",
    "IssueSummary",
    "IssueUpdate",
    "LintResult",
    "Message",
    "MockupResult",
    "RunResult",
    "SceneResult",
    "Status",
    "StatusItem",
    "Verdict",
    "VerifyResult",
    "approve_spec",
    "approve_tests",
    "audit_transcripts",
    "close_issue",
    "compare_mockup",
    "draft_spec",
    "issue_status",
    "lint_specs",
    "list_issues",
    "note_issue",
    "open_issue",
    "run_command",
    "verify_closed",
    "verify_command",
    "verify_issue",
    "verify_specs",
]

_HOMES = {
    "ApprovalResult": "api.approvals",
    "AuditResult": "api.audit",
    "Control": "verdict",
    "EvidenceClass": "verdict",
    "Finding": "claims.records",
    "InputError": "errors",
    "IssueSummary": "api.issues",
    "IssueUpdate": "api.issues",
    "LintResult": "specs.lint",
    "Message": "language",
    "MockupResult": "pages.records",
    "RunResult": "verify.inplace",
    "SceneResult": "verify.records",
    "Status": "issues.status",
    "StatusItem": "issues.status",
    "Verdict": "verdict",
    "VerifyResult": "verify.records",
    "approve_spec": "api.approvals",
    "approve_tests": "api.approvals",
    "audit_transcripts": "api.audit",
    "close_issue": "api.issues",
    "compare_mockup": "api.pages",
    "draft_spec": "api.specs",
    "issue_status": "api.issues",
    "lint_specs": "api.specs",
    "list_issues": "api.issues",
    "note_issue": "api.issues",
    "open_issue": "api.issues",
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
