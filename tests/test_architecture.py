"""The rules of docs/architecture.md that the layers in pyproject.toml cannot state."""

import ast
import re
import tomllib
from collections import defaultdict

from tests.groups import GROUPS
from tests.project import CHECKOUT

PACKAGE = CHECKOUT / "src/truepass"
TREES = {
    path.relative_to(PACKAGE).as_posix(): ast.parse(path.read_text(encoding="utf-8")) for path in PACKAGE.rglob("*.py")
}
FOLDERS = sorted({name.partition("/")[0] for name in TREES if "/" in name})


def nodes(*kinds):
    return [(name, node) for name, tree in TREES.items() for node in ast.walk(tree) if isinstance(node, kinds)]


def last_word(expression):
    """`reason` for both `reason` and `scene.reason`."""
    return getattr(expression, "attr", None) or getattr(expression, "id", None)


def is_report(name):
    return "report" in name or name.startswith(("render/", "core/messages/"))


def test_the_manual_and_the_layers_list_the_folders_that_exist():
    contract = tomllib.loads((CHECKOUT / "pyproject.toml").read_text(encoding="utf-8"))["tool"]["importlinter"]
    layers = [layer for layer in contract["contracts"][0]["layers"] if layer != "__main__"]
    manual = (CHECKOUT / "docs/architecture.md").read_text(encoding="utf-8")
    assert re.findall(r"(?m)^\| `(\w+)/` \|", manual) == layers
    assert sorted(layers) == FOLDERS
    assert sorted(name for name in TREES if "/" not in name) == ["__init__.py", "__main__.py"]


def test_the_files_that_the_manual_names_exist():
    manual = (CHECKOUT / "docs/architecture.md").read_text(encoding="utf-8")
    named = re.findall(r"`([a-z]\w*(?:/[\w.]+)+/?)`", manual)
    assert len(named) > 30
    assert [path for path in named if not ((PACKAGE / path).exists() or (CHECKOUT / path).exists())] == []


def test_the_tests_mirror_the_folders():
    with_tests = {path.relative_to(CHECKOUT / "tests").parts[0] for path in (CHECKOUT / "tests").glob("*/**/test_*.py")}
    assert sorted(with_tests - {"docs", "stored"}) == FOLDERS


def test_every_group_names_tests_that_exist():
    for start in (start for starts in GROUPS.values() for start in starts):
        path, _, name = start.partition("::")
        files = list((CHECKOUT / "tests").glob(f"{path}*"))
        assert files and (not name or f"def {name}" in files[0].read_text(encoding="utf-8")), start


def test_a_class_name_has_one_meaning():
    homes = defaultdict(list)
    for name, tree in TREES.items():
        for node in tree.body:
            if isinstance(node, ast.ClassDef):
                homes[node.name].append(name)
    assert {name: found for name, found in homes.items() if len(found) > 1} == {}


def test_only_reports_read_the_key_or_the_values_of_a_message():
    declared = [(node.target, node.annotation) for _name, node in nodes(ast.AnnAssign)]
    names = {last_word(target) for target, kind in declared if re.fullmatch(r"Message( \| None)?", ast.unparse(kind))}
    assert {"reason", "detail", "actual", "evidence"} <= names
    # These two more often name a page's text and a failed check, which have a `key` of their own.
    names -= {"text", "failure"}
    methods = {id(node.func) for _name, node in nodes(ast.Call)}
    reads = [
        f"{name}:{node.lineno}"
        for name, node in nodes(ast.Attribute)
        if node.attr in ("key", "values") and last_word(node.value) in names and id(node) not in methods
        if not is_report(name)
    ]
    assert reads == []


def test_only_evidence_knows_how_a_ledger_entry_is_stored():
    def imported(node):
        return [node.module] if isinstance(node, ast.ImportFrom) else [alias.name for alias in node.names]

    with_sqlite = {name for name, node in nodes(ast.Import, ast.ImportFrom) if "sqlite3" in imported(node)}
    assert with_sqlite == {"evidence/ledger.py", "agents/opencode/store.py"}
    as_dictionary = [
        f"{name}:{node.lineno}"
        for name, node in nodes(ast.Subscript, ast.Attribute)
        if isinstance(node, ast.Subscript) or node.attr in ("get", "items", "_asdict")
        if ast.unparse(node.value).endswith("entry.data") and not name.startswith("evidence/")
    ]
    assert as_dictionary == []
