"""PowerShell's lines are read as the checks and the edits that bash's would be."""

import pytest

from truepass.agents.trace import Command
from truepass.evidence.conversation.commands import facts_of
from truepass.evidence.conversation.facts import SeenEdit
from truepass.evidence.conversation.layout import ProjectLayout
from truepass.shell import Purpose

QUIET = (Purpose.READ, Purpose.CHORE, Purpose.NOTHING)


@pytest.mark.parametrize(
    ("line", "code", "expected"),
    [
        ("cd web; npm test 2>&1 | Select-Object -Last 20", 1, ["web: npm test errored"]),
        (r"cd C:\dev\shop\web; $env:CI='1'; npx.cmd vitest run | Out-String", 0, ["web: vitest run passed"]),
        (r"& 'C:\Program Files\Go\bin\go.exe' test ./...; Write-Host done", 1, [": go test ./... errored"]),
        (r".\gradlew.bat test `" + "\n  --info", 0, [": gradlew test passed"]),
        ("$out = pytest -q 2>&1; if ($LASTEXITCODE -ne 0) { exit 1 }", 1, [": pytest errored"]),
        ("foreach ($n in 1..2) { cargo test | Select-String ok }", 0, [": cargo test passed"]),
        ('powershell.exe -NoProfile -Command "dotnet build | Out-Null"', 0, [": dotnet build passed"]),
        ("git commit -m @'\nnpm test\nit's fixed\n'@", 0, []),
        (r"Get-Content src\a.py | Select-String total; Get-ChildItem | % { $_.Name }; Test-Path x", 0, []),
        (r"(Get-Content src\a.py) -replace 'a', 'b' | Set-Content -Encoding utf8 src\a.py", 0, ["edit src/a.py"]),
        (r"$p = 'C:\dev\shop\src\a.py'; [IO.File]::WriteAllText($p, $text)", 0, ["edit src/a.py"]),
        (r"Remove-Item -Force -Path .\src\a.py, .\src\b.py", 0, ["edit src/a.py", "edit src/b.py"]),
        # Bash that only mentions PowerShell.
        ("grep 'x | Set-Content a.py' notes.ps1 && ./check.sh", 0, [": check.sh passed"]),
    ],
)
def test_a_line_of_powershell_gives_its_checks_and_edits(line, code, expected):
    facts = facts_of(Command(line, "some output", code), ProjectLayout("C:\\dev\\shop"))
    found = [
        f"edit {fact.path}" if isinstance(fact, SeenEdit) else f"{fact.folder}: {fact.key} {fact.result}"
        for fact in facts
        if isinstance(fact, SeenEdit) or fact.purpose not in QUIET
    ]
    assert found == expected
