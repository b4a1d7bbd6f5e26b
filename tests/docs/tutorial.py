"""The tutorial's shop, and the picture of its `look` report. `make picture` takes that picture again."""

import io
import re
import shlex
import shutil
import tempfile
from pathlib import Path

from tests.docs.manual import examples
from tests.project import CHECKOUT, Project

PICTURE = CHECKOUT / "docs" / "look.png"


def copy_shop(project):
    shutil.copytree(CHECKOUT / "examples" / "shop", project.root, dirs_exist_ok=True)


def edited(project, name, diff):
    """Return the file's text with a `diff` block applied."""
    lines = diff.splitlines(keepends=True)
    old, new = ("".join(line[1:] for line in lines if line[0] in signs) for signs in (" -", " +"))
    text = (project.root / name).read_text(encoding="utf-8")
    assert text.count(old) == 1, old
    return text.replace(old, new)


def arguments_of(session):
    """Return what follows `truepass` in the first line of a `console` block."""
    return shlex.split(session.partition("\n")[0].removeprefix("$ truepass "))


def _report_of_the_true_fix(project):
    _start, init, false_fix, _verify, look, true_fix, *_rest = examples("tutorial")
    copy_shop(project)
    project.commit()
    project.truepass(*arguments_of(init))
    for diff in (false_fix, true_fix):
        project.write({"prices.py": edited(project, "prices.py", diff)})
    ran = project.truepass(*arguments_of(look))
    assert ran.code == 0, ran
    return project.root / re.search(r"(?m)^Report: (.*)", ran.out)[1]


def _take_picture(report):
    from PIL import Image
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 860, "height": 900})
        page.goto(report.as_uri())
        proof, card = (page.locator(part).first.bounding_box() for part in (".verdict", "section.card"))
        top, bottom = proof["y"] - 12, card["y"] + card["height"] + 12
        shot = page.screenshot(clip={"x": 0, "y": top, "width": 860, "height": bottom - top}, full_page=True)
    # A palette makes the file a third of the size.
    Image.open(io.BytesIO(shot)).convert("RGB").quantize(128, Image.Quantize.MAXCOVERAGE).save(PICTURE, optimize=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        _take_picture(_report_of_the_true_fix(Project.create(Path(folder), "shop")))
