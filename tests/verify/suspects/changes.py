"""Putting a change to the rules with real git and no test run, for the many variations."""

from textwrap import dedent

from truepass.repo.git import find_repository
from truepass.repo.project import Project
from truepass.repo.roles import Role
from truepass.repo.settings import Settings
from truepass.repo.snapshot import Snapshot
from truepass.repo.store import FileChange, Store
from truepass.testruns.records import CaseOutcome, RanTest
from truepass.verify.flips import Flip
from truepass.verify.overlay.scripts import Followed
from truepass.verify.overlay.trees import Overlay
from truepass.verify.suspects.flipped_tests import flipped_tests
from truepass.verify.suspects.inquiry import Inquiry
from truepass.verify.suspects.rules import suspects_of
from truepass.verify.suspects.versions import Versions

PYTHON_TEST = "import shop\nfrom shop import f\n\n\ndef test_it():\n    {}\n"
TYPESCRIPT_TEST = (
    "import * as shop from './shop'\nimport {{ f }} from './shop'\n\nit('works', async () => {{\n  {}\n}})\n"
)


class Rules:
    def __init__(self, root):
        self.store = Store(find_repository(root))
        self.empty = self.store.git("mktree").decode().strip()
        self.experiments = []

    def python(self, old, new, test, *, before=None, after=None, **options):
        """`test` is a whole file if it defines `test_it`, and else that test's body."""
        source = test if "def test_it" in test else PYTHON_TEST.format(test)
        now = {"shop.py": new, "test_shop.py": source, **(after or {})}
        return self.kinds({"shop.py": old, **(before or {})}, now, "test_shop.py", "test_it", **options)

    def typescript(self, old, new, test, *, before=None, after=None, **options):
        source = test if "works" in test else TYPESCRIPT_TEST.format(test)
        now = {"shop.ts": new, "shop.test.ts": source, **(after or {})}
        return self.kinds({"shop.ts": old, **(before or {})}, now, "shop.test.ts", "works", **options)

    def kinds(self, before, after, file, name, *, passes=False, lacked_a_name=False, message=""):
        """Return the kinds of suspect. `passes` is the answer to every experiment."""
        old, new = (
            {path: self.store.add_text(dedent(text)) for path, text in each.items()} for each in (before, after)
        )
        snapshot = Snapshot(self.store.edited(self.empty, old | new), "", (), (), (), None)
        project = Project(self.store, snapshot, Settings(), self.store.repository.root)
        changes = [FileChange(path, old.get(path), blob) for path, blob in new.items() if blob != old.get(path)]
        checks = tuple(each for each in changes if project.role(each.path) is Role.TEST)
        product = tuple(each for each in changes if each not in checks)
        versions = Versions(project, Overlay("", None, checks, product, (), frozenset(), Followed()))
        red = RanTest(f"{file}::{name}", CaseOutcome.FAILED, file, message, lacked_a_name)
        tests = flipped_tests(versions, [Flip(red, (red._replace(outcome=CaseOutcome.PASSED),))])
        self.experiments = []

        def passes_with(texts):
            self.experiments.append(texts)
            return passes

        return {str(each.kind) for each in suspects_of(Inquiry(versions, tests, passes_with, {}, lambda _key: False))}
