"""`skill conflicts`."""

import pytest

import truepass
from tests.skills.triggering import BY_DESCRIPTION, queries, skill_md

pytestmark = pytest.mark.usefixtures("in_process")

DESCRIPTIONS = {
    "minutes": "Use this skill when the user asks to summarize a meeting transcript into decisions and action items.",
    "recap": "Writes a recap of meetings from transcripts, listing each action item.",
    "회의록": "녹취록을 읽고 회의록으로 정리하며 담당자와 기한을 뽑는다. 사용자가 요청할 때 사용한다.",
    "요약": "회의 녹취록에서 담당자별 할 일과 기한을 정리해 준다.",
    "맞춤법": "한국어 문장의 맞춤법과 띄어쓰기를 고친다. 사용자가 요청할 때 사용한다.",
    "charts": "Use this skill when the user asks to plot a chart. Do not use for a meeting transcript or action items.",
}


@pytest.fixture
def skills(project):
    project.write({f"skills/{name}/SKILL.md": skill_md(text, name) for name, text in DESCRIPTIONS.items()})
    return project.root / "skills"


def test_rivals_are_ranked_with_their_shared_words_in_both_languages(project, skills):
    at_risk = ["A recap listing each action item, please", "Which decisions were taken?"]
    project.write({"skills/minutes/evals/trigger-eval.json": queries(at_risk, ["A recap of the match"])})
    found = {frozenset((pair.first, pair.second)): pair for pair in truepass.find_conflicts([skills]).pairs}
    assert set().union(*found) == {"minutes", "recap", "회의록", "요약"} and frozenset(("minutes", "요약")) in found
    assert {"녹취록", "기한"} <= set(found[frozenset(("회의록", "요약"))].shared)
    english = found[frozenset(("minutes", "recap"))]
    assert "transcript/transcripts" in english.shared and english.at_risk == ((at_risk[0], "minutes", "recap"),)


def test_common_words_make_no_rivals_unless_the_descriptions_are_near_duplicates(project):
    described = {
        "test-driven-development": "Use when implementing any feature, before writing implementation code",
        "finishing-a-development-branch": "Use when implementation is complete and all tests pass",
        "writing-plans": "Use when you have requirements for a task, before touching code",
        "receiving-feedback": "Use on code review feedback, before implementing suggestions",
        "배포": "프로젝트의 코드를 실행하고 설정 파일을 수정해 서버에 배포한다.",
        "이름짓기": "프로젝트의 코드를 실행하고 설정 파일을 수정해 변수의 작명을 돕는다.",
        "검토자": "코드를 리뷰하고 테스트를 실행한다.",
        "살펴보기": "코드 리뷰를 하고 테스트도 실행해 준다.",
    }
    project.write({f"skills/{name}/SKILL.md": skill_md(text, name) for name, text in described.items()})
    listed = [
        {pair["first"], pair["second"]}
        for pair in project.truepass("skill", "conflicts", "skills", "--json").json["pairs"]
    ]
    assert listed == [{"검토자", "살펴보기"}]


def test_the_installed_skills_count_once_and_workspaces_not_at_all(project, skills):
    project.write(
        {
            ".claude/skills/broken/SKILL.md": "none",
            ".claude/skills/x-workspace/s/SKILL.md": skill_md("Meeting transcript"),
        }
    )
    for folder, name in (
        (project.root / ".claude", "minutes"),
        (project.home / ".agents", "minutes"),
        (project.home / ".codex", "recap"),
    ):
        (folder / "skills").mkdir(parents=True, exist_ok=True)
        (folder / "skills" / name).symlink_to(skills / name)
    (project.root / ".claude/skills/loop").symlink_to("loop")
    ran = project.truepass("skill", "conflicts")
    assert ran.code == 0 and "minutes ↔ recap" in ran.out and "1 pair among 2 skills" in ran.out, ran
    assert "broken/SKILL.md: has no description" in ran.out
    assert project.truepass("skill", "conflicts", "nowhere").code == 2


def test_a_planted_pair_is_found_among_many_that_share_their_common_words(tmp_path):
    def word(number):
        return "".join("bcdfghjklm"[int(digit)] + "o" for digit in str(number)) + "x"

    for number in range(300):
        own = " ".join(word(1000 + number % 299 * 5 + place) for place in range(5))
        (tmp_path / f"s{number:03}").mkdir()
        (tmp_path / f"s{number:03}" / "SKILL.md").write_text(
            skill_md(f"Creates documents and charts for {own}", f"s{number}")
        )
    assert [(pair.first, pair.second) for pair in truepass.find_conflicts([tmp_path]).pairs] == [("s0", "s299")]


def test_with_an_agent_it_tells_who_took_whose_queries_in_both_directions(bench):
    bench.set(agent=BY_DESCRIPTION, skill=skill_md("Notes of a MEETING, with each deadline."))
    bench.project.write(
        {
            "agenda/SKILL.md": skill_md("An AGENDA for a meeting, or a PLAN with a deadline.", "agenda"),
            "agenda/evals/triggers.json": queries(["an agenda", "a timetable"], ["x"]),
            "notes/evals/triggers.json": queries(["meeting notes", "notes on the plan we agreed"], ["y"]),
        }
    )
    flags = ("agenda", "--runs", "1")
    contest = bench.run("conflicts", *flags, "--json").json["contest"]
    assert {(each["owner"], each["taker"]): (each["queries"], each["of"]) for each in contest["takings"]} == {
        ("notes", "agenda"): (["notes on the plan we agreed"], 2),
        ("agenda", "notes"): ([], 2),
    }
    assert (contest["kept"], contest["unanswered"]) == ({"notes": 1, "agenda": 1}, {"notes": 0, "agenda": 1})
    shown = bench.run("conflicts", *flags, "--resume").out
    assert 'agenda should state a boundary, such as: "Not for requests about notes, agreed; use notes' in shown, shown
    bench.project.write({"notes/evals/triggers.json": queries(["split", "meeting notes"], [])})
    three_ways = 'if prompt == "split": prompt = ["meeting", "agenda", ""][call % 3]\n'
    bench.run("conflicts", *flags, "--resume")
    assert len(bench.calls) == 7, "only the new query is put"
    contested = bench.set(agent=three_ways + BY_DESCRIPTION).run("conflicts", "agenda", "--jobs", "1")
    assert contested.code == 0 and "agenda took 1 of the 2 queries of notes\n  split" in contested.out, contested
    bench.project.write({"notes/evals/triggers.json": queries(["our plan"], [])})
    assert "agenda took 1 of 1 query of notes" in bench.run("conflicts", *flags).out
    assert "local" not in bench.project.git("status", "--short", "-uall")
