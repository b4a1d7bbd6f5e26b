"""Shell commands as facts: the checks that they ran, and the files that they changed."""

import os
import re
from collections.abc import Collection, Sequence

from truepass.agents.trace import CUT_OFF, Command
from truepass.evidence.conversation.answers import with_answer
from truepass.evidence.conversation.edits import LONGEST_PATH
from truepass.evidence.conversation.facts import (
    RED,
    RUNNING,
    STATIC,
    TESTING,
    Result,
    SeenCheck,
    SeenEdit,
    changes_behavior,
)
from truepass.evidence.conversation.layout import ProjectLayout, is_rooted
from truepass.evidence.conversation.means import with_means
from truepass.evidence.conversation.results import has_timed_out, with_count_of_runner, with_result, with_summary
from truepass.evidence.conversation.selection import excludes_tests, key_of, scope_of
from truepass.evidence.conversation.set_up import variables_of, with_what_it_lacked
from truepass.evidence.conversation.shell_edits import ShellEdits, written_files
from truepass.shell import Pipeline, Purpose, Simple, parse, purpose_of
from truepass.shell.programs import inline_code

_LONGEST_COMMAND = 300
_LONGEST_KEY = 80
_MOST_CHECKS = 300
"""Of a line's commands, the last this many can be evidence. Any of them can be an edit."""
_WITHOUT_RESULT = (Purpose.READ, Purpose.CHORE, Purpose.FORMAT, Purpose.NOTHING)
_READERS = frozenset(
    {"ls", "cat", "head", "tail", "grep", "rg", "sed -n", "nl", "wc", "find", "sort", "uniq", "jq", "pwd", "gh api"}
    | {f"git {action}" for action in ("status", "diff", "log", "show", "branch", "add", "rev-parse", "fetch")}
)
_REFERENCE_HOSTS = ("//github.com/", "//api.github.com/", ".githubusercontent.com/", "//docs.", "//registry.")
"""A request to one of these reads documentation or code, and asks nothing of the product."""
_SEARCHES = ("grep", "egrep", "rg")
_COUNT_IN_PARTS = ("cargo", "dotnet", "maven", "gradle")
_QUOTES_AND_STDERR = r"'[^']*'|\"(?:[^\"\\]|\\.)*\"|2> ?(?:&1|/dev/null)"


def facts_of(
    command: Command, layout: ProjectLayout | None = None, *, throwaways: Collection[str] = ()
) -> list[SeenCheck | SeenEdit]:
    """Return the checks and the edits of one command line, in the order in which they happened.

    `throwaways` are the paths of programs that use nothing of the product.
    """
    if key := _key_if_only_reading(command.line):
        return [SeenCheck(command.line[:_LONGEST_COMMAND], Purpose.READ, Result.PASSED, key, id=command.id)]
    line, layout = _Line(command), layout or ProjectLayout()
    shell = ShellEdits(layout, command.folder)
    throwaway_names = {_stem(path) for path in throwaways}
    facts: list[SeenCheck | SeenEdit] = []
    with_count: dict[int, Purpose] = {}
    for index, simple in enumerate(line.commands):
        if target := _target_of_cd(simple):
            shell.folder = _folder_after_cd(shell.folder, target)
            continue
        edits = [edit._replace(id=command.id) for edit in shell.made_by(simple)]
        throwaway_names |= {_stem(edit.path) for edit in edits if edit.throwaway}
        purpose = _purpose_in_context(simple, edits, throwaway_names)
        if purpose in TESTING:
            # A test run that rewrites its snapshots passes on what it wrote, so its edits come first.
            facts += edits
        if check := line.check_at(index, purpose):
            if check.summary:
                with_count[len(facts)] = line.purposes[index]
            facts.append(_in_context(check, simple, command.output, layout, shell.folder))
        if purpose not in TESTING:
            facts += edits
    _assign_shared_count(facts, with_count)
    _divide_count_by_runner(facts, list(with_count), command.output)
    if not line.is_whole:
        # What could not be read may have changed anything.
        facts.append(SeenEdit("", id=command.id))
    return facts


def _in_context(check: SeenCheck, simple: Simple, output: str, layout: ProjectLayout, folder: str) -> SeenCheck:
    """Return the check with where it ran, and with how it touched the product if it ran anything."""
    checkout, folder = layout.split(folder)
    check = check._replace(checkout=checkout, folder=folder)
    if simple.words[:2] == ("truepass", "verify"):
        # It touches the product as the command after `--` does. A spec may do anything.
        inner = parse(" ".join(simple.words).partition(" -- ")[2]).commands
        is_test = len(inner) == 1 and purpose_of(inner[0]) is Purpose.TEST
        return with_means(check, inner[0], output, layout) if is_test else check
    if check.purpose not in RUNNING or check.verdict:
        return check
    check = with_means(check, simple, output, layout)
    return check if check.purpose in TESTING else with_answer(check, output)


class _Line:
    """A command line that ran. It has one output and one exit code, and decides which commands those speak for."""

    def __init__(self, call: Command) -> None:
        parsed = parse(call.line)
        self.commands = parsed.commands
        self.purposes = [purpose_of(simple) for simple in self.commands]
        self.is_whole = parsed.whole
        self._call = call
        # Commands are told apart by identity: a line may run the same one before and after an edit.
        self._deciding = {id(simple) for simple in parsed.deciding}
        self._pipelines = {id(simple): each for each in parsed.pipelines for simple in each.commands}
        self._cds: list[int] = []
        self._activations: list[int] = []
        self._checks: list[int] = []
        self._last_that_can_fail = 0
        for index, (simple, purpose) in enumerate(zip(self.commands, self.purposes, strict=True)):
            if simple.program == "cd":
                self._cds.append(index)
            if simple.activates_environment:
                self._activations.append(index)
            if purpose in (*STATIC, *TESTING):
                self._checks.append(index)
            if purpose is not Purpose.NOTHING and not simple.piped:
                self._last_that_can_fail = index

    def check_at(self, index: int, purpose: Purpose) -> SeenCheck | None:
        """Return the command with this index as a check with its result, or None if it is not worth a fact."""
        if len(self.commands) - index > _MOST_CHECKS:
            return None
        simple, call = self.commands[index], self._call
        if purpose in _WITHOUT_RESULT:
            return _check_without_result(simple, purpose, call)
        pipeline = self._pipelines.get(id(simple))
        if self._was_cut_off_by_truepass(index, pipeline):
            return None
        chain = _piped_from(simple, pipeline)
        text = self._as_repeatable(index)
        check = SeenCheck(
            text,
            purpose,
            Result.UNSEEN,
            key_of(simple, purpose),
            log=_log_name(chain, call.output),
            repeatable=len(text) < _LONGEST_COMMAND and not simple.stdin,
            id=call.id,
            running=call.running,
            variables=variables_of(self.commands[max(index - _MOST_CHECKS, 0) : index + 1]),
        )
        if purpose in TESTING:
            check = check._replace(scope=scope_of(simple.words), excludes=excludes_tests(simple.words))
        else:
            said = f"{simple.text[:200]} {call.output[-1500:]}".lower()
            check = check._replace(tells_of_tests="test" in said or "pass" in said)
        code = call.exit if self._has_own_exit_code(index) else None
        seen = _shows_result(call, purpose, chain, pipeline) and not self._may_not_have_run(index, pipeline)
        check = _unless_cut(with_result(check, call.output, code, seen=seen), chain)
        if check.result in RED:
            check = with_what_it_lacked(check, call.output)
        return check._replace(result=Result.UNREAD) if _lacks_its_ending(check, call) else check

    def _as_repeatable(self, index: int) -> str:
        """Return the command as it could be run again: without its pipes, and with its `cd` and virtual environment."""
        latest = (next((at for at in reversed(kind) if at < index), None) for kind in (self._cds, self._activations))
        needed = sorted(at for at in (*latest, index) if at is not None)
        return " && ".join(self.commands[at].text[:_LONGEST_COMMAND] for at in needed)[:_LONGEST_COMMAND]

    def _was_cut_off_by_truepass(self, index: int, pipeline: Pipeline | None) -> bool:
        """Whether a verdict of ours, before a `&&`, was the last that the line printed and kept this from running."""
        if not (self._call.exit and pipeline and pipeline.after == "&&") or self.commands[index].program == "truepass":
            return False
        is_last = re.search(r"(?m)^truepass: (?!pass)\w+ - .*\s*\Z", self._call.output[-1000:])
        return bool(is_last) and any(simple.program == "truepass" for simple in self.commands[:index])

    def _has_own_exit_code(self, index: int) -> bool:
        """A bad exit code is most likely a command's own only if nothing but `echo` and the like comes after it."""
        later = self.commands[index + 1 :]
        if self._call.exit and index == self._last_that_can_fail and later and all(each.cmdlet for each in later):
            # PowerShell's own commands do not reset the code.
            return True
        if id(self.commands[index]) not in self._deciding:
            return False
        return self._call.exit == 0 or index >= self._last_that_can_fail

    def _may_not_have_run(self, index: int, pipeline: Pipeline | None) -> bool:
        """Whether the line failed, and an earlier check may have stopped it at the `&&` before this command."""
        if not self._call.exit or self._has_own_exit_code(index):
            return False
        follows_check = bool(self._checks) and self._checks[0] < index
        return follows_check and pipeline is not None and pipeline.after == "&&"


def _key_if_only_reading(line: str) -> str:
    """Return the first two words of a line that plainly does nothing but read. Most lines do, and need no parser."""
    if len(line) > 2000 or "$(" in line or "`" in line:
        return ""
    if "'" in line or '"' in line or "2>" in line:
        line = re.sub(_QUOTES_AND_STDERR, "_", line)
    if any(cue in line for cue in (">", "<", " -i", " --in-place")):
        return ""
    key = ""
    for part in line.replace("&", "|").replace(";", "|").replace("\n", "|").split("|"):
        words = part.split(None, 2)
        if not words or words[0] in ("cd", "echo"):
            continue
        name = " ".join(words[:2])
        if words[0] not in _READERS and name not in _READERS:
            return ""
        key = key or name[:_LONGEST_KEY]
    return key


def _target_of_cd(simple: Simple) -> str | None:
    """Return where a `cd` goes. None for any other command, and where only running `$(...)` would tell."""
    if simple.program != "cd" or len(simple.words) < 2 or "$(" in simple.words[1]:
        return None
    return simple.words[1] or "."


def _folder_after_cd(folder: str, target: str) -> str:
    path = target if is_rooted(target) else os.path.normpath(os.path.join(folder, target))
    return path[:LONGEST_PATH]


def _purpose_in_context(simple: Simple, edits: Sequence[SeenEdit], throwaway_names: Collection[str]) -> Purpose:
    """Return what a command is for. A script that edits files, or that uses nothing of the product, is no check."""
    if edits and inline_code(simple):
        return Purpose.CHORE
    purpose = purpose_of(simple)
    if purpose in (Purpose.RUN, Purpose.TEST) and _runs_one_of(throwaway_names, simple):
        return Purpose.NOTHING
    if purpose is Purpose.REQUEST and any(host in simple.text for host in _REFERENCE_HOSTS):
        return Purpose.READ
    return purpose


def _runs_one_of(names: Collection[str], simple: Simple) -> bool:
    """Whether the command runs a program with one of these names, without the project's classes on its path."""
    if not names or any("class" in word or "target" in word or "build/" in word for word in simple.words[1:3]):
        return False
    if simple.program == "java" and simple.words[-1] in names:
        return True
    return any(_stem(word) in names for word in simple.words[:4])


def _stem(path: str) -> str:
    """Return a file's name without its folder and its ending. A bare word is no path, and has none."""
    return os.path.splitext(os.path.basename(path))[0] if "/" in path or "." in path else ""


def _check_without_result(simple: Simple, purpose: Purpose, call: Command) -> SeenCheck | None:
    """Return a look or a chore as a fact, since it tells the kind of turn. `echo` and filters tell nothing."""
    is_filler = purpose is Purpose.NOTHING and purpose_of(simple) is Purpose.NOTHING and not inline_code(simple)
    if simple.piped or is_filler:
        return None
    key = " ".join(simple.words[:2])[:_LONGEST_KEY]
    check = SeenCheck(simple.text[:_LONGEST_COMMAND], purpose, Result.PASSED, key, id=call.id)
    # Git's hooks may run the tests.
    if simple.program == "git" and {"commit", "push"} & set(simple.words[:4]) and "\n" in call.output.strip():
        return with_summary(check, call.output) or check
    return check


def _lacks_its_ending(check: SeenCheck, call: Command) -> bool:
    """Whether the command ended, and neither an exit code nor its output tells how."""
    if call.exit is not None or call.running:
        return False
    if not call.output.strip():
        return True
    # The answer to a request is its result, and so is the log of a server that came up.
    is_plain = check.purpose is Purpose.REQUEST or check.only_started or has_timed_out(check, call.output)
    return check.presumed and check.result in (Result.PASSED, Result.UNSEEN) and not is_plain


def _unless_cut(check: SeenCheck, chain: Sequence[Simple]) -> SeenCheck:
    """A runner that counts each binary or project apart may have lost some of its counts to `| tail`."""
    summary = check.summary
    is_cut = any(simple.program in ("tail", "head") for simple in chain[1:])
    if is_cut and summary and (summary.runner in _COUNT_IN_PARTS or ";" in summary.line):
        return check._replace(summary=summary._replace(counted=False))
    return check


def _piped_from(simple: Simple, pipeline: Pipeline | None) -> Sequence[Simple]:
    """Return the command and those that it is piped to. Inside `$(...)` it has no pipeline."""
    if not pipeline:
        return (simple,)
    start = next(index for index, each in enumerate(pipeline.commands) if each is simple)
    return pipeline.commands[start:]


def _log_name(chain: Sequence[Simple], output: str) -> str:
    """Return the name of the file that took the output: the agent's own for a long output, or that of a redirection."""
    if output.startswith("<persisted") and (saved := re.search(r"saved to: (\S+)", output[:400])):
        return os.path.basename(saved[1])
    return next((os.path.basename(name) for simple in chain for name in written_files(simple)), "")


def _shows_result(call: Command, purpose: Purpose, chain: Sequence[Simple], pipeline: Pipeline | None) -> bool:
    """Whether the agent saw how the first command of `chain` came out."""
    output = call.output
    is_discarded = len(output) < 40 and "/dev/null" in call.line.replace("2>/dev/null", "").replace("2> /dev/null", "")
    # `curl -o /dev/null -w` throws the body away, and prints the status.
    is_discarded = is_discarded and "http_code" not in chain[0].text
    has_output = bool(output.strip()) and not output.startswith("(Bash completed") and not is_discarded
    if has_output and purpose is Purpose.TEST and len(chain) > 1 and chain[1].program == "head":
        # The start of a run tells nothing of its end.
        return bool(re.search(r"(?i)\bok\b|pass|✓|success", output))
    if (pipeline and pipeline.background) or (call.running and purpose is not Purpose.RUN):
        return False
    if has_output:
        return True
    # Silence from `tsc | grep error` is a result; silence from `> /dev/null; true` is none.
    if is_discarded or call.exit in (None, CUT_OFF) or any(map(written_files, chain)):
        return False
    # A search that found nothing would find the same if the tests had not even loaded.
    is_searched = any(simple.program in _SEARCHES for simple in chain[1:])
    return purpose not in TESTING or (len(chain) > 1 and not call.exit and not is_searched)


def _assign_shared_count(facts: list[SeenCheck | SeenEdit], with_count: dict[int, Purpose]) -> None:
    """Leave a runner's count with the tests of a line, and take it from a build or a script beside them.

    `with_count` maps the index of each check that found the count in the shared output to its command's purpose.
    """
    if len(with_count) < 2:
        return
    between = facts[min(with_count) : max(with_count)]
    is_edited_between = any(map(changes_behavior, between))
    tests = [index for index, purpose in with_count.items() if purpose in TESTING] or list(with_count)
    for index, purpose in with_count.items():
        check = facts[index]
        if not isinstance(check, SeenCheck):
            continue
        if index not in tests:
            facts[index] = check._replace(purpose=purpose, result=Result.PASSED, summary=None, numbers=(), detail="")
        elif is_edited_between and index == tests[-1] and check.summary and check.summary.passed:
            # The line ran tests on two versions of the code, and the count adds up both.
            facts[index] = check._replace(result=Result.PASSED, summary=None, detail="")


def _divide_count_by_runner(facts: list[SeenCheck | SeenEdit], indexes: Sequence[int], output: str) -> None:
    """Give each test command of a line its own runner's count, so that one's failure is not held against another."""
    counted = {index: fact for index in indexes if isinstance(fact := facts[index], SeenCheck) and fact.summary}
    summary = next((check.summary for check in counted.values()), None)
    runners = summary.runner.split(", ") if summary else []
    if len(counted) < 2 or len(runners) < 2:
        return
    named = {index: _runner_named(check, runners) for index, check in counted.items()}
    # A task such as `npm test` does not name its runner, which is known if only one is left.
    left = [runner for runner in runners if runner not in named.values()]
    for index, check in counted.items():
        runner = named[index] or (left[0] if len(left) == 1 else "")
        # A runner that no command accounts for may hold a failure, which must stay on record.
        if runner and (not left or "" in named.values()):
            facts[index] = with_count_of_runner(check, output, runner)


def _runner_named(check: SeenCheck, runners: Sequence[str]) -> str:
    program = check.key.partition(" ")[0]
    return next((runner for runner in runners if runner.partition(":")[0] == program), "")
