import pytest

from tests.ci.commits import commit_bad_then_good
from tests.project import CHECKOUT, Project


def test_the_hooks_refuse_bad_specs_plans_and_skills_and_no_other_file(project, tmp_path):
    """With the truepass at hand. `installs.py` has pre-commit install its own."""
    pytest.importorskip("pre_commit")
    repository = Project.create(tmp_path / "hooks")
    repository.commit({".pre-commit-hooks.yaml": (CHECKOUT / ".pre-commit-hooks.yaml").read_bytes()})
    commit_bad_then_good(project, repository, language="system")
