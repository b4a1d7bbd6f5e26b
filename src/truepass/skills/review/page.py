"""The page itself. Its one script is allowed by its hash, and all data reaches that script as inert JSON."""

import base64
import hashlib
import json
from pathlib import Path
from typing import Any

from markupsafe import Markup

from truepass.core.masking import masked
from truepass.core.messages import phrases
from truepass.render import html
from truepass.skills.evals.records import Iteration
from truepass.skills.review.entries import stored_entries
from truepass.skills.review.runs import case_details
from truepass.skills.review.summary import summary
from truepass.skills.review.trend import Trend
from truepass.skills.review.triggers import trigger_results

_SCRIPTS = (
    *("elements", "redraw", "entries", "server", "downloads", "recount"),
    *("overview", "grid", "blind", "case", "triggers", "main"),
)
_MOST_EMBEDDED = 150 * 2**20


def page(iteration: Iteration, lang: str, *, served: bool, trend: Trend | None = None) -> str:
    """Return the HTML. A served page asks for each case as it is opened, and any other holds them all. Raises
    InputError.
    """
    data = summary(iteration, lang, trend or Trend()) | {
        "served": served,
        "stored": stored_entries(iteration.path),
        "triggers": trigger_results(iteration.path.resolve().parent),
        "words": {"review": phrases("review", lang), "loop": phrases("loop", lang), "skills": phrases("skills", lang)},
    }
    cases = [] if served else _embedded_cases(iteration, lang)
    folder = Path(__file__).with_name("assets")
    script = '"use strict";\n' + "\n".join((folder / f"{name}.js").read_text(encoding="utf-8") for name in _SCRIPTS)
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    values = {
        "summary": data,
        "data": as_json(data),
        "cases": cases,
        "script": Markup(script),
        "digest": Markup(digest),
    }
    return html.render("skills/review/assets/page.html", lang, **values)


def as_json(value: object) -> Markup:
    """Return JSON with its secrets masked that is safe inside a script element, which only a `<` could end."""
    text = json.dumps(masked(value), ensure_ascii=False, separators=(",", ":"), default=str)
    return Markup(text.replace("<", "\\u003c").encode(errors="replace").decode())


def _embedded_cases(iteration: Iteration, lang: str) -> list[Markup]:
    """Return every case as JSON. Once the page has grown too large, the rest go without pictures and downloads."""
    cases = []
    room = _MOST_EMBEDDED
    for case in iteration.cases:
        details = case_details(iteration, case, lang)
        cases.append(as_json(details if room > 0 else _without_pictures(details)))
        room -= len(cases[-1])
    return cases


def _without_pictures(details: dict[str, Any]) -> dict[str, Any]:
    for file in (file for runs in details["arms"] for run in runs for file in run["files"]):
        if file.pop("download", None) or file.pop("image", None):
            file.setdefault("problem", "")
    return details
