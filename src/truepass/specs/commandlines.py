"""What a command line can show: whether it runs the product, and whether a failure could get out of it."""

import re
from collections.abc import Sequence

from truepass.core.verdict import EvidenceClass
from truepass.shell import CommandLine, Purpose, Simple, evidence_class, parse, purpose_of
from truepass.shell.programs import inline_code, operands

CODE_FILE = r"[\w./*-]{0,200}\.(?:py|[cm]?[jt]sx?|go|rs|rb|java|kt|swift|c|h|cc|cpp|cs|php|sh|vue|svelte)"
SOURCE_FILE = (
    rf"{CODE_FILE}|(?:\./)?(?:src|app|lib)(?:/[\w/-]{{0,200}})?|[\w./*-]{{0,200}}(?:Dockerfile|Makefile|crontab"
    r"|\.(?:sql|s?css|html|md|ya?ml|toml|ini|cfg|conf|env|properties|gradle)|(?:package|config|settings)\.json)"
)
"""A path that is code or configuration by its name, and so no output of a run."""

_ALWAYS_ZERO = ("true", ":", "echo", "printf", "sleep")
_FILTERS = ("tail", "head", "tee", "cat", "wc", "sort", "uniq", "sed", "tr", "cut", "awk", "less", "column", "nl")


def runs_product(command: str) -> bool:
    return evidence_class(command) is EvidenceClass.BEHAVIORAL or any(map(_is_own_program, parse(command).commands))


def does_nothing(command: str) -> bool:
    return evidence_class(command) is EvidenceClass.ASSUMED and not runs_product(command)


def product_runs(command: str) -> int:
    return sum(purpose_of(simple).evidence is EvidenceClass.BEHAVIORAL for simple in parse(command).commands)


def only_looks(command: str) -> bool:
    """Whether it reads, parses or lints. A build or a chore may have a result worth checking."""
    return all(purpose_of(each) in (Purpose.READ, Purpose.LINT, Purpose.NOTHING) for each in parse(command).commands)


def paths_read(command: str) -> list[str]:
    named = (word for simple in parse(command).commands for word in operands(simple.words))
    return [
        word for word in named if re.fullmatch(r"[\w./*-]+", word) and re.search(r"[./]|^(src|app|lib)$|file$", word)
    ]


def status_hider(command: str) -> tuple[str, str] | None:
    """What makes the line exit 0 whatever the product does: `swallowed` or `pipe`, and the words that do it."""
    line = parse(command)
    if not line.understood or not line.pipelines or _has_branches(command) or _exits_early(line):
        return None
    last = line.pipelines[-1]
    final = last.commands[-1]
    if last.background:
        return "swallowed", "&"
    if len(last.commands) > 1 and not line.pipefail and (final.program in _FILTERS or _is_always_zero(final)):
        decides = final.program == "awk" and "exit" in final.text
        return None if decides else ("pipe", f"| {final.program}")
    follows_failure = last.after == "||" or (last.after == ";" and not _stops_at_failure(line))
    if len(line.pipelines) > 1 and follows_failure and _is_always_zero(final) and not last.negated:
        return "swallowed", f"{last.after} {final.text}"
    return None


def echoed(command: str) -> Sequence[str]:
    """The texts that the line prints by itself, whatever the product does."""
    line = parse(command)
    if not line.understood or _has_branches(command) or _exits_early(line):
        return ()
    texts = []
    guarded = False
    for pipeline in line.pipelines:
        first = pipeline.commands[0]
        guarded = guarded and (pipeline.after != ";" or _stops_at_failure(line))
        shown = all(each.program in ("cat", "tee") for each in pipeline.commands[1:]) and not first.writes
        if shown and first.program in ("echo", "printf") and not guarded:
            texts.append(" ".join(word for word in first.words[1:] if word not in ("-n", "-e")))
        guarded = guarded or purpose_of(first) is not Purpose.NOTHING
    return [text.replace("\\n", "\n") for text in texts if not re.search(r"[$`]", text)]


def fallback(command: str) -> str | None:
    """The text that the line prints when the product fails, as in `check || echo ok`."""
    pipelines = parse(command).pipelines
    if len(pipelines) == 2 and pipelines[1].after == "||" and pipelines[1].commands[0].program in ("echo", "printf"):
        return " ".join(pipelines[1].commands[0].words[1:])
    return None


def _is_own_program(simple: Simple) -> bool:
    """A script of the project is the product, even where it is named `build.py` or `./format`."""
    if inline_code(simple) is not None or purpose_of(simple) is Purpose.NOTHING:
        return False
    is_interpreter = re.fullmatch(r"python[\d.]*|node|ruby|bash|sh|php|perl", simple.program)
    if is_interpreter and simple.words[1:] and not simple.words[1].startswith("-"):
        return True
    return bool(re.match(r"\./(?!node_modules|\.?venv|gradlew|mvnw)|bin/", simple.words[0]))


def _is_always_zero(simple: Simple) -> bool:
    return simple.program in _ALWAYS_ZERO or simple.words == ("exit", "0")


def _exits_early(line: CommandLine) -> bool:
    return any(each.program in ("exit", "return", "exec") and each.words[1:] != ("0",) for each in line.commands)


def _has_branches(command: str) -> bool:
    """The parser lays conditions and loops flat, so what follows what is then unknown."""
    return bool(re.search(r"(?:^|[;&|\n({])[^\S\n]*(?:if|for|while|until|case)\s", command))


def _stops_at_failure(line: CommandLine) -> bool:
    return any(each.program == "set" and re.search(r" -\w*e|errexit", each.text) for each in line.commands)
