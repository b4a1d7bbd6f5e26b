"""Watching Go. The changed files are built with marks through `-overlay`, so the files on disk stay as they are.

`go tool cover` tells where the blocks of statements are. A check that asks for coverage itself is built from the files
on disk, and its profile is read instead.
"""

import json
import os
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from truepass.repo.reading import text_in
from truepass.shell import parse
from truepass.system.process import capture
from truepass.testruns.variables.go import own_go_flags
from truepass.verify.reach.events import Dependents, Events
from truepass.verify.reach.hunks import hunks
from truepass.verify.reach.watched import Insertion, Runtime, WatchedFile, with_insertions

_LEXEMES = rb"""(?s)"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|`[^`]*`|//[^\n]*|/\*.*?\*/"""
_COUNTER = rb"truepassCover\.Count\[(\d+)\] = 1;"
_COVER = r"(?<!\S)--?cover(profile|pkg|mode)?\b"
_BRACKETS = b" \t(){}[],"
# Outside every function, these lines do nothing until some code uses what they name.
_IDLE_LINE = rb"""\s*(func \w|package |import \(|(import )?([a-zA-Z]\w* )?"[^"]*"$)"""
_MARK = """
var truepassSeen{file} [{count}]bool
var truepassEvents{file} = [...]string{{{events}}}

//go:norace
func truepassRan{file}(mark int) {{
	if !truepassSeen{file}[mark] {{
		truepassSeen{file}[mark] = true
		truepassWrite{file}(mark)
	}}
}}

func truepassWrite{file}(mark int) {{
	flags := truepassOS.O_WRONLY | truepassOS.O_CREATE | truepassOS.O_APPEND
	if log, err := truepassOS.OpenFile({log}, flags, 0666); err == nil {{
		log.WriteString(truepassEvents{file}[mark])
		log.Close()
	}}
}}

func init() {{ truepassRan{file}(0) }}
"""


class _CoverBlock(NamedTuple):
    """Statements that run together. A place is a line and a column, both counted from 1."""

    start: tuple[int, int]
    end: tuple[int, int]
    offset: int
    """Where a statement can be inserted that runs with them."""

    @property
    def name(self) -> str:
        """As a cover profile spells it."""
        return "{}.{},{}.{}".format(*self.start, *self.end)


def watched_file(path: str, old: bytes, new: bytes) -> WatchedFile | None:
    """Return what to watch in the new version, or None if Go cannot tell its statements."""
    # An overlay is limited for cgo, and would hide a file that the check generates anew.
    found = None if re.search(rb'(?m)^(import)?\s*"C"|^// Code generated ', new) else _blocks_of(new)
    if found is None:
        return None
    source, blocks = found
    before, after = _code_lines(old), _code_lines(new)
    numbers, texts = list(after), list(after.values())
    changed: dict[int, _CoverBlock] = {}
    may_act_unrun = False
    for hunk in hunks(list(before.values()), texts):
        places = [place for place in hunk.new if texts[place].strip(_BRACKETS) not in (b"", b"else")]
        owners = {place: _statement_at(place, numbers, texts, blocks) for place in places}
        outside = [place for place, owner in owners.items() if not owner or re.match(rb"func |\s*case ", texts[place])]
        may_act_unrun |= len(hunk.old) not in (0, len(hunk.new)) or any(b"else" in texts[place] for place in hunk.new)
        may_act_unrun |= not all(re.match(_IDLE_LINE, texts[place]) for place in outside)
        if not hunk.new and hunk.new.start < len(texts):
            place = hunk.new.start if texts[hunk.new.start].strip(_BRACKETS) else hunk.new.start - 1
            owners[place] = _statement_at(place, numbers, texts, blocks)
        changed.update(filter(None, owners.values()))
    return WatchedFile(
        path=path,
        runtime=Runtime.GO,
        source=source,
        changed=frozenset(changed),
        alters_loading=may_act_unrun,
        edits_old_code=bool(old),
        crashes={line: [Insertion(block.offset, b'panic("crash");')] for line, block in changed.items()},
        blocks={line: block.name for line, block in changed.items()},
    )


def _blocks_of(source: bytes) -> tuple[bytes, list[_CoverBlock]] | None:
    """Return the source with the braces that make room for a statement before each `else if`, and its blocks."""
    if not shutil.which("go"):
        return None
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "file.go").write_bytes(source)
        command = ["go", "tool", "cover", "-mode=set", "-var=truepassCover", "file.go"]
        try:
            done = capture(command, cwd=folder, env=os.environ | {"GOFLAGS": "", "GOTOOLCHAIN": "local"}, timeout=60)
        except OSError:
            return None
    counted, has_table, table = done.stdout.partition(b"\n")[2].rpartition(b"\nvar truepassCover = ")
    if not has_table:
        return None
    pieces, offsets, size = re.split(_COUNTER, counted), {}, 0
    for text, counter in zip(pieces[::2], pieces[1::2], strict=False):
        size += len(text)
        offsets[counter] = size
    blocks = []
    for first, last, packed, counter in re.findall(rb"(\d+), (\d+), 0x(\w+), // \[(\d+)\]", table):
        end_column, start_column = divmod(int(packed, 16), 2**16)
        blocks.append(_CoverBlock((int(first), start_column), (int(last), end_column), offsets[counter]))
    return b"".join(pieces[::2]), blocks


def _code_lines(source: bytes) -> dict[int, bytes]:
    """Return the lines that hold code, by number and without comments. One that ends inside a string gets a `+`."""

    def without_comment(found: re.Match[bytes]) -> bytes:
        if found[0].startswith(b"/") and not found[0].startswith((b"//go:", b"// +build")):
            return re.sub(rb"[^\n]", b" ", found[0])
        return found[0].replace(b"\n", b"+\n")

    lines = enumerate(re.sub(_LEXEMES, without_comment, source).split(b"\n"), 1)
    return {number: text.rstrip() for number, text in lines if text.strip()}


def _statement_at(
    place: int, numbers: Sequence[int], texts: Sequence[bytes], blocks: Sequence[_CoverBlock]
) -> tuple[int, _CoverBlock] | None:
    """Return the line on which the statement starts that holds the code line at this place, and its block."""
    line = numbers[place]
    first = (line, len(texts[place]) - len(texts[place].lstrip(_BRACKETS)) + 1)
    around = max((block for block in blocks if block.start <= first < block.end), default=None)
    # The head of a function or a case stands for the block that it opens.
    block = around or min((block for block in blocks if block.start[0] == line), default=None)
    if block is None:
        return None
    while place > 0 and block.start < (numbers[place - 1], len(texts[place - 1])):
        # Go ends a statement at the end of a line that ends like this.
        if re.search(rb"""[\w)\]}"'`\x80-\xff]$|\+\+$|--$""", texts[place - 1]):
            break
        place -= 1
    return numbers[place], block


class GoRun:
    """Prepares the check's Go commands, which start in `cwd`, and adds to the events what only the host can know."""

    def __init__(self, files: Sequence[WatchedFile], commands: Sequence[str], *, folder: Path, cwd: Path) -> None:
        self._files, self._folder, self._cwd = files, folder, cwd
        self._started = folder.stat().st_ctime_ns
        words = [simple.words for line in commands for simple in parse(line).commands]
        self._builds = [each for each in words if each[:2] in (("go", "test"), ("go", "run"))]
        self._options = " ".join(word for each in words for word in each)
        self._profile: Path | None = None
        self._is_marked = False

    def write_overlay(self, root: Path, with_own_ports: Callable[[str], str]) -> None:
        """The marked files come from git, so they still name the ports that the copy's files had replaced."""
        replaced: dict[str, str] = {}
        for number, file in enumerate(self._files):
            marked = self._folder / f"{number}.go"
            text = os.fsdecode(_marked(file, number, self._folder / "go.jsonl"))
            marked.write_bytes(os.fsencode(with_own_ports(text)))
            replaced |= {f"{top}/{file.path}": str(marked) for top in (root, os.path.realpath(root))}
        (self._folder / "overlay.json").write_text(json.dumps({"Replace": replaced}), encoding="utf-8")

    def variables(self, env: Mapping[str, str]) -> dict[str, str]:
        flags = own_go_flags(env)
        options = " ".join([*flags, self._options])
        # GOFLAGS is split at spaces.
        if "-overlay" in options or "-fuzz" in options or re.search(r"\s", str(self._folder)):
            return {}
        if not re.search(_COVER, options):
            self._is_marked = True
            flags.append(f"-overlay={self._folder / 'overlay.json'}")
        elif len(self._builds) == 1 and re.search(_COVER, " ".join([*flags, *self._builds[0]])):
            named = re.search(r"-coverprofile[= ](\S+)", options)
            self._profile = self._cwd / named[1] if named else self._folder / "cover.out"
            flags += [] if named else [f"-coverprofile={self._profile}"]
        return {"GOFLAGS": " ".join(flags)}

    def complete(self, events: Events) -> None:
        if self._is_marked and self._builds:
            # A program that holds no changed file cannot say that it ran.
            events.runtimes.add(Runtime.GO)
        if not self._profile or not self._profile.is_file() or self._profile.stat().st_ctime_ns < self._started:
            return
        rows = re.findall(r"(?m)^(.*)/([^/]+):(\S+) \d+ (\d+)$", text_in(self._profile))
        # Without `-coverpkg`, a package's count leaves out what the tests of other packages ran of it.
        is_whole = "-coverpkg" in self._options or len({package for package, *_ in rows}) == 1
        listed = {(name, block) for _, name, block, _ in rows}
        covered = {(name, block) for _, name, block, count in rows if count != "0"}
        events.runtimes.add(Runtime.GO)
        for file in self._files:
            blocks = {line: (os.path.basename(file.path), block) for line, block in file.blocks.items()}
            events.visible[file.path] = set(file.changed)
            events.ran[file.path] = {Dependents(): {line for line, block in blocks.items() if block in covered}}
            if not is_whole or not listed.issuperset(blocks.values()):
                events.blind.add(file.path)


def _marked(file: WatchedFile, number: int, log: Path) -> bytes:
    """Return the file with a mark in each changed block. No line moves."""
    lines_at: dict[int, list[int]] = {}
    for line, (crash,) in file.crashes.items():
        lines_at.setdefault(crash.offset, []).append(line)
    loaded = [{"runtime": Runtime.GO}, {"file": file.path, "watched": sorted(file.changed)}]
    events = ["".join(f"{json.dumps(event)}\n" for event in loaded)]
    insertions = [Insertion(next(_ends_of_package_clause(file.source)), b'; import truepassOS "os"')]
    for offset, lines in sorted(lines_at.items()):
        insertions.append(Insertion(offset, f"truepassRan{number}({len(events)});".encode()))
        events.append(json.dumps({"file": file.path, "ran": lines}) + "\n")
    quoted = {"events": ", ".join(map(json.dumps, events)), "log": json.dumps(str(log), ensure_ascii=False)}
    return with_insertions(file.source, insertions) + os.fsencode(
        _MARK.format(file=number, count=len(events), **quoted)
    )


def _ends_of_package_clause(source: bytes) -> Iterator[int]:
    return (found.end() for found in re.finditer(_LEXEMES + rb"|(package\s+[\w\x80-\xff]+)", source) if found[1])
