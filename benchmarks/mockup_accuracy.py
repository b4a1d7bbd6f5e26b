"""How many defects `truepass mockup` catches, how often it raises a false alarm, and how long a comparison takes.

Usage: python benchmarks/mockup_accuracy.py [FOLDER...] [--png SCALE] [--only TEXT] [--verbose]

A folder holds one subfolder for each design, with its `mockup.html`. Its cases are either files listed in `labels.tsv`,
or edits of the design's `page.html` listed in its `cases.toml`. The default is every set in `mockup_pages/`.

Targets: 97% caught, 90% of the right kind, 2% false alarms, and 1.5 s a comparison with a warm browser.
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
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from playwright.sync_api import Browser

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
    """The kind of difference that the page has, or "" if it is faithful."""
    element: str
    ignore: tuple[str, ...] = ()


class Measurement(NamedTuple):
    differences: tuple[Difference, ...]
    wording_is_unverified: bool
    seconds: float


@dataclass
class Tally:
    faithful: int = 0
    false_alarms: int = 0
    defects: int = 0
    caught: int = 0
    right_kind: int = 0
    one_finding: int = 0
    named: int = 0
    left_unverified: int = 0
    seconds: list[float] = field(default_factory=list)

    def add(self, case: Case, measured: Measurement) -> None:
        self.seconds.append(measured.seconds)
        if not case.kind:
            self.faithful += 1
            if measured.differences:
                self.false_alarms += 1
            return
        self.defects += 1
        if measured.differences:
            self._add_caught(case, measured.differences)
        elif measured.wording_is_unverified and case.kind == "text":
            self.left_unverified += 1

    def _add_caught(self, case: Case, differences: tuple[Difference, ...]) -> None:
        self.caught += 1
        if any(one.kind == case.kind for one in differences):
            self.right_kind += 1
        if len(differences) == 1:
            self.one_finding += 1
        if case.element in " ".join(f"{one.element} {one.detail}" for one in differences):
            self.named += 1

    def __str__(self) -> str:
        return (
            f"caught {self.caught} of {self.defects} defects ({self.left_unverified} more left as unverified wording), "
            f"right kind {self.right_kind}, as one finding {self.one_finding}, named {self.named}; "
            f"false alarms {self.false_alarms} of {self.faithful}; "
            f"median {statistics.median(self.seconds):.2f} s, longest {max(self.seconds):.2f} s"
        )


def cases_in(folder: Path) -> Iterator[Case]:
    if (labels := folder / "labels.tsv").exists():
        yield from _labelled_files(labels)
    for listing in sorted(folder.glob("*/cases.toml")):
        yield from _listed_edits(listing)


def _labelled_files(labels: Path) -> Iterator[Case]:
    for row in csv.DictReader(labels.read_text(encoding="utf-8").splitlines(), delimiter="\t"):
        design, kind = labels.parent / row["mockup"], row["kind"].strip("-")
        page = (design / f"{row['case']}.html").read_text(encoding="utf-8")
        name = f"{design.name}/{row['case']}"
        yield Case(name, design / "mockup.html", page, parse_viewport(row["viewport"]), kind, row["element"])


def _listed_edits(listing: Path) -> Iterator[Case]:
    design, table = listing.parent, tomllib.loads(listing.read_text(encoding="utf-8"))
    for name, own in table["cases"].items():
        case, page = table | own, (design / "page.html").read_text(encoding="utf-8")
        for old, new in case.get("edit", {}).items():
            assert old in page, f"{design.name}/{name}: page.html lacks {old!r}"
            page = page.replace(old, new)
        yield Case(
            name=f"{design.name}/{name}",
            mockup=design / "mockup.html",
            page=f"{page}<style>{case.get('css', '')}</style>",
            viewport=parse_viewport(case["viewport"]),
            kind=case.get("kind", ""),
            element=case.get("element", ""),
            ignore=tuple(case.get("ignore", ())),
        )


def export(mockup: Path, viewport: Viewport, scale: float) -> bytes:
    """Return a PNG of a whole HTML mockup, as a design tool would export it."""

    def work(browser: Browser) -> bytes:
        with closing(Tab(browser, viewport, scale=scale)) as tab:
            tab.visit(mockup_source(mockup))
            return bytes(tab.page.screenshot(full_page=True, animations="disabled"))

    return in_browser(work, limit=TIMEOUT)


def run(case: Case, work: Path, options: argparse.Namespace) -> Measurement:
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
    wording_is_unverified = any(note.key == "pages.unverified.wording" for note in result.unverified)
    return Measurement(result.differences, wording_is_unverified, seconds)


def measure(folder: Path, work: Path, options: argparse.Namespace) -> None:
    """Print each case of a folder that did not come out exactly right, and then the folder's figures."""
    tally = Tally()
    for case in cases_in(folder):
        if options.only not in case.name:
            continue
        measured = run(case, work, options)
        tally.add(case, measured)
        differences, expected_kinds = measured.differences, [case.kind] if case.kind else []
        if options.verbose or [one.kind for one in differences] != expected_kinds:
            print(f"  {case.name}: expected {case.kind or 'no difference'} {case.element}, found {len(differences)}")
            for one in differences[:4]:
                print(f"      {one.kind} {one.element}: {one.detail}"[:200])
    if tally.seconds:
        print(f"{folder.name}: {tally}")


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
