"""The files of a comparison: the HTML report, and two pictures for each viewport."""

import errno
import hashlib
import os
import re
import struct
import tempfile
from pathlib import Path

from truepass.core.errors import InputError
from truepass.core.messages import say
from truepass.core.verdict import Proof
from truepass.pages.geometry import Box
from truepass.pages.records import MockupResult
from truepass.pages.report import Saved, reason
from truepass.render import html
from truepass.repo.local import local_folder
from truepass.system.saving import replace_file, writing


def save(result: MockupResult, proof: Proof | None, lang: str, root: Path, chosen: Path | None) -> Saved:
    """Write the report and its pictures into the `chosen` folder, or else into one under the project's `root`.

    Raises InputError for a chosen folder that cannot be used. A full disk costs the files, but not the verdict.
    """
    folder = chosen.absolute() if chosen else root
    with writing(folder):
        try:
            folder = folder if chosen else _own_folder(root, result)
            return _write(result, html_page(result, proof, lang), folder)
        except OSError as error:
            if chosen and error.errno not in (errno.ENOSPC, errno.EDQUOT):
                raise
            return Saved(None, failure=say("pages.report.unsaved", folder=str(folder), error=error.strerror))


def _own_folder(root: Path, result: MockupResult) -> Path:
    """Return a folder for this mockup and page alone, so that a run replaces only its own earlier files."""
    given = (os.path.abspath(name) if os.path.exists(name) else name for name in (result.mockup, result.page))
    digest = hashlib.sha256(os.fsencode("\0".join(given))).hexdigest()[:6]
    stem = re.sub(r"[^\w-]+", "-", Path(result.mockup).stem)[:40]
    try:
        folder = local_folder(root) / "mockups" / f"{stem}-{digest}"
        folder.mkdir(parents=True, exist_ok=True)
        for stale in (*folder.glob("annotated-*x*.png"), *folder.glob("page-*x*.png")):
            stale.unlink(missing_ok=True)
    except OSError:
        return Path(tempfile.mkdtemp(prefix="truepass-mockup-"))
    return folder


def _write(result: MockupResult, page: str, folder: Path) -> Saved:
    annotated = {folder / f"annotated-{one.viewport}.png": one.annotated_png for one in result.comparisons}
    captures = {folder / f"page-{one.viewport}.png": one.page_png for one in result.comparisons}
    report = folder / "report.html"
    files = {**annotated, **captures, report: page.encode(errors="replace")}
    inputs = {os.path.realpath(name) for name in (result.mockup, result.page)}
    if taken := next((path for path in files if os.path.realpath(path) in inputs), None):
        raise InputError(say("page_errors.would_replace", path=taken))
    folder.mkdir(parents=True, exist_ok=True)
    # If this run gets no further, an earlier verdict must not stand in for its own.
    report.unlink(missing_ok=True)
    for path, data in files.items():
        replace_file(path, data)
    return Saved(report, tuple(annotated), tuple(captures))


def html_page(result: MockupResult, proof: Proof | None, lang: str) -> str:
    """Return the report as one file, with its pictures inside."""
    return html.render("pages/report.html", lang, result=result, proof=proof, reason=reason(result), placed=_placed)


def _placed(box: Box, png: bytes) -> str:
    """Return the CSS that puts an outline on a picture, at whatever size the picture is shown."""
    # A PNG file gives its size at this place in its header.
    width, height = struct.unpack(">II", png[16:24])
    left, top, right, bottom = (
        min(max(edge / whole, 0), 1) for edge, whole in zip(box.grown(4), (width, height) * 2, strict=True)
    )
    return f"left: {left:.3%}; top: {top:.3%}; width: {right - left:.3%}; height: {bottom - top:.3%}"
