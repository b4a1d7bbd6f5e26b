"""The time that the review page takes to open, for an iteration of 1,000 runs with 2 KB answers.

Target: 2 s.
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import truepass
from truepass.pages.browser.chromium import in_browser

AGENT = "yes -- '- **Decision**: Ana ships the report on 3 May, once finance has read it.' | head -n 28"
CHECKS = ["contains 'decision'", "contains 'owner'", "does not contain 'sorry'", "contains 'May'"]
REVIEW = [sys.executable, "-m", "truepass", "skill", "review"]


def opening(url, selector):
    def work(browser):
        with browser.new_page() as page:
            start = time.perf_counter()
            page.goto(url)
            page.locator(selector).last.wait_for()
            return time.perf_counter() - start

    return statistics.median(in_browser(work, limit=60) for _ in range(5))


def main(skill):
    (skill / "evals").mkdir(parents=True)
    (skill / "SKILL.md").write_text("---\nname: notes\ndescription: Minutes.\n---\nList decisions.\n")
    cases = [{"prompt": f"Minute meeting {n}", "tags": [f"t{n % 4}"], "assertions": CHECKS} for n in range(100)]
    (skill / "evals" / "evals.json").write_text(json.dumps(cases))
    for _ in range(2):
        truepass.evaluate_skill(skill, run=truepass.RunOptions(agent_command=AGENT, runs=5))
    file = skill.with_name("review.html")
    subprocess.run([*REVIEW, skill, "--export", file], check=True, capture_output=True)
    start = time.perf_counter()
    with subprocess.Popen([*REVIEW, skill, "--json"], stdout=subprocess.PIPE, text=True) as server:
        try:
            address = next(line for line in server.stdout if "http" in line).split('"')[3]
            print(f"the server listens after {time.perf_counter() - start:.2f} s")
            for name, url in (("served", address), (f"exported, {file.stat().st_size / 1e6:.1f} MB", file.as_uri())):
                first, grid = opening(url, ".headline"), opening(f"{url}#grid", ".grid .dot")
                print(f"{name}: overview {first:.2f} s, grid {grid:.2f} s")
        finally:
            server.terminate()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder, "notes"))
