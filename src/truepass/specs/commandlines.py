"""What a command line can show: whether it runs the product, and whether a failure could get out of it."""

import re
from typing import NamedTuple

from truepass.core.verdict import EvidenceClass
from truepass.shell import CommandLine, Pipeline, Purpose, Simple, evidence_class, parse, purpose_of
from truepass.shell.programs import inline_code, operands

CODE_FILE = r"[\w./*-]{0,200}\.(?:py|[cm]?[jt]sx?|go|rs|rb|java|kt|swift|c|h|cc|cpp|cs|php|sh|vue|svelte)"
"""The path of a file of code, by its ending."""
SOURCE_FILE = (
    rf"{CODE_FILE}|(?:\./)?(?:src|app|lib)(?:/[\w/-]{{0,200}})?|[\w./*-]{{0,200}}(?:Dockerfile|Makefile|crontab"
    r"|\.(?:sql|s?css|html|md|ya?ml|toml|ini|cfg|conf|env|properties|gradle)|(?:package|config|settings)\.json)"
)
"""A path that is code or configuration by its name, and so no output of a run."""

_ALWAYS_ZERO = ("true", ":", "echo", "printf", "sleep")
_FILTERS = ("tail", "head", "tee", "cat", "wc", "sort", "uniq", "sed", "tr", "cut", "awk", "less", "column", "nl")


class StatusHider(NamedTuple):
    """The part of a command line that makes it exit 0 whatever the product does."""

    phrase: str
    """The `lint` phrase that explains it."""
    words: str


def runs_product(command: str) -> bool:
    return evidence_class(command) is EvidenceClass.BEHAVIORAL or any(map(_is_own_program, parse(command).commands))


def does_nothing(command: str) -> bool:
    """Whether the line is only such commands as `true` and `echo`."""
    return evidence_class(command) is EvidenceClass.ASSUMED and not runs_product(command)


def product_runs(command: str) -> int:
    """Count the commands of the line that exercise the product."""
    return sum(purpose_of(simple).evidence is EvidenceClass.BEHAVIORAL for simple in parse(command).commands)


def only_looks(command: str) -> bool:
    """Whether the line only reads, parses or lints. A build or a chore may have a result worth checking."""
    return all(purpose_of(each) in (Purpose.READ, Purpose.LINT, Purpose.NOTHING) for each in parse(command).commands)


def paths_read(command: str) -> list[str]:
    """Return the operands that look like paths, such as `app.py`, `src` and `Dockerfile`."""
    named = (word for simple in parse(command).commands for word in operands(simple.words))
    return [
        word for word in named if re.fullmatch(r"[\w./*-]+", word) and re.search(r"[./]|^(src|app|lib)$|file$", word)
    ]


def status_hider(command: str) -> StatusHider | None:
    """Find what keeps a failure from reaching the exit code: a last `&`, a filter such as `| tail`, or `|| true`."""
    line = parse(command)
    if not line.pipelines or not _runs_straight_through(command, line):
        return None
    last = line.pipelines[-1]
    final = last.commands[-1]
    if last.background:
        return StatusHider("cannot_fail.swallowed", "&")
    if len(last.commands) > 1 and not line.pipefail and (final.program in _FILTERS or _is_always_zero(final)):
        sets_status = final.program == "awk" and "exit" in final.text
        return None if sets_status else StatusHider("cannot_fail.pipe", f"| {final.program}")
    if _ends_well_after_failure(line):
        return StatusHider("cannot_fail.swallowed", f"{last.after} {final.text}")
    return None


def _ends_well_after_failure(line: CommandLine) -> bool:
    """Whether the last command runs even after a failure, and always exits 0."""
    last = line.pipelines[-1]
    follows_failure = last.after == "||" or (last.after == ";" and not _stops_at_failure(line))
    return len(line.pipelines) > 1 and follows_failure and _is_always_zero(last.commands[-1]) and not last.negated


def own_output(command: str) -> list[str]:
    """Return the texts that the line prints by itself, even when the product fails."""
    fallback = _fallback(command)
    return [*_echoed(command), fallback] if fallback else _echoed(command)


def _echoed(command: str) -> list[str]:
    """Return the fixed texts that the line prints whatever the product does."""
    line = parse(command)
    if not _runs_straight_through(command, line):
        return []
    texts = []
    depends_on_product = False
    for pipeline in line.pipelines:
        if pipeline.after == ";" and not _stops_at_failure(line):
            depends_on_product = False
        first = pipeline.commands[0]
        if _prints_its_words(pipeline) and not depends_on_product:
            texts.append(" ".join(word for word in first.words[1:] if word not in ("-n", "-e")))
        if purpose_of(first) is not Purpose.NOTHING:
            depends_on_product = True
    return [text.replace("\\n", "\n") for text in texts if not re.search(r"[$`]", text)]


def _prints_its_words(pipeline: Pipeline) -> bool:
    first, *rest = pipeline.commands
    is_shown = not first.writes and all(each.program in ("cat", "tee") for each in rest)
    return is_shown and first.program in ("echo", "printf")


def _fallback(command: str) -> str | None:
    """Return the text that the line prints when the product fails, as in `check || echo ok`."""
    pipelines = parse(command).pipelines
    if len(pipelines) == 2 and pipelines[1].after == "||" and pipelines[1].commands[0].program in ("echo", "printf"):
        return " ".join(pipelines[1].commands[0].words[1:])
    return None


def _is_own_program(simple: Simple) -> bool:
    """Whether the command runs a script of the project. That is the product, even if it is named `./format`."""
    if inline_code(simple) is not None or purpose_of(simple) is Purpose.NOTHING:
        return False
    is_interpreter = re.fullmatch(r"python[\d.]*|node|ruby|bash|sh|php|perl", simple.program)
    if is_interpreter and simple.words[1:] and not simple.words[1].startswith("-"):
        return True
    return bool(re.match(r"\./(?!node_modules|\.?venv|gradlew|mvnw)|bin/", simple.words[0]))


def _is_always_zero(simple: Simple) -> bool:
    return simple.program in _ALWAYS_ZERO or simple.words == ("exit", "0")


def _runs_straight_through(command: str, line: CommandLine) -> bool:
    """Whether the commands run in the order written, so that the last one decides the exit code."""
    return line.understood and not _has_branches(command) and not _exits_early(line)


def _exits_early(line: CommandLine) -> bool:
    return any(each.program in ("exit", "return", "exec") and each.words[1:] != ("0",) for each in line.commands)


def _has_branches(command: str) -> bool:
    """Whether the line has a condition or a loop. The parser lays those flat, which hides what follows what."""
    return bool(re.search(r"(?:^|[;&|\n({])[^\S\n]*(?:if|for|while|until|case)\s", command))


def _stops_at_failure(line: CommandLine) -> bool:
    """Whether the line has `set -e`."""
    return any(each.program == "set" and re.search(r" -\w*e|errexit", each.text) for each in line.commands)
