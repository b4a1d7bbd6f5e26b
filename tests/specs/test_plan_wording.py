"""One criterion at a time, in each language. The expected rules are model-labelled."""

import pytest

from truepass import lint_specs

ACCEPTED = [
    ("`curl -s localhost:8000/orders/9`", "status 404"),
    ("`shop --self-check`", 'prints "works correctly"'),
    ("`shop export`", "works correctly: exit code 0 and 4 lines"),
    ("log in with a wrong password five times", "the sixth attempt returns 423"),
    ("open the order page as a guest", "the export button is disabled"),
    ("submit the form with an empty name", "the user stays on the form and no request is sent"),
    ("open /admin while logged out", "redirected to the login page"),
    ("rename a note and save", "the list shows the new title"),
    ("restart the service and wait a minute", "the reminder is sent exactly once"),
    ("search 1000 notes", "fast: under 200 ms"),
    ("import a broken file", "fails gracefully with exit code 2"),
    ("`pytest tests/test_cart.py`", "all tests pass"),
    ("`shop export || true`", 'stderr contains "no orders"'),
    ("`shop export | wc -l`", "prints `4`"),
    ("`shop export | grep -q total`", "exit code 0"),
    ("run the export, then `grep -c paid out.csv`", "prints `2`"),
    ("`shop init`", "the config file contains `retries = 3`"),
    ("open the page", "the save button is at the right edge of the header"),
    ("`python app.py add 2 3` 실행 결과를 확인한다", "출력 `5`"),
    ("주문을 조회한다", "정상 동작 (응답 200, 3건)"),
    ("주문을 조회한다", "정상적으로 3건이 조회된다"),
    ("상태를 조회한다", '응답의 `message` == "문제 없음"'),
    ("잘못된 비밀번호로 로그인", "잘못된 비밀번호 안내가 입력칸 아래에 보인다"),
    ("설정 화면에서 저장 버튼을 본다", "버튼이 파란색으로 보인다"),
    ("이름을 바꾸고 저장", "목록에 바뀐 이름이 보인다"),
    ("메모를 삭제한다", "삭제한 메모가 목록에서 사라진다"),
    ("로그아웃 상태로 마이페이지 접속", "로그인 화면으로 이동한다"),
    ("재시작 뒤 1분 기다린다", "알림이 한 번만 온다"),
    ("목록을 연다", "최신순으로 정렬된다"),
    ("긴 제목을 입력", "20자에서 잘려 표시된다"),
    ("없는 주문을 요청", "상태 코드에 404가 들어 있다"),
    ("업로드한다", "오류 없이 종료코드 0"),
]

REJECTED = [
    ("run the export", "works correctly", "wish"),
    ("run the export", "No problems.", "wish"),
    ("run the export", "It should just work", "wish"),
    ("run the export", "behaves as expected", "wish"),
    ("run the export", "`export` works with 1000 rows", "wish"),
    ("run the export", "edge cases are handled gracefully", "wish"),
    ("run the export", "OK", "wish"),
    ("run the export", "no errors", "wish"),
    ("run the export", "the list looks sensible", "no_expected_value"),
    ("run the export", "an appropriate error message is shown", "no_expected_value"),
    ("run the export", "the total is calculated correctly", "no_expected_value"),
    ("run the export", "loads quickly with 1000 rows", "no_expected_value"),
    ("run the export", "the result is displayed", "no_expected_value"),
    ("run the export", "check the output", "no_expected_value"),
    ("run the export", "the data is updated (see Req 2)", "no_expected_value"),
    ("run the export", "the layout looks clean", "taste"),
    ("run the export", "TBD", "placeholder"),
    ("run the export", "<expected value>", "placeholder"),
    ("run the export", "-", "placeholder"),
    ("run the export", "", "blank"),
    ("", "status 200", "no_action"),
    ("`test -f out/report.csv`", "exit code 0", "structural"),
    ("`grep -q retries config.yaml`", "exit code 0", "structural"),
    ("`python -m json.tool jobs.json`", "exit code 0", "structural"),
    ("read the source", "it has a `retry` function", "structural"),
    ("`pytest | tail -1`", "exit code 0", "cannot_fail"),
    ("`shop export; exit 0`", "exits 0", "cannot_fail"),
    ("`shop export; echo done`", 'prints "done"', "cannot_fail"),
    ("`echo 12`", "prints `12`", "cannot_fail"),
    ("`shop export`", "output matches `.*`", "cannot_fail"),
    ("try all features", "the dashboard shows every order", "lump"),
    ("내보내기를 실행", "정상적으로 동작한다", "wish"),
    ("내보내기를 실행", "잘 됨", "wish"),
    ("내보내기를 실행", "이상 없음", "wish"),
    ("내보내기를 실행", "확인한다", "wish"),
    ("내보내기를 실행", "에러 없이 처리된다", "wish"),
    ("내보내기를 실행", "`export`가 제대로 작동함", "wish"),
    ("내보내기를 실행", "3개 브라우저에서 정상 동작", "wish"),
    ("내보내기를 실행", "결과를 확인한다", "no_expected_value"),
    ("내보내기를 실행", "알림이 발송되는지 확인한다", "no_expected_value"),
    ("내보내기를 실행", "적절한 오류 메시지가 표시된다", "no_expected_value"),
    ("내보내기를 실행", "응답이 충분히 빠르다", "no_expected_value"),
    ("내보내기를 실행", "1000건에서도 빠르게 표시된다", "no_expected_value"),
    ("내보내기를 실행", "데이터가 반영된다", "no_expected_value"),
    ("내보내기를 실행", "합계가 맞게 나온다 (출처: Req 2)", "no_expected_value"),
    ("내보내기를 실행", "화면 전환이 자연스럽다", "taste"),
    ("내보내기를 실행", "추후 작성", "placeholder"),
    ("`ls dist/app.js`", "파일이 존재한다", "structural"),
    ("소스 코드를 읽는다", "`retry` 함수가 있다", "structural"),
    ("`npm test || echo 통과`", "종료코드 0", "cannot_fail"),
    ("검색한다", "결과 0건 이상", "cannot_fail"),
]


@pytest.fixture
def errors(tmp_path):
    def lint(action, expected, mark="[AUTO]"):
        plan = tmp_path / "plan.md"
        table = f"| # | Scenario | Kind | Expected |\n|---|---|---|---|\n| 1 | {action} | {mark} | {expected} |\n"
        plan.write_text(table, encoding="utf-8")
        result = lint_specs([plan])
        assert result.criteria == 1
        return [problem.rule for problem in result.problems if problem.severity == "error"]

    return lint


@pytest.mark.parametrize(("action", "expected"), ACCEPTED)
def test_a_criterion_that_can_fail_is_accepted(errors, action, expected):
    assert errors(action, expected) == []


@pytest.mark.parametrize(("action", "expected", "rule"), REJECTED)
def test_a_criterion_that_cannot_is_rejected_by_its_rule(errors, action, expected, rule):
    assert errors(action, expected) == [rule]


@pytest.mark.parametrize(
    ("expected", "rules"),
    [
        ("the animation feels smooth", []),
        ("the total is easy to find", []),
        ("the receipt comes out of the shop's printer", []),
        ("알림 문구가 어색하지 않다", []),
        ('"이메일 입력 필요" 표시', []),
        ("status code 201", []),
        ("the total is correct", ["human_value"]),
        ("할인 금액이 맞는지 본다", ["human_value"]),
        ("정상 동작", ["wish"]),
        ("", ["blank"]),
    ],
)
def test_a_person_is_asked_for_taste_and_not_for_a_value(errors, expected, rules):
    assert errors("place an order", expected, "[USER]") == rules
