"""Wall time of `truepass status`, and of the hooks that recall, with 100,000 entries in the ledger and many records.

python benchmarks/status_speed.py

Target: 0.3 s for `status`.
"""

import json
import random
import sqlite3
import statistics
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from hook_speed import HOOK, Session

from truepass.core.words.terms import keys_of

ENTRIES, CLAIMS, RECORDS, REPEATS = 100_000, 5000, 100, 11
TRUEPASS = HOOK[0]
CHECK = [sys.executable, "-B", "-c", "import calc; assert calc.add(1, 2) == 3"]


def fill(session):
    """A third of the entries are checks for the open issue, which is the worst case for `status`."""
    session.run([TRUEPASS, "issue", "open", "old", "--symptom", "SYMPTOM"])
    session.run([TRUEPASS, "issue", "note", "--cause", "a minus", "--fix", "a plus", "--risk", "floats"])
    session.turn()
    (session.root / "calc.py").write_text("def add(a, b):\n    return a + b\n")
    session.run([TRUEPASS, "run", "--issue", "old", "--", *CHECK])
    session.run([TRUEPASS, "issue", "close"])
    lines = (Path(__file__).with_name("recall_pairs") / "tuning.tsv").read_text(encoding="utf-8").splitlines()
    symptoms = [text for line in lines[1:] for text in line.split("\t")[1:]]
    folder = session.root / ".truepass/issues"
    record = (folder / "old-verification.md").read_text()
    for number in range(RECORDS):
        (folder / f"bug{number}-verification.md").write_text(record.replace("SYMPTOM", symptoms[number]), "utf-8")
    session.run([TRUEPASS, "issue", "open", "sums", "--symptom", "add() gives wrong sums"])
    session.run([TRUEPASS, "run", "--", *CHECK])
    (session.root / "calc.py").write_text("def add(a, b):\n    # Adds.\n    return a + b\n")
    columns = "at, kind, fingerprint, tree, session, issue, data"
    with closing(sqlite3.connect(session.root / ".truepass/local/ledger.sqlite")) as ledger, ledger:
        newest = f"SELECT {columns} FROM entries WHERE kind = ? ORDER BY id DESC LIMIT 1"
        rows = [ledger.execute(newest, (kind,)).fetchone() for kind in ("prompt", "command", "run")]
        rows = [(*row[:4], row[4] and "earlier", *row[5:]) for row in rows] * ((ENTRIES - CLAIMS) // 3)
        for number, text in enumerate(random.Random(0).choices(symptoms, k=CLAIMS)):
            data = {"request": text, "claim": "Fixed.", "cause": text, "finding": "backed", "issue": ""}
            rows.append(
                (
                    time.time(),
                    "claim",
                    None,
                    None,
                    str(number),
                    None,
                    json.dumps(data | {"keys": " ".join(keys_of(text))}),
                )
            )
        ledger.executemany(f"INSERT INTO entries ({columns}) VALUES (?, ?, ?, ?, ?, ?, ?)", rows)


def milliseconds(call):
    started = time.perf_counter()
    call()
    return (time.perf_counter() - started) * 1000


with tempfile.TemporaryDirectory() as folder:
    session = Session(Path(folder), 200)
    fill(session)
    assert json.loads(session.run([TRUEPASS, "status", "--json"])[1])["may_claim_fixed"]
    assert "came back" in session.event("UserPromptSubmit", prompt="the cart total keeps the old amount again")[1]
    calls = {
        "truepass --help": lambda: session.run([TRUEPASS, "--help"]),
        "truepass status sums": lambda: session.run([TRUEPASS, "status", "sums"]),
        "truepass status": lambda: session.run([TRUEPASS, "status"]),
        "the hook at a start": lambda: session.event("SessionStart"),
        "the hook at a prompt": lambda: session.event("UserPromptSubmit", prompt="The cart total is wrong"),
    }
    rounds = [{name: milliseconds(call) for name, call in calls.items()} for _ in range(REPEATS)]
    for name in calls:
        print(f"{name:24}{statistics.median(times[name] for times in rounds):6.0f} ms")
