"""What every report of a change has in common: it leads with the proof, and names the files that it wrote."""

import re

from tests.verify import shop
from tests.verify.shop import UNITTEST

WITH_TAX = shop.BEFORE["shop.py"] + "\n\ndef tax():\n    return 0.1\n"


def test_reports_lead_with_the_proof_and_name_their_files(project):
    def status(*flags):
        return project.truepass("status", *flags).out.splitlines()

    project.commit(shop.BEFORE)
    project.commit({"notes.md": "Shipping."})
    (line,) = status()
    assert "no code has changed" in line
    project.commit({"shop.py": WITH_TAX})
    (line,) = status()
    assert "To prove the last commit, run `truepass verify`" in line
    project.write({"shop.py": shop.STILL_BUGGY})
    (line,) = status()
    assert line.startswith("truepass status: untested - ")

    page, junit = project.home / "report.html", project.home / "report.xml"
    first, *middle, last = project.truepass("verify", "--html", page, "--", *UNITTEST).out.splitlines()
    assert first.startswith("Proof: exercised. ") and last.startswith("truepass: spec_defect - ")
    assert f"Report: {page}" in middle and any(line.startswith("spec_defect means") for line in middle)
    assert re.search(r'class="badge (\w+)', page.read_text(encoding="utf-8"))[1] == "exercised"

    project.write({"shop.py": WITH_TAX.replace("0.1", "0.2")})
    out = project.truepass("verify", "--", *UNITTEST).out
    assert out.startswith("Proof: untested. ") and "Ran 0 of " in out

    project.write({"shop.py": shop.ALWAYS_FREE})
    project.truepass("run", "--", *UNITTEST)
    assert status()[-2] == "Next: Repair the code, then run each of these checks again."

    project.write(shop.FIX)
    ran = project.truepass("verify", "--json", "--junit", junit, "--", *UNITTEST)
    assert ran.json["proof"] == "proven" and f"Report: {junit}" in ran.err
    first, *_, last = status()
    assert first.startswith("Proof: proven. ") and last == 'truepass status: verified - "fixed" may be said (proven).'
    assert status("--markdown", "--lang", "ko")[2].startswith("**증명: proven(입증됨).**")

    summary = project.home / "summary.md"
    out = project.truepass("ci", "--base", "HEAD", "--no-fix", "--summary", summary, "--", *UNITTEST).out
    assert out.startswith("Proof: exercised. ") and out.count("Proof:") == 1
    assert out.splitlines()[-2] == f"Report: {summary}"
    assert summary.read_text(encoding="utf-8").splitlines()[2].startswith("**Proof: exercised.**")
