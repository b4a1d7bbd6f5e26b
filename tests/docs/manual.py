"""The fenced examples of the manual, and running them as a reader would."""

import re

from markdown_it import MarkdownIt

from tests.project import CHECKOUT

PAGES = sorted([*CHECKOUT.glob("README*.md"), CHECKOUT / "CONTRIBUTING.md", *CHECKOUT.glob("docs/*.md")])


def examples(page):
    """Of `docs/PAGE.md` or a README, in order. A block marked `text` is a picture, such as a folder's layout."""
    path = CHECKOUT / f"{page}.md"
    if path not in PAGES:
        path = CHECKOUT / "docs" / path.name
    tokens = MarkdownIt().parse(path.read_text(encoding="utf-8"))
    return [token.content for token in tokens if token.type == "fence" and token.info != "text"]


def commands(example):
    return re.split(r"(?<!\\)\n", example.strip())


def play(project, lines, *, exits=0):
    """Run each command in bash and check its exit code: one for all, or one each. Gives what they printed."""
    lines = commands(lines) if isinstance(lines, str) else lines
    printed = []
    for line, code in zip(lines, [exits] * len(lines) if isinstance(exits, int) else exits, strict=True):
        ran = project.run("bash", "-c", line)
        assert ran.code == code, f"{line}\n{ran}"
        printed.append(ran.out)
    return printed


def replay(project, session, *, exits):
    """A `console` block: its command must print the rest of it. A commit may have any name, and `...` is any text."""
    prompted, _, shown = session.partition("\n")
    (printed,) = play(project, prompted.removeprefix("$ "), exits=exits)
    printed, shown = (re.sub(r"\b[0-9a-f]{10}\b", "COMMIT", text) for text in (printed, shown))
    pattern = ".*".join(re.escape(part) for part in shown.split("..."))
    assert re.fullmatch(pattern, printed, re.DOTALL), f"The manual shows:\n{shown}\nIt printed:\n{printed}"
