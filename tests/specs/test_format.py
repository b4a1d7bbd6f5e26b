import copy
import json

import jsonschema
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.saved import SAVED_FORMS
from tests.seeded import seeded
from truepass.specs import keys
from truepass.specs.api import spec_schema
from truepass.specs.falsifiability import check_spec
from truepass.specs.lint import lint_file
from truepass.specs.reader import read_spec
from truepass.system.datafiles.yamlparser import read_tree

SCHEMA = json.loads(spec_schema())
SMALL = (
    "title: 합계\nscenes:\n  - name: total\n    if_broken: prints 7\n    run: shop total\n    expect: {stdout: 007}\n"
)
EVERY_KEY = {
    "version": 1,
    "title": "Shop",
    "requirements": {"R1": "refuse"},
    "setup": ["make db"],
    "teardown": "make clean",
    "env": {"MODE": "test"},
    "services": {
        "shop": {"start": "shop", "ready": "/up", "build": "make", "stop": "halt", "needs": ["db"], "timeout": "9s"},
        "db": {"start": "db", "ready": {"run": "ping"}},
    },
    "scenes": [
        {"name": "taste", "human": "Is it pretty?"},
        {
            "name": "tour",
            "if_broken": "prints 0",
            "guard": True,
            "covers": ["R1"],
            "timeout": "60s",
            "steps": [
                {
                    "name": "ask",
                    "run": "shop",
                    "within": "2s",
                    "later": {"when": "spring", "after": "2031-03-01"},
                    "expect": {
                        "exit": {"at_least": 1, "at_most": 2},
                        "stdout": {"equals": "a", "contains": ["a"], "not_contains": "b", "matches": "a+"},
                        "stderr": "c",
                        "tests": ["test_a"],
                        "files": {"out": "d"},
                    },
                },
                {"restart": "shop"},
                {"http": {"service": "shop", "form": {"a": "b"}}},
                {"http": {"service": "shop", "body": "text"}},
                {
                    "http": {"service": "shop", "method": "PUT", "path": "/a", "headers": {"A": "b"}, "json": 1},
                    "expect": {"status": 200, "headers": {"ETag": "e"}, "body": "f", "json": 2},
                },
                {
                    "page": {
                        "service": "shop",
                        "path": "/",
                        "viewport": "1280x800",
                        "ignore": [".clock"],
                        "do": [{"fill": "Name", "with": "Kim"}, {"click": "Save"}, "reload"],
                    },
                    "expect": {"mockup": "a.html", "text": "Kim", "url": "/", "console_errors": 0},
                },
            ],
        },
    ],
}


def faults(document):
    problems = []
    spec, unread = read_spec(read_tree(json.dumps(document)), problems)
    return problems, list(check_spec(spec, unread, lambda _path: True))


def places(value, path=()):
    children = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    return [path, *(place for key, child in children for place in places(child, (*path, key)))]


def changed(path, change):
    holder = {"spec": copy.deepcopy(EVERY_KEY)}
    parent, (*way, last) = holder, ("spec", *path)
    for key in way:
        parent = parent[key]
    parent[last] = change(parent[last])
    return holder["spec"]


def test_the_schema_has_the_keys_of_the_reader():
    parts = SCHEMA["definitions"]
    published = [SCHEMA, *(parts[name] for name in ("scene", "step", "service", "http", "page", "expect", "matcher"))]
    read = [keys.SPEC, keys.SCENE, keys.STEP, keys.SERVICE, keys.HTTP, keys.PAGE, keys.EXPECT, keys.MATCHER]
    assert [set(part["properties"]) for part in published] == [set(names) for names in read]


def test_the_schema_and_the_reader_accept_and_refuse_the_same_shapes():
    validator = jsonschema.Draft7Validator(SCHEMA)
    validator.check_schema(SCHEMA)
    assert validator.is_valid(EVERY_KEY)
    assert faults(EVERY_KEY) == ([], [])
    changes = [lambda _: [[1]], lambda old: {**old, "zzz": {"q": []}} if isinstance(old, dict) else {"zzz": []}]
    for path in places(EVERY_KEY):
        for change in changes:
            document = changed(path, change)
            assert validator.is_valid(document) == (not faults(document)[0]), path


ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text("a{$(/ .1한", max_size=6),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from([*keys.SCENE, *keys.MATCHER, "$match"]), inner, max_size=2)
    ),
    max_leaves=4,
)


@seeded(40)
@given(st.sampled_from(places(EVERY_KEY)), ANY_JSON)
def test_any_value_in_any_place_gives_problems_that_can_be_said(path, value):
    for problems in faults(changed(path, lambda _: value)):
        assert all(problem.line >= 1 and problem.message.text("ko") for problem in problems)


@pytest.mark.parametrize("form", SAVED_FORMS)
def test_a_spec_reads_the_same_however_it_was_saved(tmp_path, form):
    (tmp_path / "plain.yaml").write_text(SMALL, encoding="utf-8")
    (tmp_path / "saved.yaml").write_bytes(SAVED_FORMS[form](SMALL.replace("007}", "007,}")))
    plain, saved = (lint_file(tmp_path / name, root=tmp_path).spec for name in ("plain.yaml", "saved.yaml"))
    assert saved == plain
    assert saved.scenes[0].steps[0].expect.stdout.conditions[0].value == "007"


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 12))


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        (f"{SMALL}    run: other\n", 7, "Duplicate key `run`: it is already on line 5"),
        (SMALL.replace("    run", "\trun"), 5, "tab"),
        (f"```yaml\n{SMALL}```\n", 1, "code fence"),
        (SMALL.replace("title: ", "title:\u00a0"), 1, "no-break"),
        (BOMB, 6, "aliases"),
        ("a: &a [*a]", 1, "alias *a"),
        ("a: " + "[" * 50, 1, "nested"),
        (SMALL.replace("007}", "007"), 6, "not valid YAML"),
        (SMALL.replace("007", '{matches: "\\d"}'), 6, "single quotes"),
        (SMALL.replace("shop total", "!!python/name:os.getcwd x"), 5, "tag"),
        (SMALL.replace("shop total", '"a\\0"'), 5, "U+0000"),
        (f"{SMALL}---\n{SMALL}", 8, "second YAML document"),
        ("", 1, "no scene"),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_bad_yaml_gets_one_clear_problem_at_its_line(tmp_path, text, line, words):
    (tmp_path / "spec.yaml").write_text(text, encoding="utf-8")
    (problem,) = lint_file(tmp_path / "spec.yaml", root=tmp_path).problems
    assert problem.line == line
    assert words in str(problem.message)


def test_anchors_and_merges_share_parts_between_scenes(tmp_path):
    text = SMALL.replace("- name", "- &first\n    name") + "  - {<<: *first, name: again}\n"
    (tmp_path / "spec.yaml").write_text(text, encoding="utf-8")
    scenes = lint_file(tmp_path / "spec.yaml", root=tmp_path).spec.scenes
    assert [(scene.name, scene.steps[0].action.command) for scene in scenes] == [
        ("total", "shop total"),
        ("again", "shop total"),
    ]
