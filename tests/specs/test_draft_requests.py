"""Criteria about a request or a page, drafted as scenes. The expected steps are model-labelled."""

import pytest

from truepass.specs.plans.draft import draft_from
from truepass.specs.plans.reader import read_plan

HEAD = "# Orders\n\n## Acceptance criteria\n\n"
CREATED = "http: {method: POST, path: /orders, json: {qty: 2}} expect: {status: 201, json: {id: 1}}"
MISSING = "http: {method: GET, path: /orders/9} expect: {status: 404}"


def step_of(criteria):
    draft = draft_from(read_plan(HEAD + criteria), source="plan.md", has_app=True)
    return " ".join(draft.partition("if_broken:")[2].partition("\n")[2].split())


@pytest.mark.parametrize(
    ("criterion", "step"),
    [
        ('- `POST /orders` with `{"qty": 2}` returns 201 Created and `{"id": 1}`', CREATED),
        ("- POST /orders with body {qty: 2} → 201, `id` is 1", CREATED),
        ('- `POST /orders {"qty": 2}` responds with `{"id": 1}` and status 201.', CREATED),
        ("- When I send a POST to /orders with `{qty: 2}`, the response status is 201 with `id: 1`", CREATED),
        ("- `POST /orders` returns 201\n  - Request body: `{qty: 2}`\n  - Response: `{id: 1}`", CREATED),
        ('- `POST /orders`에 `{"qty": 2}`를 보내면 201과 `{"id": 1}`을 반환한다', CREATED),
        ("- `POST /orders`에 `{qty: 2}` 전송 시 상태 코드는 201이고 `id`는 1이다", CREATED),
        ("Method|Path|Body|Status|Response\n-|-|-|-|-\nPOST|`/orders`|`{qty: 2}`|201|`{id: 1}`", CREATED),
        ("- Lookup: GET /orders/9 should return a 404.", MISSING),
        ("- `/orders/9` returns `404 Not Found`", MISSING),
        ("- GET /orders/9는 404를 반환한다", MISSING),
        ("- `/orders/9`에 GET 요청 시 404 응답", MISSING),
        ("- `curl -s $APP/orders/9 | jq .` gives HTTP 404", MISSING),
        ("시나리오|메서드|경로|기대 결과\n-|-|-|-\n주문 조회|GET|/orders/9|404", MISSING),
        (
            "- GET /admin returns 302 to /login",
            "http: {method: GET, path: /admin} expect: {status: 302, headers: {Location: {contains: [/login]}}}",
        ),
        ('- The /orders page shows "No orders"', "page: {path: /orders} expect: {text: No orders}"),
        ('- `/orders` 페이지에 "주문 없음"이 표시된다', "page: {path: /orders} expect: {text: 주문 없음}"),
    ],
)
def test_a_request_is_drafted_however_it_is_worded(criterion, step):
    assert step_of(criterion) == step


@pytest.mark.parametrize(
    ("criterion", "left"),
    [
        ("GET /orders/:id returns 200", '"TODO: /orders/:id"} expect: {status: 200}'),
        ("`DELETE /orders/{id}` -> 204", '"TODO: /orders/{id}"} expect: {status: 204}'),
        ("GET /me returns 401 when the token is old", "TODO: /me (when the token is old)"),
        ("POST /orders with an invalid id returns 400", "TODO: /orders (with an invalid id)"),
        ("POST /orders with qty: 200 returns 400", '(with qty: 200)"} expect: {status: 400}'),
        ("쿠키 없이 `GET /me` 호출 시 401 반환", "TODO: /me (쿠키 없이)"),
        ("Given a paid order, when I GET /orders/1, then it returns 200", "TODO: /orders/1 (a paid order)"),
        ("GET /me with `Authorization: Bearer <token>` returns 200", "TODO: /me"),
        ("GET /me returns 200 with `{id: string}`", '{status: 200, body: "TODO'),
        ("GET /orders returns 200 items", '{body: "TODO'),
        ("GET /orders does not return 500", '{body: "TODO'),
        ("`GET /orders`는 500을 반환하지 않는다", '{body: "TODO'),
        ("POST /orders and then GET /orders returns 200", 'run: "TODO'),
        ("`/etc/shop.conf` has mode 400", 'run: "TODO'),
        ("`curl https://example.com/orders` returns 200", 'run: "curl'),
    ],
)
def test_what_is_not_said_exactly_is_left_to_fill_in(criterion, left):
    assert left in step_of(f"- {criterion}")


def test_with_an_app_a_whole_criterion_needs_no_edit(project):
    project.write({"truepass.toml": '[app]\nstart = "serve"\n', "plan.md": f"{HEAD}1. GET /orders/9 returns 404\n"})
    draft = project.truepass("draft", "plan.md", "--json").json
    assert draft["problems"] == []
    assert "services" not in draft["text"]
