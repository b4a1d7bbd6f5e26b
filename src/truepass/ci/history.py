"""Finding a change's base in a clone that may hold one commit, and fetching what it lacks from `origin`."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from truepass.ci.records import PARENT, Made, Proposal
from truepass.core.messages import say
from truepass.repo.git import GitError, Repository, find_repository, git, split_paths, write_out
from truepass.repo.store import SUBMODULE
from truepass.verify.records import Base, CannotRun

_REMOTE = "refs/remotes/origin/"
_DEPTHS = (32, 512, 8192, 2**31 - 1)
"""How deep to fetch, in turn, until the merge base is certain. To git, the last means the whole history."""


class Commits(NamedTuple):
    base: Base
    rules: str
    """The commit whose settings and approvals count. The base branch may have moved on to it since the base."""


class GitHistory:
    """Every method raises CannotRun or GitError. `options` are git's, for the calls that may reach the remote."""

    def __init__(self, repository: Repository, options: Sequence[str] = ()) -> None:
        self._repository, self._options = repository, options

    def commits_for(self, proposal: Proposal) -> Commits:
        if not (head := self._repository.commit("HEAD")):
            raise CannotRun(say("verify.cannot.no_commit"), say("ci.do.check_out"))
        made = proposal.made
        commits = self._of_made(made) if made and made.commit == head else self._of_fork(proposal, head)
        self._fetch_submodules(commits.base.rev)
        return commits

    def write_out(self, commit: str, folder: Path) -> Path:
        """Write the commit's files into a new folder. A partial clone gets their contents here, in one request."""
        return write_out(self._repository, commit, folder, fetching=self._options)

    def _of_made(self, made: Made) -> Commits:
        # A shallow clone hides the parents from every command but this one.
        header = self._git("cat-file", "commit", made.commit).partition("\n\n")[0]
        onto = made.onto
        if onto == PARENT:
            parents = re.findall(r"(?m)^parent (\w+)$", header)
            onto = parents[0] if parents else made.commit
        if onto == made.commit:
            reason = "itself"
        else:
            reason = "pushed" if made.has_landed else "merged"
        base = Base(rev=self._fetched(onto), reason=say(f"ci.base.{reason}"))
        return Commits(base, made.commit if made.has_landed else onto)

    def _of_fork(self, proposal: Proposal, head: str) -> Commits:
        tip = self._tip(proposal)
        name = proposal.target.removeprefix(_REMOTE) or tip[:10]
        for depth in _DEPTHS:
            if not self._cuts(f"{head}...{tip}"):
                break
            self._fetch(f"--depth={depth}", *self._cuts(head, tip))
        if proposal.head and self._repository.ask("merge-base", proposal.head, head) != proposal.head:
            raise CannotRun(say("ci.cannot.other_checkout", commit=proposal.head[:10]), say("ci.do.check_out"))
        if not (fork := self._repository.ask("merge-base", head, tip)):
            raise CannotRun(say("ci.cannot.unrelated", branch=name), say("ci.do.name_base"))
        return Commits(Base(rev=fork, reason=say("ci.base.fork", branch=name)), tip)

    def _tip(self, proposal: Proposal) -> str:
        """Return the latest commit of the branch that the proposal is for, fetched if need be."""
        name, commit = proposal.target, self._repository.commit
        if not (name or proposal.target_commit):
            raise CannotRun(say("ci.cannot.no_target"), say("ci.do.name_base"))
        if not name or re.fullmatch(r"[0-9a-f]{40}|[0-9a-f]{64}", name):
            return self._fetched(name or proposal.target_commit)
        if not name.startswith((_REMOTE, "origin/")) and (local := commit(name)):
            return local
        branch = name.removeprefix(_REMOTE if name.startswith(_REMOTE) else "origin/")
        known = commit(_REMOTE + branch)
        try:
            # A workspace that is used again has the branch as it stood at some earlier job.
            self._fetch(*([] if known else self._shallowly()), f"+refs/heads/{branch}:{_REMOTE}{branch}")
        except CannotRun:
            if not (found := known or commit(proposal.target_commit)):
                raise
            return found
        return self._git("rev-parse", _REMOTE + branch)

    def _cuts(self, *revisions: str) -> list[str]:
        """Return the commits in this range whose parents the clone lacks. Such a cut could hide the merge base."""
        with suppress(FileNotFoundError):
            shallow = set((self._repository.common_dir / "shallow").read_text(encoding="ascii").split())
            return [commit for commit in self._git("rev-list", *revisions, "--").split() if commit in shallow]
        return []

    def _fetched(self, commit: str) -> str:
        if not self._repository.commit(commit):
            self._fetch(*self._shallowly(), commit)
        return commit

    def _shallowly(self) -> list[str]:
        """Return the flags for a fetch. A depth would cut the history of a whole clone."""
        return ["--depth=1"] if self._repository.is_shallow else []

    def _fetch(self, *arguments: str) -> None:
        quietly = ("--quiet", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head", "--no-auto-gc")
        try:
            self._git(*self._options, "fetch", *quietly, "origin", *arguments)
        except GitError as error:
            reason = say("ci.cannot.fetch", error=" ".join(str(error).split()))
            raise CannotRun(reason, say("ci.do.let_fetch")) from error

    def _fetch_submodules(self, commit: str) -> None:
        root = self._repository.root
        for row in split_paths(git(root, "ls-tree", "-r", "-z", commit)) if (root / ".gitmodules").exists() else ():
            facts, _, path = row.partition("\t")
            if facts.startswith(SUBMODULE) and (root / path / ".git").exists():
                inner = GitHistory(find_repository(root / path), self._options)
                inner._fetch_submodules(inner._fetched(facts.split()[2]))

    def _git(self, *arguments: str) -> str:
        return os.fsdecode(git(self._repository.root, *arguments)).strip()
