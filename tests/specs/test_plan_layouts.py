from textwrap import dedent

import pytest

from truepass import lint_specs

# Each line that must draw an error ends with a comment that names the rule.
PLANS = {
    "table with a matrix": """
        # TASK-031 — 재고 차감

        | 생성일 | 유형 | 상태 |
        |---|---|---|
        | 2026-03-02 | bug | developed |

        ## Dev Plan
        - 완료 기준: 잘 됨

        ## Test Plan

        | # | 시나리오 | 분류 | 방식 | PASS 기준 (구체적 기대값) |
        |---|---|---|---|---|
        | 1 | `python -m stock list \\| wc -l` | [AUTO] | 입출력 비교 | 출력 `2` |
        | 2 | 주문을 넣어 본다 | [AUTO] | 회귀 시나리오 | 문제 없음 |<!-- wish -->
        | 3 | 품절 배지 | [USER] | 수동 검수 | 눈에 거슬리지 않는다 |

        ### Requirements ↔ Test Plan 매트릭스

        | 요구사항 | 커버 시나리오 # |
        |---|---|
        | 차감 | #1 (end-to-end), #2 |
        | 배지 | #2~#3 |
        | 취소하면 복구 | |<!-- uncovered -->
        | 음수 금지 | #9 |<!-- uncovered -->
    """,
    "numbered list": """
        ## 요구사항
        - 검색이 잘 되어야 한다.

        ## 테스트 계획
        1. [AUTO] 메모 3개 → "회의" 입력 → "회의록" 한 줄만 보인다
        2. [AUTO] 메모 3개 → "회의" 입력 → 검색이 잘 된다<!-- wish -->
        3. [AUTO] 메모 3개 → "회의" 입력 →<!-- blank -->
        4. [USER] 목록 → 스크롤한다 → 움직임이 부드럽다

        ## 결과
        - 문제 없음
    """,
    "bullets": """
        # Export

        ## Background
        - The old export works fine.

        **Acceptance criteria:**

        - [ ] `GET /export?min=-1` returns 400
        - [x] AC-2: The export works correctly<!-- wish -->
        - [ ] When 3 orders exist, the export is fine<!-- wish -->
        - [ ] A guest who opens the export page
              is redirected to the login page
        - Errors
          - an unknown format exits with status 2
          - failures are reported properly<!-- no_expected_value -->
        - The header row is:
          - `id,total`
        - [ ] `export.py` contains a `write_csv` function<!-- structural -->
        - [ ] The file looks tidy in a spreadsheet (manual)

        ## Notes
        - It should be fast.
    """,
    "given when then": """
        # Coupons

        Scenario: expired
        Given a coupon that expired 2 days ago
        When I order with it
        Then the status is 422
        And nothing breaks

        ### Scenario: valid
        - **GIVEN** a coupon for 10%
        - **WHEN** I order 3 items
        - **THEN** it works as expected<!-- wish -->

        1. **Given** an empty cart, **When** I pay, **Then** I see "Your cart is empty"
        2. **Given** 2 items, **When** I pay, **Then** the result is good<!-- wish -->

        ```gherkin
        Scenario: no action
          Given a coupon
          Then the total is 90<!-- no_action -->

        시나리오: 만료
          조건 만료된 쿠폰이 있다
          만일 주문하면
          그러면 정상 동작한다<!-- wish -->
        ```

        When the shop is closed, nobody can order. That is not a criterion.
    """,
    "cited requirements": """
        ## Requirements
        - R1: totals include tax
        - R2: guests cannot export<!-- uncovered -->

        ## Test plan
        - `shop total 100` prints `110` (covers R1)
    """,
    "nothing but prose": """
        # Plan<!-- no_criteria -->

        We will rewrite the exporter.

        - use the csv module

        | Option | Cost |
        |---|---|
        | csv | low |
    """,
}


def marked(plan):
    lines = [line.removesuffix(" -->").partition("<!-- ") for line in dedent(plan).lstrip("\n").split("\n")]
    return "\n".join(text for text, _, _ in lines), [
        (number, line[2]) for number, line in enumerate(lines, 1) if line[2]
    ]


@pytest.mark.parametrize("layout", PLANS)
@pytest.mark.parametrize(("encoding", "line_end"), [("utf-8", "\n"), ("utf-16", "\r\n")])
def test_each_layout_draws_exactly_its_errors(tmp_path, layout, encoding, line_end):
    text, expected = marked(PLANS[layout])
    (tmp_path / "plan.md").write_text(text, encoding=encoding, newline=line_end)
    problems = lint_specs([tmp_path / "plan.md"]).problems
    assert [(problem.line, problem.rule) for problem in problems] == expected


def test_a_feature_file_is_a_plan(tmp_path):
    story = "Feature: Cart\n  @smoke\n  Scenario: pay\n    When I pay\n    Then all is fine\n"
    (tmp_path / "cart.feature").write_text(story)
    assert [(problem.line, problem.rule) for problem in lint_specs([tmp_path]).problems] == [(5, "wish")]
