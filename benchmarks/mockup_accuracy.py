"""How many defects `truepass mockup` catches, how often it raises a false alarm, and how long a comparison takes.

Usage: python benchmarks/mockup_accuracy.py [FOLDER...] [--png SCALE] [--only TEXT] [--verbose]

A folder holds one subfolder for each design, with its `mockup.html`. Its cases are either files listed in `labels.tsv`,
or edits of the design's `page.html` listed in its `cases.toml`. The default is every set in `mockup_pages/`.
"""

import argparse
import csv
import hashlib
import statistics
import tempfile
import time
import tomllib
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from truepass import compare_mockup
from truepass.pages.browser.chromium import in_browser
from truepass.pages.browser.sources import mockup_source
from truepass.pages.browser.tab import Tab
from truepass.pages.geometry import Viewport, parse_viewport
from truepass.pages.records import Difference

TIMEOUT = 60


class Case(NamedTuple):
    name: str
    mockup: Path
    page: str
    viewport: Viewport
    kind: str
    """Empty for a faithful page."""
    element: str
    ignore: tuple[str, ...] = ()


def cases_in(folder: Path) -> Iterator[Case]:
    if (labels := folder / "labels.tsv").exists():
        for row in csv.DictReader(labels.read_text(encoding="utf-8").splitlines(), delimiter="\t"):
            design, kind = folder / row["mockup"], row["kind"].strip("-")
            page = (design / f"{row['case']}.html").read_text(encoding="utf-8")
            name = f"{design.name}/{row['case']}"
            yield Case(name, design / "mockup.html", page, parse_viewport(row["viewport"]), kind, row["element"])
    for listing in sorted(folder.glob("*/cases.toml")):
        design, table = listing.parent, tomllib.loads(listing.read_text(encoding="utf-8"))
        for name, own in table["cases"].items():
            case, page = table | own, (design / "page.html").read_text(encoding="utf-8")
            for old, new in case.get("edit", {}).items():
                assert old in page, f"{design.name}/{name}: page.html lacks {old!r}"
                page = page.replace(old, new)
            page += f"<style>{case.get('css', '')}</style>"
            viewport, label = parse_viewport(case["viewport"]), (case.get("kind", ""), case.get("element", ""))
            yield Case(
                f"{design.name}/{name}", design / "mockup.html", page, viewport, *label, tuple(case.get("ignore", ()))
            )


def export(mockup: Path, viewport: Viewport, scale: float) -> bytes:
    def work(browser: Any) -> bytes:
        with closing(Tab(browser, viewport, scale=scale)) as tab:
            tab.visit(mockup_source(mockup))
            return bytes(tab.page.screenshot(full_page=True, animations="disabled"))

    return in_browser(work, limit=TIMEOUT)


def run(case: Case, work: Path, options: argparse.Namespace) -> tuple[tuple[Difference, ...], bool, float]:
    """The differences, whether any wording was left unverified, and the seconds taken."""
    source, design = case.mockup, (case.mockup.read_bytes(), case.viewport)
    if options.png:
        source = work / f"{hashlib.sha256(repr(design).encode()).hexdigest()}.png"
        if not source.exists():
            source.write_bytes(export(case.mockup, case.viewport, options.png))
    (page := work / "page.html").write_text(case.page, encoding="utf-8")
    started = time.perf_counter()
    (result,) = compare_mockup(source, page, viewports=[str(case.viewport)], ignore=case.ignore).comparisons
    seconds = time.perf_counter() - started
    if options.pictures:
        options.pictures.mkdir(parents=True, exist_ok=True)
        (options.pictures / f"{case.name.replace('/', '-')}.png").write_bytes(result.annotated_png)
    return result.differences, any(note.key == "pages.unverified.wording" for note in result.unverified), seconds


def measure(folder: Path, work: Path, options: argparse.Namespace) -> None:
    faithful = alarms = defects = caught = right = alone = named = unverified = 0
    times = []
    for case in (case for case in cases_in(folder) if options.only in case.name):
        differences, unread, seconds = run(case, work, options)
        times.append(seconds)
        of_its_kind = [one for one in differences if one.kind == case.kind]
        words = " ".join(f"{one.element} {one.detail}" for one in differences)
        if case.kind:
            defects, caught, right = defects + 1, caught + bool(differences), right + bool(of_its_kind)
            alone, named = alone + (len(differences) == 1), named + bool(differences and case.element in words)
            unverified += not differences and unread and case.kind == "text"
        else:
            faithful, alarms = faithful + 1, alarms + bool(differences)
        if options.verbose or len(differences) != bool(case.kind) or len(of_its_kind) != len(differences):
            print(f"  {case.name}: expected {case.kind or 'no difference'} {case.element}, found {len(differences)}")
            for one in differences[:4]:
                print(f"      {one.kind} {one.element}: {one.detail}"[:200])
    if times:
        print(
            f"{folder.name}: caught {caught} of {defects} defects ({unverified} more left as unverified wording), "
            f"right kind {right}, as one finding {alone}, named {named}; false alarms {alarms} of {faithful}; "
            f"median {statistics.median(times):.2f} s, longest {max(times):.2f} s"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", nargs="*", type=Path)
    parser.add_argument("--png", type=float, metavar="SCALE", help="compare with an export of each mockup")
    parser.add_argument("--only", default="", metavar="TEXT", help="only the cases with this in their name")
    parser.add_argument("--pictures", type=Path, metavar="FOLDER", help="write the annotated pictures there")
    parser.add_argument("--verbose", action="store_true", help="also list the cases that came out right")
    options = parser.parse_args()
    in_browser(lambda browser: browser.new_page().close(), limit=TIMEOUT)
    with tempfile.TemporaryDirectory() as work:
        for folder in options.folders or sorted(Path(__file__).with_name("mockup_pages").iterdir()):
            measure(folder, Path(work), options)


if __name__ == "__main__":
    main()
