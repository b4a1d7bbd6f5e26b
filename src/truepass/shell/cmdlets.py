"""PowerShell's cmdlets and Windows' program names, as the Unix commands that the other rules know."""

import re

from truepass.shell.parser import Simple

_LIKE = {
    "cd": "set-location sl chdir cd",
    "pushd": "push-location",
    "popd": "pop-location",
    "grep": "select-string sls where-object where ? findstr",
    "cat": "gc type gci dir select foreach % ft fl measure sort",
    "echo": "start-sleep sleep set-strictmode import-module exit throw return echo write param",
    "tee": "set-content add-content out-file tee-object",
    "rm": "remove-item del ri erase",
    "cp": "copy-item copy",
    "mv": "move-item rename-item move ren",
    "curl": "invoke-webrequest invoke-restmethod iwr irm",
    "Invoke-Pester": "invoke-pester",
}
_PROGRAMS = {name: program for program, names in _LIKE.items() for name in names.split()}
# Any other cmdlet is told by its verb: it looks, prints, or does a chore.
_VERBS = {
    "cat": "get select sort measure format convertto convertfrom test resolve join split compare group foreach out",
    "echo": "write wait clear",
    "touch": "new set stop restart remove add install uninstall update expand compress export register enable disable",
}
_BY_VERB = {verb: program for program, verbs in _VERBS.items() for verb in verbs.split()}
_SWITCHES = ("-force", "-recurse", "-nonewline", "-append", "-passthru", "-wait", "-nonewwindow", "-usebasicparsing")
_PLACES = ("-path", "-literalpath", "-filepath", "-destination", "-newname", "-uri")


def as_unix(command: Simple) -> Simple:
    """Return the command with the words of the program that does its job. Its text stays as it was written."""
    first, *rest = command.words
    name = first.lower()
    if name == "cmd" and rest[1:] and rest[0].lower() == "/c":
        return as_unix(command._replace(words=tuple(" ".join(rest[1:]).split()) or ("echo",)))
    verb = name.partition("-")[0] if re.fullmatch(r"[a-z]+-[a-z]+", name) else ""
    program = _PROGRAMS.get(name) or _BY_VERB.get(verb)
    if not program and name != "start-process":
        return command._replace(words=(re.sub(r"(?i)\.(?:exe|cmd|bat)$", "", first), *rest))
    operands, named = _arguments(rest)
    if name == "start-process":
        words = (*operands[:1], *re.split(r"[ ,]+", named.get("-argumentlist", " ".join(operands[1:]))))
        return command._replace(words=tuple(filter(None, words)) or ("echo",))
    if name in ("select-object", "select") and named.keys() & {"-first", "-last"}:
        program = "head" if "-first" in named else "tail"
    elif program == "tee":
        text = named.get("-value") or next(iter(operands[1:]), "")
        appends = name == "add-content" or "-append" in named
        operands = [*(["-a"] if appends else []), *operands[:1]]
        command = command._replace(stdin=text)
    elif program in ("rm", "cp", "mv"):
        operands = [path for each in operands for path in each.split(",") if path]
    return command._replace(words=(str(program), *operands), cmdlet=name != "findstr")


def _arguments(words: list[str]) -> tuple[list[str], dict[str, str]]:
    """Return a cmdlet's operands, with the paths that it was given by name, and its other parameters."""
    operands, named, rest = [], {}, iter(words)
    for word in rest:
        name = word.lower()
        if not re.match(r"-[a-z]", name):
            operands.append(word)
        elif name in _SWITCHES or ":" in name:
            named[name] = ""
        elif name in _PLACES:
            operands.append(next(rest, ""))
        else:
            named[name] = next(rest, "")
    return operands, named
