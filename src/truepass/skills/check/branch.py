"""How the files on disk differ from the commit at which a branch left its base."""

from functools import cached_property
from pathlib import Path

from truepass.core.errors import InputError
from truepass.core.messages import say
from truepass.repo.git import GitError, Repository, find_repository, git, write_out
from truepass.repo.snapshot import take_snapshot
from truepass.repo.store import Store
from truepass.skills.former import former_self, gone_skills, skills_in_commit
from truepass.skills.skillfile import SkillFile


class Branch:
    """Its members raise GitError and OSError. Paths are absolute and real."""

    def __init__(self, folder: Path, base: str, scratch: Path, *, is_merge_base: bool) -> None:
        """`scratch` is a folder that outlasts the branch. Raises InputError."""
        try:
            self._repository = find_repository(folder)
        except GitError as error:
            raise InputError(say("skill_errors.check.no_repository", base=base, folder=folder)) from error
        self.root, self._scratch = self._repository.root, scratch
        self.commit = self._repository.named_base(base) if is_merge_base else _merge_base(self._repository, base)
        store = Store(self._repository, scratch / "objects")
        changes = store.changes(store.tree_of(self.commit), take_snapshot(store).tree)
        self.changed = frozenset(self.root / change.path for change in changes)
        """The files that were added, edited or deleted, whether that is committed or not."""
        self.deletes_files = any(change.new is None for change in changes)
        self._skills_then = skills_in_commit(self._repository, self.commit)

    @cached_property
    def gone(self) -> dict[str, SkillFile]:
        """The base's skills that are no longer in their place, by their folders from the root."""
        return gone_skills(self._repository, self.commit, self._skills_then)

    def former_folder(self, skill: SkillFile) -> Path | None:
        """Return where the base has the skill, or None if it is new."""
        if "/".join(skill.folder.relative_to(self.root).parts) in self._skills_then:
            return skill.folder
        former = former_self(skill, self.gone)
        return None if former is None else self.root / former

    def on_base(self, path: Path) -> Path:
        """Return the place of a path in a copy of the base. The copy is made when it is first needed."""
        return self._copy / path.relative_to(self.root)

    @cached_property
    def _copy(self) -> Path:
        copy = write_out(self._repository, self.commit, self._scratch / "base" / self.root.name)
        # The search for a skill's tests and files ends at a repository's root.
        git(copy, "init", "--quiet", "--template=")
        return copy


def _merge_base(repository: Repository, base: str) -> str:
    """Return the last commit that HEAD shares with the base, so that what the base did since is no change of ours."""
    tip = repository.commit(base)
    if fork := tip and repository.ask("merge-base", "HEAD", tip):
        return fork
    if repository.is_shallow:
        raise InputError(say("skill_errors.check.shallow", base=base))
    if tip:
        raise InputError(say("skill_errors.check.unrelated", base=base))
    if repository.commit(f"origin/{base}"):
        raise InputError(say("skill_errors.check.only_remote", base=base))
    return repository.named_base(base)
