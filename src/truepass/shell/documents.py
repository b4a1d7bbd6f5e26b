"""Taking here-documents out of a command line, since the grammar rejects common forms such as `<<EOF 2>&1 | tail`."""

import re
from collections import defaultdict, deque

_NAME = "truepass-here-document-"
# `<<EOF`, `<<-EOF` or `<<'EOF'`, but not the here-string `<<<`.
_MARKER = r"(?<!<)<<-?[ \t]*(['\"]?)\\?([A-Za-z_][\w.-]*)\1"
# A word alone on its line, or before the `)` that closes a substitution.
_TERMINATOR = r"\n[ \t]*+([A-Za-z_][\w.-]*+)[ \t\r]*+(?=\n|\)|$)"


def lift_documents(command: str) -> tuple[str, dict[str, str]]:
    """Return the command with each here-document replaced by `< NAME`, and the documents' texts by those names."""
    documents: dict[str, str] = {}
    if "<<" not in command:
        return command, documents
    terminators = defaultdict[str, deque[tuple[int, int]]](deque)
    for line in re.finditer(_TERMINATOR, command):
        terminators[line[1]].append(line.span())
    pieces, position, marker = [], 0, re.compile(_MARKER)
    while (first := marker.search(command, position)) and (line_end := command.find("\n", first.end())) >= 0:
        # The bodies follow the line, one after another.
        body = line_end
        for found in marker.finditer(command, first.start(), line_end):
            ends = terminators[found[2]]
            while ends and ends[0][0] < body:
                ends.popleft()
            if ends:
                name = f"{_NAME}{len(documents)}"
                documents[name] = command[body + 1 : ends[0][0] + 1]
                pieces += [command[position : found.start()], f"< {name}"]
                position, body = found.end(), ends[0][1]
        pieces.append(command[position:line_end])
        position = body
    return "".join(pieces) + command[position:], documents


def as_written(text: str) -> str:
    """Return a part of a lifted command with `<<EOF` in the place of the names that `lift_documents` made up."""
    return re.sub(rf"< {_NAME}\d+", "<<EOF", text) if _NAME in text else text
