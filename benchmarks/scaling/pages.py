"""Pages against HTML and picture mockups. Each page has drifted a little, and lacks one row or section."""

import random
from functools import partial

from benchmarks.mockup_accuracy import export
from truepass.pages.geometry import DEFAULT_VIEWPORT

WORDS = [
    "order",
    "invoice",
    "paid",
    "late",
    "coupon",
    "refund",
    "address",
    "basket",
    "total",
    "member",
    "review",
    "parcel",
    "stock",
    "price",
    "notice",
]
STYLE = """<!doctype html><meta charset="utf-8"><style>
body { margin: 16px; font: 13px Arial } td { width: 110px; border-bottom: 1px solid #ccd; padding: 4px }
b { background: #dbeafe; padding: 2px 6px } section { height: 360px; margin: 20px; padding: 10px; background: #f1f5f9 }
input { width: 80px; font: inherit; padding: 0 }</style>"""
REWORDED = "td { text-transform: uppercase } b { background: #fecaca }"


def rows(elements):
    """A table of ten cells a row, most of whose words come many times."""
    chance = random.Random(1)
    for number in range(elements // 10):
        words = [chance.choice(WORDS) for _ in range(4)]
        cells = [f"No. {number}", *words, f"<b>{words[0]}</b>", f"<input value={chance.randrange(9)}>", "Edit"]
        yield "<tr>" + "".join(f"<td>{cell}" for cell in [*cells, chance.randrange(10**5), "-"])


def sections(height):
    chance = random.Random(1)
    for number in range(height // 400):
        paragraphs = "".join(f"<p>{' '.join(chance.choices(WORDS, k=70))}" for _ in range(4))
        yield f"<section><h2>Part {number}</h2>{paragraphs}<p><b>Read on</b></section>"


def write(project, parts, start):
    parts = list(parts)
    kept = parts[: len(parts) // 2] + parts[len(parts) // 2 + 1 :]
    drift = "<style>body { margin: 18px }</style>"
    project.write({"mockup.html": STYLE + start + "".join(parts), "page.html": STYLE + drift + start + "".join(kept)})


def html(parts, start, project, size):
    write(project, parts(size), start)
    return ["mockup", "mockup.html", "page.html"]


def picture(parts, start, project, size):
    write(project, parts(size), start)
    project.write({"mockup.png": export(project.root / "mockup.html", DEFAULT_VIEWPORT, 1)})
    return ["mockup", "mockup.png", "page.html"]


def restyled(css, project, size):
    write(project, rows(size), "<table>")
    page = (project.root / "page.html").read_text(encoding="utf-8")
    project.write({"page.html": f"{page}<style>{css}</style>"})
    return ["mockup", "mockup.html", "page.html"]


CASES = {
    "mockup, HTML of {} cells": (partial(html, rows, "<table>"), 500),
    "mockup, HTML of {} cells, most of them wrong": (partial(restyled, REWORDED), 500),
    "mockup, HTML of {} cells, each row moved": (partial(restyled, "td { padding: 0 4px }"), 500),
    "mockup, HTML {} px tall": (partial(html, sections, ""), 1600),
    "mockup, a picture of {} cells": (partial(picture, rows, "<table>"), 500),
    "mockup, a picture {} px tall": (partial(picture, sections, ""), 1600),
}
