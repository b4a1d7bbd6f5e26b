"""Telling PowerShell from bash by a line's own syntax, since neither the hook nor the ledger keeps a shell's name.

A line that shows neither, such as `cd web; npm test`, means the same in both.
"""

import re

_VERBS = (
    "Get|Set|Select|Where|ForEach|Sort|Measure|Format|Out|Write|Test|Invoke|New|Remove|Copy|Move|Rename|Add|Start|Stop"
    "|Push|Pop|Tee|Join|Split|Resolve|Import|Compare|ConvertTo|ConvertFrom"
)
# Most lines have none of these, and need no closer look.
_CUE = r"-[A-Z][a-z]|\$(?:[Ee]nv:|LAST|null|\w+ +=)|@['\"]\r?\n|[:.]\\|\]::|& ['\"]|\.cmd| `\r?\n"
# A quote that is never closed runs to the end, which keeps the time linear.
_QUOTED = r"""(?s)@(['"])\r?\n.*?(?:\n\1(?=@)|\Z)|'[^']*+'?|"(?:[^"\\]|\\.)*+"?|(?<!\S)#[^\n]*+"""
_POWERSHELL = (
    # A cmdlet, a call of .NET or an assignment, where a command can stand.
    rf"(?m)(?:^|[|;&({{=])[ \t]*+(?:(?:{_VERBS})-[A-Z]|\[[\w.]+\]::|\$\w+[ \t]+=[ \t])"
    # A variable, a here-string, a continued line, a path of Windows, a call with `&`, and npm's own script there.
    r"|\$[Ee]nv:\w|\$LASTEXITCODE|> ?\$null\b|''@| `\r?$|(?:^|\s)(?:[A-Z]:|\.\.?)\\\w|(?:^|;)[ \t]*+& ''"
    r"|\b(?:npm|npx|pnpm|yarn)\.cmd\b"
)
_BASH = r"(?m)^[ \t]*+(?:export )?\w+=|/dev/null| \\$|; (?:do|then)\b"


def is_powershell(line: str) -> bool:
    """Whether the line has PowerShell's own syntax outside its quotes, and none of bash's."""
    # A here-document is bash's, and may hold any text.
    if not re.search(_CUE, line) or re.search(r"<<-? ?['\"\\A-Z]", line):
        return False
    syntax = re.sub(_QUOTED, "''", line)
    return bool(re.search(_POWERSHELL, syntax)) and not re.search(_BASH, syntax)
