import pytest

from truepass.repo.roles import role_by_name

PATHS = {
    "test": "tests/data/a.json a/b_test.go src/a.spec.tsx src/__mocks__/a.js spec/a_spec.rb conftest.py src/ATest.java",
    "source": "src/latest.py src/contest.js spec/openapi.yaml src/testing_tools.py attestation.go config.yaml Makefile",
    "runner_config": "pytest.ini web/jest.config.cjs vitest.e2e.config.ts .mocharc.json",
    "dependencies": "package.json uv.lock requirements/dev.txt go.mod",
    "docs": "README docs/a.md CHANGES.txt",
}


@pytest.mark.parametrize("role", PATHS)
def test_a_path_tells_its_role(role):
    assert {path: role_by_name(path) for path in PATHS[role].split()} == dict.fromkeys(PATHS[role].split(), role)
