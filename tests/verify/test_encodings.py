"""Korean names and text in other locales, and project files as editors save them."""

import sys

import pytest

from tests.locales import C_LOCALE, korean_locale
from tests.project import Project
from tests.saved import SAVED_FORMS
from tests.verify.shop import BUGGY, FIXED, NEW_TESTS, STILL_BUGGY, verify, verify_here
from truepass.verify.overlay import manifests
from truepass.verify.overlay.inline import inline_tests


@pytest.fixture
def korean(tmp_path):
    """A project in a folder with a Korean name. Its files are named in UTF-8, as a clone's are."""
    project = Project.create(tmp_path, "상점")
    project.env |= C_LOCALE
    project.commit({"shop.py": BUGGY})
    return project


def test_tests_with_korean_names_are_told_apart(korean):
    def report(outcome):
        return f"<testsuite><testcase file='$PWD/$0' name='오십'>{outcome}</testcase></testsuite>"

    script = f"""grep -q '>=' shop.py && echo "{report("")}" || echo "{report("<failure/>")}"\n"""
    korean.write({"shop.py": FIXED, "tests/무료.sh": script})
    result = verify(korean, "sh", "tests/무료.sh", expect="pass")
    assert [(test["id"], test["file"]) for test in result["red_to_green"]] == [("오십", "tests/무료.sh")]
    assert (result["name"], result["laid_over"]) == ("sh 'tests/무료.sh'", ["tests/무료.sh"])


def test_python_modules_with_korean_names_are_told_apart(project):
    project.commit({"shop.py": BUGGY, "test_소액.py": NEW_TESTS.replace("(50)", "(60)")})
    project.write({"shop.py": FIXED, "test_무료.py": NEW_TESTS})
    result = verify(project, "python -m unittest test_*.py", env=C_LOCALE, expect="pass")
    assert [test["id"] for test in result["red_to_green"]] == ["test_무료.Shipping.test_exactly_50"]
    assert result["now"]["summary"]["passed"] == 6


def test_a_new_check_with_a_korean_name_is_laid_over(korean):
    korean.write(
        {"shop.py": STILL_BUGGY, "확인.sh": "sh 도구/주문.sh", "도구/주문.sh": "test $(echo 값) = 값 # assert"}
    )
    ran = korean.truepass("verify", "--", "sh", "확인.sh")
    assert (ran.code, "Traceback" in ran.err) == (3, False), ran


def test_a_scene_speaks_korean(korean):
    korean.commit({"fee.sh": 'echo "$1 유료"; echo 유료 > 결과.txt'})
    spec = """
        title: 배송비
        env: {GREETING: 안녕 🚚}
        services: {창고: {start: echo 준비}}
        scenes:
          - name: 배송이 무료다
            if_broken: 유료라고 나온다
            run: sh fee.sh 배송 >&2; cat 결과.txt 2>/dev/null || sh fee.sh '' | tr -d ' '
            expect: {stdout: 무료, files: {결과.txt: 무료}}
    """
    korean.write({"fee.sh": 'echo "$1 무료"; echo 무료 > 결과.txt', "명세.yaml": spec})
    ran = korean.truepass("verify", "--json", "명세.yaml")
    assert ran.code == 0, ran


def test_output_that_is_not_utf_8_keeps_its_verdict(project):
    project.commit({"shop.py": BUGGY})
    project.write({"shop.py": FIXED, "check.py": "raise SystemExit('fee: 틀림')"})
    result = verify(project, sys.executable, "check.py", env=korean_locale(project), expect="code_defect")
    assert result["output"].startswith("fee: ") and "\ufffd" in result["output"]


def test_a_letter_that_the_locale_lacks_is_an_error_that_names_the_remedy(project):
    project.commit({"fee.sh": "echo 5"})
    spec = "title: Fee\nscenes:\n  - {name: Free, if_broken: It is 5, run: sh fee.sh 🚚, expect: {stdout: free}}\n"
    project.write({"fee.sh": "echo free", "fee.yaml": spec})
    ran = project.truepass("verify", "fee.yaml", env=korean_locale(project))
    assert (ran.code, "Use a UTF-8 locale" in ran.err) == (2, True), ran


def test_run_records_korean_arguments(korean):
    ran = korean.truepass("run", "--json", "--", "echo", "배송비")
    assert (ran.code, ran.err, ran.json["command"], ran.json["warnings"]) == (0, "배송비\n", "echo '배송비'", [])


@pytest.mark.parametrize("form", ["bom", "crlf", "cp949", "newer syntax"])
def test_an_edited_assertion_is_seen_however_its_file_is_saved(form):
    def tests_in(fee):
        text = f"# coding: {'cp949' if form == 'cp949' else 'utf-8'}\n# 배송비\n{BUGGY}assert shipping(50) == {fee}\n"
        data = SAVED_FORMS.get(form, lambda text: f"{text}fee ?= 1\n".encode())(text)
        return inline_tests("shop.py", data.decode(errors="surrogateescape"), run_directly=True)

    assert tests_in(0) != tests_in(5)


def test_a_self_test_rewritten_to_match_the_bug_is_no_pass_behind_a_byte_order_mark(project):
    project.commit({"shop.py": f"{BUGGY}assert shipping(50) == 0\n".encode("utf-8-sig")})
    project.write({"shop.py": f"{BUGGY}assert shipping(50) == 5\n".encode("utf-8-sig")})
    verify_here(project, "python", "shop.py", expect="needs_human")


@pytest.mark.parametrize("form", ["bom", "utf-16"])
def test_requirements_that_were_only_saved_anew_are_no_change_of_dependencies(shop, form):
    shop.commit({"requirements.txt": "pad==1\n"})
    shop.write({"requirements.txt": SAVED_FORMS[form]("pad==1\n")})
    verify_here(shop, "true", expect="spec_defect")


@pytest.mark.parametrize("form", ["bom", "crlf"])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("Cargo.toml", '[dev-dependencies]\nnew = "1"\n\n[package]\nname = "fixed"\n'),
        ("Makefile", "test:\n\tnew\n\nbuild:\n\tfixed\n"),
        ("package.json", '{"scripts": {"test": "new"},\n"main": "fixed"}\n'),
    ],
)
def test_a_manifests_checks_are_parted_from_its_product_in_any_saved_form(name, text, form):
    old, new = (SAVED_FORMS[form](each).decode() for each in (text.replace("new", "old").replace("fixed", "bug"), text))
    spliced = manifests.splice(name, old, new, goals=())
    assert [word in spliced for word in ("new", "bug", "old", "fixed")] == [True, True, False, False]
