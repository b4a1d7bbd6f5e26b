"""What a plan says of a skill's plugin and of a case's folders, where a run cannot be as the author has it."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from truepass.agents.claude.skillcopy import has_paths
from truepass.agents.headless.driver import driver_of
from truepass.core.messages import Message, say
from truepass.skills.bundles import Bundle
from truepass.skills.runs.restrictions import restrictions_for
from truepass.skills.skillfile import FILE_NAME

_MOST_NAMED = 8


def on_the_plugin(bundle: Bundle, agent: str, folder: Path) -> Iterator[Message]:
    """Name the parts of the skill's plugin, and the files that it refers to, which this agent's runs go without."""
    plugin = bundle.plugin
    if plugin and (parts := driver_of(agent).unsupported(plugin, restrictions_for(agent, folder))):
        yield say("plugins.unsupported", plugin=plugin.name, parts=", ".join(parts))
    if bundle.left_behind:
        yield say("plugins.left_behind", files=_some(bundle.left_behind))
    if not (plugin and plugin.name) and "${CLAUDE_PLUGIN_ROOT}/" in bundle.skill.body:
        yield say("plugins.no_plugin")


def on_paths(bundle: Bundle, agent: str, without_files: int) -> Iterator[Message]:
    """`without_files` counts the requests that should fire the skill and that have no files to touch."""
    is_in_a_plugin = bundle.plugin and bundle.plugin.name
    if without_files and driver_of(agent).KNOWS_SKILL_PATHS and not is_in_a_plugin:
        yield from [say("plugins.paths", count=without_files)] if has_paths(bundle.files[FILE_NAME]) else []


def on_left_out(by_case: Mapping[str, Sequence[str]]) -> Iterator[Message]:
    if names := list(dict.fromkeys(name for each in by_case.values() for name in each)):
        cases = [case for case, each in by_case.items() if each]
        yield say("plugins.left_out", files=_some(names), cases=_some(cases))


def _some(names: Sequence[str]) -> str:
    return ", ".join(names[:_MOST_NAMED]) + (", …" if len(names) > _MOST_NAMED else "")
