"""Commands and tool calls as facts: the checks that they ran, and the files that they changed."""

import os
import re
from collections.abc import Collection
from typing import NamedTuple

from truepass.agents.trace import Command, ToolUse
from truepass.evidence.conversation.edits import LONGEST_PATH, shell_edits
from truepass.evidence.conversation.facts import TESTING, Result, SeenCheck, SeenEdit, SuiteScope
from truepass.evidence.conversation.results import with_result, with_summary
from truepass.evidence.conversation.selection import excludes, key_of, scope_of
from truepass.repo.staleness import EditEffect
from truepass.shell import CommandLine, Pipeline, Purpose, Simple, parse, purpose_of
from truepass.shell.programs import inline_code, operands

_LONGEST_COMMAND = 300
_MOST_CHECKS = 300
"""Of a line's commands, the last this many can be evidence. Any of them can be an edit."""
_LOOKS = frozenset(
    {"ls", "cat", "head", "tail", "grep", "rg", "sed", "nl", "wc", "find", "sort", "uniq", "jq", "pwd", "gh api"}
    | {f"git {action}" for action in ("status", "diff", "log", "show", "branch", "add", "rev-parse", "fetch")}
)
_REFERENCE_HOSTS = ("//github.com/", "//api.github.com/", ".githubusercontent.com/", "//docs.", "//registry.")
_OBSERVING_TOOLS = (
    r"browser|playwright|puppeteer|chrome|preview_|computer|screenshot|simulator|execute_?(?:sql|code|query)"
    r"|run_?(?:sql|query|tests?|code)"
    r"|(?:sql|postgres|sqlite|database|db|mongo|supabase|clickhouse).*query|http_?request|ipython"
)


class _Place(NamedTuple):
    """A command, and what its line does around it."""

    simple: Simple
    pipeline: Pipeline | None
    """None inside `$(...)`."""
    chain: tuple[Simple, ...]
    """It and the commands that it is piped to."""
    alone: str
    """Without its pipes, after the `cd` that it needs."""
    decides_exit: bool
    is_last: bool
    """A bad exit code is most likely its own: nothing but `echo` and the like comes after it."""
    follows_check: bool


def facts_of(command: Command, *, root: str = "", throwaways: Collection[str] = ()) -> list[SeenCheck | SeenEdit]:
    """What one command line ran and changed, in order.

    `root` is the project's folder. `throwaways` are the paths of programs that use nothing of the product.
    """
    if key := _only_looks(command.line):
        return [SeenCheck(command.line[:_LONGEST_COMMAND], Purpose.READ, Result.PASSED, key, id=command.id)]
    line = parse(command.line)
    folder, facts = command.folder, list[SeenCheck | SeenEdit]()
    programs = {_stem(path) for path in throwaways}
    places, counted = _places(line), list[tuple[int, Purpose]]()
    for index, place in enumerate(places):
        simple = place.simple
        if simple.program == "cd" and simple.words[1:] and "$(" not in simple.words[1]:
            target = simple.words[1]
            folder = (target if target[:1] in "~$" else os.path.normpath(os.path.join(folder, target)))[:LONGEST_PATH]
            continue
        changes = shell_edits(simple, folder, root)
        programs |= {_stem(change.path) for change in changes if change.throwaway}
        purpose = Purpose.CHORE if changes and inline_code(simple) else purpose_of(simple)
        if purpose in (Purpose.RUN, Purpose.TEST) and _runs_one_of(programs, simple):
            purpose = Purpose.NOTHING
        if purpose is Purpose.REQUEST and any(host in simple.text for host in _REFERENCE_HOSTS):
            purpose = Purpose.READ
        made: list[SeenCheck | SeenEdit] = [change._replace(id=command.id) for change in changes]
        check = _check(command, place, purpose) if len(places) - index <= _MOST_CHECKS else None
        ran = [check._replace(folder=folder.removeprefix(f"{root}/"))] if check else []
        if check and check.summary:
            counted.append((len(facts) + len(made) * (purpose in TESTING), purpose_of(simple)))
        # A test run that rewrites its snapshots passes on what it wrote.
        facts += [*made, *ran] if purpose in TESTING else [*ran, *made]
    _untangle(facts, counted)
    # What could not be read may have changed anything.
    return facts if line.whole else [*facts, SeenEdit("", id=command.id)]


def _places(line: CommandLine) -> list[_Place]:
    """Commands are told apart by identity: a line may run the same one before and after an edit."""
    commands, deciding = line.commands, set(map(id, line.deciding))
    chains = {id(one): (each, each.commands[at:]) for each in line.pipelines for at, one in enumerate(each.commands)}
    purposes = [purpose_of(simple) for simple in commands]
    loud = [at for at, simple in enumerate(commands) if not simple.piped and purposes[at] is not Purpose.NOTHING]
    places, move, follows_check = [], "", False
    for at, simple in enumerate(commands):
        pipeline, chain = chains.get(id(simple), (None, (simple,)))
        alone = f"{move}{simple.text[:_LONGEST_COMMAND]}"[:_LONGEST_COMMAND]
        is_last = not loud or at >= loud[-1]
        places.append(_Place(simple, pipeline, chain, alone, id(simple) in deciding, is_last, follows_check))
        move = f"{simple.text[:_LONGEST_COMMAND]} && " if simple.program == "cd" else move
        follows_check |= purposes[at] in (Purpose.BUILD, Purpose.LINT, *TESTING)
    return places


def _only_looks(line: str) -> str:
    """The first two words of a line that plainly does nothing but read. Most lines do, and need no parser."""
    if len(line) > 2000 or "$(" in line or "`" in line:
        return ""
    bare = re.sub(r"'[^']*'|\"(?:[^\"\\]|\\.)*\"|2> ?(?:&1|/dev/null)", "_", line)
    if ">" in bare or "<" in bare or " -i" in bare or " --in-place" in bare:
        return ""
    key = ""
    for part in bare.replace("&", "|").replace(";", "|").replace("\n", "|").split("|"):
        words = part.split(None, 2)
        if words and words[0] not in ("cd", "echo"):
            name = " ".join(words[:2])
            if (words[0] not in _LOOKS and name not in _LOOKS) or (words[0] == "sed" and name != "sed -n"):
                return ""
            key = key or name[:80]
    return key


def check_of_tool(call: ToolUse) -> SeenCheck | None:
    """A browser, a query or a request shows behaviour; an editor's diagnostics are a lint; reading is structural."""
    name = call.name[-200:].lower()
    if name in ("read", "read_file", "grep", "glob", "read_many_files", "search_file_content", "grep_search"):
        purpose = Purpose.READ
    elif name in ("agent", "task", "invoke_agent") or name.endswith("wait_agent"):
        purpose = Purpose.NOTHING
    elif "diagnostics" in name:
        purpose = Purpose.LINT
    elif ("fetch" in name and re.search(r"//(?:localhost|127\.0\.0\.1)", str(call.arguments))) or (
        "_" in name and re.search(_OBSERVING_TOOLS, name) and not name.endswith(("close", "install", "_stop", "_list"))
    ):
        purpose = Purpose.REQUEST
    else:
        return None
    check = SeenCheck(
        call.name, purpose, Result.EMPTY if call.failed else Result.PASSED, call.name, repeatable=False, id=call.id
    )
    return (with_summary(check, call.output) if purpose is Purpose.REQUEST and "test" in name else None) or check


def _check(command: Command, place: _Place, purpose: Purpose) -> SeenCheck | None:
    simple, pipeline, chain = place.simple, place.pipeline, place.chain
    if purpose in (Purpose.READ, Purpose.CHORE, Purpose.FORMAT, Purpose.NOTHING):
        if simple.piped or (purpose is Purpose.NOTHING and purpose_of(simple) is purpose and not inline_code(simple)):
            return None
        check = SeenCheck(
            simple.text[:_LONGEST_COMMAND], purpose, Result.PASSED, " ".join(simple.words[:2])[:80], id=command.id
        )
        hooked = (
            simple.program == "git" and {"commit", "push"} & set(simple.words[:4]) and "\n" in command.output.strip()
        )
        return (with_summary(check, command.output) if hooked else None) or check
    logs = [name for part in chain for name in (*part.writes, *(operands(part.words) if part.program == "tee" else ()))]
    saved = re.search(r"saved to: (\S+)", command.output[:400]) if command.output.startswith("<persisted") else None
    log = os.path.basename(saved[1] if saved else logs[0] if logs else "")
    scope = scope_of(simple.words) if purpose in TESTING else SuiteScope.WHOLE
    check = SeenCheck(place.alone, purpose, Result.UNSEEN, key_of(simple, purpose), scope, log=log, id=command.id)
    check = check._replace(repeatable=len(check.command) < _LONGEST_COMMAND and not simple.stdin)
    if purpose in TESTING:
        check = check._replace(excludes=excludes(simple.words))
    else:
        said = f"{simple.text[:200]} {command.output[-1500:]}".lower()
        check = check._replace(tells_of_tests="test" in said or "pass" in said)
    own_code = place.decides_exit and (command.exit == 0 or place.is_last)
    # Silence from `| grep FAIL` is a result; silence from `> /dev/null; true` is none.
    hidden = len(command.output) < 40 and "/dev/null" in command.line.replace("2>/dev/null", "").replace(
        "2> /dev/null", ""
    )
    shown = bool(command.output.strip()) and not command.output.startswith("(Bash completed") and not hidden
    seen = shown or (
        not logs and not hidden and command.exit is not None and (len(chain) > 1 or purpose not in TESTING)
    )
    if (pipeline and pipeline.background) or (command.running and purpose is not Purpose.RUN):
        seen = False
    if purpose is Purpose.TEST and chain[1:2] and chain[1].program == "head" and shown:
        # The start of a run tells nothing of its end.
        seen = bool(re.search(r"(?i)\bok\b|pass|✓|success", command.output))
    if command.exit and not own_code and pipeline and pipeline.after == "&&" and place.follows_check:
        seen = False
    return with_result(check, command.output, command.exit if own_code else None, seen=seen)


def _untangle(facts: list[SeenCheck | SeenEdit], counted: list[tuple[int, Purpose]]) -> None:
    """Commands of one line share its output. The runner's count is the tests', and not that of a build beside them.

    `counted` has the index of each check that took the count, and what its command is for.
    """
    if len(counted) < 2:
        return
    between = facts[counted[0][0] : counted[-1][0]]
    mixed = any(isinstance(fact, SeenEdit) and fact.effect is EditEffect.BEHAVIOR for fact in between)
    tests = [index for index, purpose in counted if purpose in TESTING] or [index for index, _ in counted]
    for index, purpose in counted:
        if not isinstance(check := facts[index], SeenCheck):
            continue
        if index not in tests:
            facts[index] = check._replace(purpose=purpose, result=Result.PASSED, summary=None, numbers=(), detail="")
        elif mixed and index == tests[-1] and check.summary and check.summary.passed:
            # The line ran tests on two versions of the code, and the count adds up both.
            facts[index] = check._replace(result=Result.PASSED, summary=None, detail="")


def _runs_one_of(programs: Collection[str], simple: Simple) -> bool:
    if not programs or any("class" in word or "target" in word or "build/" in word for word in simple.words[1:3]):
        return False
    names = [*map(_stem, simple.words[:4]), *(simple.words[-1:] if simple.program == "java" else ())]
    return any(name in programs for name in names)


def _stem(path: str) -> str:
    return os.path.splitext(os.path.basename(path))[0] if "/" in path or "." in path else ""
