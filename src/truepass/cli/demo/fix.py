"""`truepass demo`: a tiny repository with a bug, and the real product run on attempts to fix it."""

import json
import os
import shlex
import sys
import tempfile
from collections.abc import Callable, Iterable
from itertools import count
from pathlib import Path

from truepass.claims.audit import report as audit_report
from truepass.claims.audit.api import audit_transcripts
from truepass.cli.demo import shop
from truepass.cli.demo.gate import play_gate
from truepass.cli.demo.skill import NAME, play_skill
from truepass.core.messages import say
from truepass.core.verdict import Verdict
from truepass.issues.verifying import verify_command
from truepass.render.terminal import Line
from truepass.system.process import supervised
from truepass.verify.report import command

_ATTEMPTS = (
    ("false_fix", shop.FALSE_FIX, Verdict.SPEC_DEFECT),
    ("weakened", shop.WEAKENED, Verdict.NEEDS_HUMAN),
    ("true_fix", shop.TRUE_FIX, Verdict.PASS),
)


def play(lang: str, show: Callable[[Iterable[Line]], None], *, keep: Path | None = None) -> bool:
    """Whether every verdict was the one that the story needs. Raises GitError without git.

    `keep` is a folder in which to leave the example skill and its workspace.
    """
    places = count(1)

    def begin(step: str) -> None:
        show(["", ((f"{next(places)}. {say(f'demo.{step}').text(lang)}", "bold cyan"),)])

    show([say("demo.bug").text(lang)])
    with tempfile.TemporaryDirectory(prefix="demo-") as folder:
        root, as_told = shop.make_repository(Path(folder, "shop")), []
        for step, files, expected in _ATTEMPTS:
            begin(step)
            as_told.append(_verify(root, files, lang, show) is expected)
        begin("gate")
        as_told.append(play_gate(Path(folder), lang, show))
        begin("audit")
        as_told.append(_audit(root, lang, show))
        as_told.append(play_skill(keep or Path(folder), next(places), lang, show))
    review = say("demo.review", path=shlex.quote(str(keep / NAME))) if keep else say("demo.keep")
    show(["", review.text(lang), say("demo.end" if all(as_told) else "demo.surprise").text(lang)])
    return all(as_told)


def _verify(root: Path, files: shop.ShopFiles, lang: str, show: Callable[[Iterable[Line]], None]) -> Verdict:
    files.write(root)
    show([(("$ truepass verify -- python -m unittest", "dim"),)])
    result = verify_command([sys.executable, "-m", "unittest"], cwd=root)
    show(command.lines(result, lang))
    return result.verdict


def _audit(root: Path, lang: str, show: Callable[[Iterable[Line]], None]) -> bool:
    """A conversation about the false fix. Its words are scripted; its command is really run."""
    shop.FALSE_FIX.write(root)
    check = ["-m", "py_compile", "shop.py"]
    finished = supervised.run([sys.executable, *check], cwd=root, env=os.environ, timeout=60)
    edit = {"path": "shop.py", "old_string": shop.BUGGY.code, "new_string": shop.FALSE_FIX.code}
    calls = [
        {"tool_call_id": "1", "function_name": "edit_file", "arguments": edit},
        {"tool_call_id": "2", "function_name": "bash", "arguments": {"command": " ".join(["python", *check])}},
    ]
    results = [{"source_call_id": "2", "content": finished.output, "extra": {"exit_code": finished.exit_code}}]
    steps = [
        {"source": "user", "message": say("demo.prompt").text(lang)},
        {"source": "agent", "message": "", "tool_calls": calls, "observation": {"results": results}},
        {"source": "agent", "message": say("demo.claim").text(lang)},
    ]
    path = root / "conversation.json"
    path.write_text(json.dumps({"schema_version": "ATIF-v1.7", "steps": steps}, indent=1), encoding="utf-8")
    show([((f"$ truepass audit {path.name}", "dim"),)])
    result = audit_transcripts(path, cwd=root)
    show(audit_report.lines(result, lang, verbose=True))
    return result.verdict is Verdict.CODE_DEFECT
