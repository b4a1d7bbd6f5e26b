"""What is committed means the same in the C locale, with Korean in contents, arguments and file names."""

import os
import unicodedata

import pytest

from tests.locales import C_LOCALE
from tests.specs.playing import write_spec

TASTE = {"말투": {"human": "친근하게 느껴지나요?"}}
PAGE = {"화면": {"page": {"path": "a.html"}, "expect": {"mockup": "시안.html"}, "later": "the page is built"}}


@pytest.fixture
def elsewhere(fixed):
    return lambda *words: fixed.truepass(*words, env=C_LOCALE)


def test_an_approval_is_found_and_a_plan_is_drafted(fixed, elsewhere):
    fixed.write({"시안.html": "<p>a", "계획.md": "## 완료 조건\n- `shop total` → 출력 `합계 12`\n"})
    write_spec(fixed, TASTE | PAGE, ".truepass/specs/배송.yaml")
    first = fixed.truepass("approve", "--json", "--no-trial").json["approval"]
    ran = elsewhere("approve", "배송", "--reject", "말투", "--note", "딱딱함", "--json")
    assert (ran.json["approval"]["mockups"], ran.json["approval"]["answers"]) == (["시안.html"], {"말투": False}), ran
    assert os.listdir(fixed.root / ".truepass/approvals") == [os.path.basename(first["file"])]
    assert "딱딱함" in (fixed.root / first["file"]).read_text(encoding="utf-8")
    assert elsewhere("draft", "계획.md", "-o", "-").out == fixed.truepass("draft", "계획.md", "-o", "-").out


def test_an_issue_keeps_one_record(fixed, elsewhere):
    fixed.write({"truepass.toml": 'issue_folder = "기록"'})
    assert elsewhere("issue", "open", "배송비", "--symptom", "치킨 값이 틀림", "--json").json["issue"] == "배송비"
    fixed.write({".truepass/local/ledger.sqlite": None})
    noted = elsewhere("issue", "note", "배송비", "--cause", "치킨", "--json").json
    assert noted["record"] == "기록/배송비-verification.md"
    assert sorted(os.listdir(fixed.root / "기록")) == [".gitattributes", "배송비-verification.md"]
    status = fixed.truepass("status", "--json").json
    assert (status["issue"], status["symptom"], status["causes"]) == ("배송비", "치킨 값이 틀림", ["치킨"])


def test_an_approval_holds_where_the_names_are_decomposed(fixed):
    fixed.write({"시안.html": "<p>a"})
    write_spec(fixed, PAGE, "배송.yaml")
    assert fixed.truepass("approve", "배송.yaml", "--no-trial").code == 0
    for name in ("배송.yaml", "시안.html"):
        (fixed.root / name).rename(fixed.root / unicodedata.normalize("NFD", name))
    assert fixed.truepass("verify", "배송.yaml", "--json").json["specs"][0]["approval"] == "approved"


def test_an_error_names_a_korean_file_as_it_was_typed(elsewhere):
    assert elsewhere("lint", "치킨.yaml", "--json").json["error"].startswith("치킨.yaml: cannot be read")
