"""`truepass ci` outside the action, its marks and its summary."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from tests.ci.hub import COMMAND, REFACTOR, SPEC, scene, spec
from tests.locales import C_LOCALE
from truepass import InputError
from truepass.ci import report as ci
from truepass.ci.github import LARGEST_SUMMARY, proposal_in
from truepass.ci.marks import fix_mark
from truepass.ci.records import CiResult
from truepass.ci.status import status_for
from truepass.core.messages import say
from truepass.core.verdict import Verdict
from truepass.verify.records import SceneResult, SpecResult, VerifyResult

QUICKLY = settings(derandomize=True, deadline=None, max_examples=40, database=None)


def test_another_ci_system_names_the_base_and_a_tolerated_verdict_hides_no_other(hub):
    hub.check_out(hub.open(REFACTOR | {SPEC: spec(scene(50, 0))}))
    flags = ("--base", "main", "--title", "Tidy", "--labels", "web,bug", "--fail-on", "spec_defect")
    ran = hub.clone.truepass("ci", *flags, "--summary", "../요약.md", "--json", "--", COMMAND, env=C_LOCALE)
    assert (ran.code, ran.json["verdict"], ran.json["is_fix"]) == (3, "code_defect", True), ran
    assert (hub.folder / "요약.md").read_text(encoding="utf-8").startswith("## truepass: code_defect")


def test_advice_names_no_flag_that_a_pull_request_cannot_give(hub):
    hub.check_out(hub.open(REFACTOR))
    ran = hub.clone.truepass("ci", "--base", "main", "--fix", "--", COMMAND)
    assert ran.code == 3 and "take the mark out" in ran.out and "--guard" not in ran.out, ran


def test_broken_settings_on_the_base_branch_are_named_as_such(hub, judge):
    hub.origin.commit({"truepass.toml": "timeot = '1m'\n"})
    hub.open({"truepass.toml": None})
    with pytest.raises(InputError, match=r"^on the base branch, truepass\.toml.*timeot"):
        judge()


def test_marks():
    marked = "fix: a|Fix(cart)!: a|HOTFIX : a|bug-fix: a|[Bug] a|[SHOP-12] fix: a|SHOP-12 fix: a|🐛 fix: a|:bug: fix: a"
    marked += "|버그 수정: 배송비|[버그] 배송비|핫픽스: 배송비|오류수정(장바구니)： 배송비"
    plain = (
        "Fix the typo|fixture: a|prefix: a|feat: fix: a|docs: bug: a|수정: 문구|버그 신고 양식 추가|fix(deps): update a"
    )
    plain += '|Fix(CI): a|Revert "fix: a"|Bug report form|'
    assert [title for title in marked.split("|") if not fix_mark(title, ())] == []
    assert [title for title in plain.split("|") if fix_mark(title, ())] == []
    marked = ["bug", "Fix", "type: bug", "kind/bug", "C-bug", "🐛 bug", "bug :bug:", "regression", "버그", "유형: 버그"]
    plain = ["wontfix", "won't fix", "not a bug", "not-a-bug", "debug", "needs fix", "fixed", "bug bash", ""]
    assert [label for label in marked if not fix_mark("", [label])] == []
    assert [label for label in plain if fix_mark("", [label])] == []


@QUICKLY
@given(
    st.lists(st.sampled_from(["fix:", "(deps)", "[", "]", " ", "\n", "버그", ":"])).map("".join),
    st.sampled_from(["fix: ", "[버그] ", "feat: ", "기능 추가 "]),
)
def test_what_follows_a_titles_start_changes_nothing(rest, start):
    assert bool(fix_mark(start + rest, ())) == (start in ("fix: ", "[버그] "))


VALUES = st.sampled_from([None, 1, True, "", "main", "\ud800\0", "0" * 40, "b" * 40, "--upload-pack=x"]) | st.just("-x")
SIDES = VALUES | st.fixed_dictionaries({"ref": VALUES, "sha": VALUES})
REQUESTS = st.fixed_dictionaries({"base": SIDES, "head": SIDES, "title": VALUES, "labels": VALUES | st.lists(SIDES)})
QUEUED = st.fixed_dictionaries({"base_sha": VALUES, "base_ref": VALUES})


@QUICKLY
@given(VALUES | st.fixed_dictionaries({}, optional={"pull_request": REQUESTS, "merge_group": QUEUED, "before": VALUES}))
def test_no_event_gives_git_a_flag(tmp_path_factory, event):
    path = tmp_path_factory.getbasetemp() / "event.json"
    path.write_text(json.dumps(event), encoding="utf-8")
    found = proposal_in({"GITHUB_EVENT_PATH": str(path), "GITHUB_EVENT_NAME": "push", "GITHUB_SHA": "a" * 40})
    assert not any(word.startswith("-") for word in (found.target, found.head, found.target_commit))
    assert not found.made or not found.made.onto.startswith("-")


def summary(text, count=1, limit=LARGEST_SUMMARY):
    """Of a run in which the pull request chose every text that it can."""
    said = say("issues.note.noted", text=text)
    scenes = tuple(
        SceneResult(
            name=text, verdict=verdict, reason=said, advice=(said,), output=f"{place} {text}", spec=text, line=1
        )
        for place in range(count)
        for verdict in Verdict
    )
    facts = {"name": text, "title": text, "difference": text, "approval": "changed", "base": None, "problems": ()}
    specs = (SpecResult(verdict=Verdict.CODE_DEFECT, **facts),)
    verified = VerifyResult(scenes=scenes, specs=specs, laid_over=(text,), warnings=(said,))
    status = status_for(verified, risks=[said] * count)
    return ci.markdown(CiResult(verified=verified, status=status, is_fix=True, why=said, lang="en"), "en", limit=limit)


PIECES = ["`", "```", "~~~", "\n", "\r", "# ", "===", "<b>", "</details>", "[a](b)", "![a](b)", "\\", "> ", "a", "\x1b"]


@QUICKLY
@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=8).map("".join))
def test_no_text_adds_to_the_summarys_structure(text):
    tokens = MarkdownIt().parse(summary(text))
    kinds = [each.type for token in tokens for each in (token, *(token.children or ()))]
    counts = [
        kinds.count(kind) for kind in ("heading_open", "html_block", "fence", "html_inline", "link_open", "image")
    ]
    assert counts == [5, 2, 1, 0, 0, 0]


def test_the_summary_fits_and_says_what_it_left_out():
    text = summary("ghp_" + "a" * 30 + " " + "배" * 1100, count=101)
    assert 0.9 * LARGEST_SUMMARY < len(text.encode()) <= LARGEST_SUMMARY
    assert text.endswith("[The rest is in the job's log.]\n```\n\n</details>\n")
    assert "- and 203 more" in text and "### Known risks" in text and "ghp_" not in text
    assert len(summary("배송", limit=100).encode()) <= 100
