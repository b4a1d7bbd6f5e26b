"""Issues and their records."""

from truepass.evidence.saved_commands import id_for
from truepass.issues.marks import marked
from truepass.issues.records import IssueEvent, NoteKind


def record_of(size, name="sums"):
    """Of each six lines, three are items, one withdraws an item, and one tells of a check."""
    notes = [(NoteKind.OPEN, f"the {name} are wrong")]
    for number in range(size // 6):
        notes += [
            (kind, f"the {kind} {number} of {name}") for kind in (NoteKind.CAUSE, NoteKind.RISK, NoteKind.UNVERIFIED)
        ]
        notes += [
            (NoteKind.LATER, f"total {number} (when: 2999-01-01)"),
            (NoteKind.CHECK, f"`truepass run -- add {number}`"),
        ]
        notes.append((NoteKind.WITHDRAWN, id_for("R", f"the risk {number} of {name}")))
    return "".join(marked(IssueEvent(kind, text, 1.7e9 + place)) + "\n" for place, (kind, text) in enumerate(notes))


def on_one_record(*arguments):
    def case(project, size):
        project.commit({".truepass/issues/sums-verification.md": record_of(size)})
        return list(arguments)

    return case


def on_many_records(*arguments):
    def case(project, size):
        names = (f"sums{number}" for number in range(size))
        project.commit({f".truepass/issues/{name}-verification.md": record_of(12, name) for name in names})
        return list(arguments)

    return case


CASES = {
    "status, a record of {} lines": (on_one_record("status", "sums"), 600),
    "issue show, a record of {} lines": (on_one_record("issue", "show", "sums"), 600),
    "issue note, a record of {} lines": (on_one_record("issue", "note", "sums", "--cause", "a minus"), 600),
    "issue close, a record of {} lines": (on_one_record("issue", "close", "sums"), 600),
    "issue list, {} issues": (on_many_records("issue", "list"), 200),
    "issue open, {} issues": (on_many_records("issue", "open", "new", "--symptom", "the sums are wrong"), 200),
    "status, {} issues": (on_many_records("status"), 200),
}
