"""In a repository of several apps, detection keeps to the one in which the user stands."""

import json

import pytest

from tests.verify.detection.projects import INSTALLED, opened, package
from truepass.verify.detection.api import found_app, found_check
from truepass.verify.detection.databases import DatabaseSurvey
from truepass.verify.detection.own_app import read_own_parts

APPS = {
    **INSTALLED,
    "package.json": package(test="turbo run test"),
    "apps/shop/package.json": package("@acme/ui", dev="vite", test="vitest run"),
    "apps/shop/vite.config.js": "proxy: 'http://localhost:4000'",
    "apps/shop/index.html": "",
    "apps/shop/src/main.js": "",
    "apps/api/package.json": package("express", start="node server.js"),
    "apps/api/server.js": "app.listen(4000)",
    "apps/blog/package.json": package(dev="next dev", test="jest"),
    "apps/blog/.env.example": "TITLE=Blog",
    "apps/blog/db.js": "connect('postgres://db.example.com/blog')",
    "packages/ui/package.json": json.dumps({"name": "@acme/ui", "scripts": {"test": "jest"}}),
}
SHOP = ["", "apps/api", "apps/shop", "packages/ui"]


@pytest.mark.parametrize(
    ("cwd", "folders"),
    [
        ("apps/shop/src", SHOP),
        ("apps/api", SHOP),
        ("apps/blog", ["", "apps/blog"]),
        ("packages/ui", ["", "apps/api", "apps/blog", "apps/shop", "packages/ui"]),
    ],
)
def test_an_app_comes_with_its_back_end_and_its_libraries(project, cwd, folders):
    with opened(project, APPS, cwd) as found:
        assert [part.folder for part in read_own_parts(found)] == folders


def test_nothing_of_a_sibling_is_tested_or_set_up(project):
    with opened(project, APPS, "apps/shop") as found:
        assert found_check(found) == "cd apps/shop && npm test"
        assert "blog" not in repr(found_app(found))
        assert not DatabaseSurvey(read_own_parts(found)).is_unknown
    with opened(project, APPS) as found:
        assert found_check(found) == "npm test"
