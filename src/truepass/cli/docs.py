"""`truepass docs`: the few pages of the manual that an agent needs in order to write our files."""

import re
from pathlib import Path

import click

from truepass.cli.options import error_lang_option
from truepass.cli.packaged import packaged

TOPICS = {
    "settings": "The keys of truepass.toml.",
    "app": "The table [app] in truepass.toml: how your app is started.",
    "specs": "The format of a spec, which lists what must hold.",
    "suites": "The format of a skill's test cases.",
}
"""Each is a page of `docs/`, which pyproject.toml puts into the wheel."""

# Code comes first, so that nothing inside it is taken for a link.
_CODE_OR_LINK = r"(?s:```.*?```)|`[^`\n]*`|\[(?P<words>(?:`[^`\n]*`|[^\[\]`])+)\]\((?P<target>[^)#\s]*)[^)\s]*\)"


class _TopicChoice(click.Choice[str]):
    def normalize_choice(self, choice: object, ctx: click.Context | None) -> str:
        """Take `spec` for `specs`."""
        word = str(choice).lower()
        return f"{word}s" if f"{word}s" in TOPICS else word


@click.command("docs")
@click.argument("topic", required=False, type=_TopicChoice(list(TOPICS)))
@error_lang_option
def command(topic: str | None) -> None:
    """Print a page of the manual, as Markdown: the settings, or the format of a file that you or your agent write.

    With no page named, it lists them.
    """
    if topic:
        text = _page(topic)
    else:
        text = "".join(f"truepass docs {name:<9} {summary}\n" for name, summary in TOPICS.items())
    # As bytes, since the locale may lack some letters. Not masked, since an example may look like a secret.
    click.echo(text.encode(), nl=False)


def _page(topic: str) -> str:
    """Return the page. A link to another page becomes the command that prints it, or else plain words."""

    def unlinked(found: re.Match[str]) -> str:
        if not found["words"] or "://" in found["target"]:
            return found[0]
        other = Path(found["target"]).stem
        return f"{found['words']} (`truepass docs {other}`)" if other in TOPICS else found["words"]

    return re.sub(_CODE_OR_LINK, unlinked, packaged(f"docs/{topic}.md").read_text(encoding="utf-8"))
