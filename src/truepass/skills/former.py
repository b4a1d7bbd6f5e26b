"""Where a commit has a skill, which may have been moved or renamed since."""

import posixpath
import re
from collections.abc import Collection
from difflib import SequenceMatcher
from pathlib import Path

from truepass.core.textfile import decode
from truepass.repo.git import Repository, git, split_paths
from truepass.skills.skillfile import FILE_NAME, SkillFile, parse_skill, skill_file_in

_LEAST_SIMILARITY = 0.5
"""The share of its lines that a file must keep to count as renamed, as in git."""


def version_name(baseline: str) -> str:
    """Return `--baseline` as reports show it: a commit's whole id is shortened."""
    return baseline[:10] if re.fullmatch(r"[0-9a-f]{40,64}", baseline) else baseline


def skills_in_commit(repository: Repository, commit: str) -> dict[str, str]:
    """Return the path of each SKILL.md in a commit, by its folder. Both start from the root. Raises GitError."""
    paths = split_paths(git(repository.root, "ls-tree", "-r", "-z", "--name-only", commit))
    return {posixpath.dirname(path): path for path in paths if posixpath.basename(path).lower() == FILE_NAME.lower()}


def former_folder(skill: SkillFile, repository: Repository, commit: str) -> str | None:
    """Return the skill's folder in a commit, from the repository's root, or None if it is new. Raises GitError."""
    then = skills_in_commit(repository, commit)
    folder = "/".join(skill.folder.resolve().relative_to(repository.root).parts)
    if folder in then:
        return folder
    return former_self(skill, gone_skills(repository, commit, then))


def gone_skills(repository: Repository, commit: str, then: dict[str, str]) -> dict[str, SkillFile]:
    """Read those of a commit's skills whose folder holds no skill any more, by that folder. Raises GitError."""
    return {
        folder: parse_skill(
            Path(repository.root, path),
            decode(git(repository.root, "cat-file", "blob", f"{commit}:{path}"), name=f"{commit[:10]}:{path}"),
        )
        for folder, path in then.items()
        if not skill_file_in(repository.root / folder)
    }


def former_self(skill: SkillFile, gone: dict[str, SkillFile]) -> str | None:
    """Return the folder of the one among the skills that are gone which has this one's name, or most of its text.

    Git's own detection of renames would miss a move that is not staged, and one after which the text was rewritten.
    """
    similarity = {folder: _similarity(skill, old) for folder, old in gone.items()}
    namesakes = [folder for folder, old in gone.items() if old.name == skill.name]
    candidates: Collection[str] = namesakes or [each for each in gone if similarity[each] >= _LEAST_SIMILARITY]
    return max(candidates, key=similarity.__getitem__, default=None)


def _similarity(skill: SkillFile, other: SkillFile) -> float:
    """Return the share of lines that two skills have in common. Empty lines and `---` are in every skill."""
    lines, other_lines = (
        [line for line in (each.description, *each.body.splitlines()) if line.strip(" -")] for each in (skill, other)
    )
    return SequenceMatcher(None, lines, other_lines, autojunk=False).ratio()
