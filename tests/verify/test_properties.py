"""What holds for every manifest, source file, script and path."""

import ast
import json
import tomllib
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from truepass.core.masking import mask
from truepass.repo.copies.relocation import Relocation
from truepass.repo.project import Project
from truepass.repo.settings import Settings
from truepass.verify.change import Change
from truepass.verify.changed_tests import test_source
from truepass.verify.changed_tests.test_source import difference
from truepass.verify.overlay import manifests, rust
from truepass.verify.overlay.scripts import follow
from truepass.verify.records import CannotRun
from truepass.verify.sabotage.mutations import mutations

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=25)
words = st.text("abcxyz", min_size=1, max_size=6)
numbers = st.integers(0, 99)


def tables(*names):
    return st.dictionaries(st.sampled_from(names), numbers)


def mixed(product, checks, is_check):
    return {name: value for name, value in product.items() if not is_check(name)} | {
        name: value for name, value in checks.items() if is_check(name)
    }


TABLES = tables("project", "tool.ruff", "tool.pytest.ini_options", "tool.coverage.run", "tool.pytestish", "tool.tox")


@seeded
@given(TABLES, TABLES, st.sampled_from(["\n", "\r\n"]), st.sampled_from(["", " # [a], b", "  "]))
def test_a_spliced_toml_file_has_one_sides_product_and_the_others_runner(product, checks, end, remark):
    def text(found):
        return "".join(f"[{name}]{remark}{end}list = [{end}  [{n}],{end}]{end}" for name, n in found.items())

    expected = mixed(product, checks, lambda name: name.endswith(("options", "run", "tox")))
    spliced = manifests.splice("pyproject.toml", text(product), text(checks), goals=())
    assert tomllib.loads(spliced) == tomllib.loads(text(expected))


TARGETS = tables("build", "install", "test", "check-fees", "e2e")


@seeded
@given(TARGETS, TARGETS, st.sampled_from(["", "\n", "# note\n"]), st.sampled_from(["", " \\\nmore", "\n\n\tmore"]))
def test_a_spliced_makefile_has_one_sides_build_and_the_others_checks(product, checks, gap, more):
    def text(found):
        return "".join(f"{name}:\n\techo {n}{more}\n{gap}" for name, n in found.items())

    expected = product | mixed({}, checks, lambda name: name not in ("build", "install"))
    rules = manifests.recipe_rules(manifests.splice("Makefile", text(product), text(checks), goals=()))
    assert rules == {name: f"{name}:\n\techo {n}{more}\n" for name, n in expected.items()}


@seeded
@given(tables("main", "jest", "mocha"), tables("main", "jest", "mocha"), TARGETS, TARGETS)
def test_a_spliced_package_json_likewise(product, checks, old_scripts, new_scripts):
    def text(keys, scripts):
        return json.dumps({**keys, "scripts": {name: str(n) for name, n in scripts.items()}})

    scripts = old_scripts | mixed({}, new_scripts, lambda name: name not in ("build", "install"))
    spliced = manifests.splice("package.json", text(product, old_scripts), text(checks, new_scripts), goals=())
    assert json.loads(spliced) == json.loads(text(mixed(product, checks, lambda name: name != "main"), scripts))


@pytest.mark.parametrize("name", ["Makefile", "setup.cfg", "package.json", "vite.config.ts"])
@seeded
@given(
    st.lists(st.sampled_from(["test", ":", " ", "\n", "\t", "\\", "{", "}", "[", "]", "a", "=", "testenv"])).map(
        "".join
    )
)
def test_a_manifest_spliced_with_itself_says_the_same(name, text):
    assert sorted(manifests.splice(name, text, text, goals=()).split()) == sorted(text.split())


@seeded
@given(st.lists(numbers, max_size=3), st.lists(numbers, max_size=3), st.lists(numbers, max_size=3), st.booleans())
def test_spliced_rust_keeps_its_code_and_takes_the_others_tests(code, old_tests, new_tests, nested):
    def text(functions, tests):
        body = "".join(f'/// }}\nfn f{n}() -> &str {{ "#[test] {{" }}\n' for n in functions)
        body += "".join(f"#[test]\nfn t{n}() {{}}\n" for n in tests)
        return f"mod inner {{\n{body}}}\n" if nested else body

    spliced = rust.splice(text(code, old_tests), text([100], new_tests))
    assert spliced.split() == text(code, new_tests).split()


operators = st.sampled_from(["+", "-", "==", "<", "and", "or", "not in", "is not", "//"])
expressions = st.recursive(
    st.sampled_from(["a", "1", "0.5", "1_000", "0x1F", "True", "'가'", "f'{a}'", "b''", "None"]),
    lambda inner: st.builds("({} {} {})".format, inner, operators, inner) | st.builds("f({})".format, inner),
    max_leaves=5,
)
statements = st.sampled_from(["x = {}", "return {}", "f({})", "if {}: pass", "x += {}", "await f({})"])


@seeded
@given(st.lists(st.builds(str.format, statements, expressions), min_size=1, max_size=3), st.integers(2, 4))
def test_a_python_mutant_parses_and_differs_on_the_chosen_line_alone(body, line):
    source = "\n    ".join(["async def g():", *body]).encode()
    for mutation in mutations("a.py", source, {line}):
        mutant = source[: mutation.start] + mutation.new.encode() + source[mutation.end :]
        assert ast.dump(ast.parse(mutant)) != ast.dump(ast.parse(source))
        pairs = enumerate(zip(source.splitlines(), mutant.splitlines(), strict=True), 1)
        assert [number for number, (old, new) in pairs if old != new] == [line]


@seeded
@given(st.dictionaries(st.tuples(words, words), numbers, min_size=1, max_size=6))
def test_a_tests_source_is_found_among_others_of_its_name(tests):
    def source(name, fee):
        return f"    @mark\n    def test_{name}(self):\n        assert fee == {fee}"

    text = "".join(f"class T{group}:\n{source(name, fee)}\n\n" for (group, name), fee in tests.items())
    for (group, name), fee in tests.items():
        assert test_source.source_of(f"test_a.py::T{group}::test_{name}[1]", text) == source(name, fee)


@seeded
@given(st.lists(st.sampled_from(["/a/shop", "/a/shop/src", "/a/shop-api", "/b/a/shop", "/a/shop.py", "/a"])), words)
def test_relocating_a_text_agrees_with_relocating_each_path(paths, word):
    relocation = Relocation({"/a/shop": f"/copy/{word}"})
    for separator in ": \n'":
        assert relocation.text(separator.join(paths)) == separator.join(map(relocation.path, paths))


CARRIERS = ["ghp_{}", "Bearer {}", "https://me:{}@host", "PASSWORD={}", '"api_key": "{}"', "--token {}"]
PEM = "-----BEGIN RSA PRIVATE KEY-----\nProc-Type: 4,ENCRYPTED\n\n{}\n-----END RSA PRIVATE KEY-----"
around = st.lists(st.sampled_from([*" \n:='/@-가a", "token", "Bearer", "://", "[masked]"])).map("".join)


@seeded
@given(around, st.sampled_from([*CARRIERS, PEM]), st.text("ABCdef123", min_size=20, max_size=60), around)
def test_a_secret_is_masked_whatever_stands_around_it(before, carrier, secret, after):
    masked = mask(f"{before} {carrier.format(secret)} {after}")
    assert secret not in masked
    assert mask(masked) == masked


WAYS = {
    "script": lambda n, line: ({f"s/check{n}.sh": line}, f"sh s/check{n}.sh"),
    "beside": lambda n, line: ({f"s/check{n}.sh": f"#!/bin/sh\r\n{line}\r\n"}, f'"$ROOT/s/check{n}.sh" && true'),
    "make": lambda n, line: ({f"m{n}/Makefile": f"test:\n\t@{line.replace('$', '$$')}\n"}, f"make -C m{n} test"),
    "npm": lambda n, line: (
        {f"p{n}/package.json": json.dumps({"scripts": {f"t{n}": line}})},
        f"npm --prefix p{n} run t{n}",
    ),
}


def reach_of(root, ways):
    """What truepass finds from a command that calls `last_check.py` through each of these in turn."""
    line, files = "python last_check.py", {"last_check.py": "assert 1"}
    for number, way in enumerate(ways):
        more, line = WAYS[way](number, line)
        files |= more
    for name, text in files.items():
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).write_bytes(text.encode())
    workspace = Project(SimpleNamespace(repository=SimpleNamespace(root=root)), None, Settings(), root)
    return follow(Change(workspace, None, None, "", ()), [line], folder=".")


@seeded
@given(st.lists(st.sampled_from(sorted(WAYS)), max_size=5))
def test_a_check_is_found_behind_any_chain_of_scripts_and_targets(tmp_path_factory, ways):
    assert "last_check.py" in reach_of(tmp_path_factory.mktemp("chain"), ways).scripts


def test_a_chain_without_a_reasonable_end_is_refused(tmp_path):
    with pytest.raises(CannotRun, match="more than 100 deep"):
        reach_of(tmp_path, ["script"] * 400)


def test_a_secret_in_a_changed_test_is_masked_before_its_line_is_cut():
    token = "ghp_" + "a1B2c3D4e5F6" * 3
    old, _new = difference(f"assert call({'x, ' * 55}'{token}') == 1", "assert call() == 2")
    assert "a1B2" not in old
