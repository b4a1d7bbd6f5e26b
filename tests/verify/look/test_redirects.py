"""A 500 that gives way to a redirect: a fix where that is the request's proper end, and else only a change."""

import pytest

from tests.verify.app.orders import committed, here, need_browser
from truepass.verify.look.edits import edit_in
from truepass.verify.look.expectations import Stated
from truepass.verify.look.landings import loaded_page
from truepass.verify.look.records import Hop, Landing, LoadedPage, Seen
from truepass.verify.look.redirects import ruling_on

TYPO = ("save(itme)\nreturn redirect(end)", "save(item)\nreturn redirect(end)")
GUARD = (TYPO[0], "if item:\n    save(itme)\nreturn redirect(end)")
DROPPED = (TYPO[0], "# save(itme)\nreturn redirect(end)")
CAUGHT = (TYPO[0], "try:\n    save(itme)\nexcept NameError:\n    pass\nreturn redirect(end)")
HANDLER = ("app.listen()", "app.use((err, req, res, next) => res.redirect('/'))\napp.listen()")
ADDED = ("save(item)", "save(item)\nreturn redirect(end)")
STUB = ("raise NotImplementedError", "return redirect(end)")
NO_TEMPLATE = ("return render('index.html')", "return redirect(end)")
REPLACED = ("return render('report.html', n=lne(rows))", "return redirect(end)")
AHEAD = ("return lne(rows)", "return redirect(end)\nreturn lne(rows)")


def ruling(request, end, edit, *, now="Mug", earlier="Mug", failed_at=(), writes=None):
    method, asked = request.split()
    before = Seen(is_down=True, status=500, hops=(Hop(method, asked), *(Hop("GET", url) for url in failed_at)))
    page = LoadedPage(end, 200, now, has_password=now == "Password")
    writes = writes or int(method == "POST")
    landing = Landing((LoadedPage(end, 200, earlier),) * 2 if writes else (), (page, page))
    after = Seen(
        status=200, hops=(Hop(method, asked), Hop("GET", end)), page=page, is_one_write=writes == 1, landing=landing
    )
    return ruling_on(before, [after], lambda: edit_in({"app.py": edit}, file_names={"report.html"}))


@pytest.mark.parametrize(
    ("request_line", "end", "edit", "shown", "doubt"),
    [
        ("GET /", "/orders", TYPO, {}, None),
        ("GET /", "/orders", STUB, {}, None),
        ("GET /", "/orders", NO_TEMPLATE, {}, None),
        ("GET /docs", "/docs/intro", STUB, {}, None),
        ("GET /latest", "/orders/17", TYPO, {}, None),
        ("POST /contact", "/thanks", TYPO, {}, None),
        ("POST /orders/new", "/orders", ADDED, {"now": "Mug\nTea"}, None),
        ("POST /orders/1/delete", "/orders", GUARD, {"earlier": "Mug\nTea"}, None),
        ("POST /jobs", "/jobs", TYPO, {"earlier": "Failed: 2", "now": "Failed: 2\nBackup"}, None),
        ("GET /delete/1", "/", TYPO, {"earlier": "Mug\nTea", "writes": 1}, None),
        ("GET /", "/users/sign_in", TYPO, {}, "login"),
        ("GET /", "/enter", TYPO, {"now": "Password"}, "login"),
        ("GET /", "/500.html", TYPO, {}, "error"),
        ("GET /", "/home?error=1", TYPO, {}, "error"),
        ("GET /", "/notice", TYPO, {"now": "점검 중입니다"}, "error"),
        ("POST /orders", "/orders", TYPO, {"now": "Could not save\nMug"}, "error"),
        ("GET /", "/orders", HANDLER, {}, "caught"),
        ("POST /orders", "/orders", CAUGHT, {"now": "Mug\nTea"}, "caught"),
        ("GET /", "/about", REPLACED, {}, "elsewhere"),
        ("GET /", "/about", AHEAD, {}, "elsewhere"),
        ("GET /", "/about", TYPO, {"failed_at": ["/dashboard"]}, "elsewhere"),
        ("GET /report", "/orders", STUB, {}, "elsewhere"),
        ("GET /orders/17", "/orders", TYPO, {}, "elsewhere"),
        ("POST /orders/1/pay", "/orders", DROPPED, {"now": "Mug\nTea", "writes": 2}, "no_effect"),
        ("POST /contact", "/thanks", DROPPED, {}, "no_effect"),
        ("POST /contact", "/thanks", GUARD, {}, "no_effect"),
        ("POST /orders/new", "/orders", TYPO, {"earlier": "at 10:01", "now": "at 10:02"}, "no_effect"),
    ],
)
def test_a_redirect_is_the_proper_end_or_leaves_a_doubt(request_line, end, edit, shown, doubt):
    assert ruling(request_line, end, edit, **shown).doubt == doubt


def test_only_words_that_the_request_brings_settle_a_doubt():
    assert ruling("GET /report", "/orders", STUB).is_settled_by(Stated("Mug", is_gone=False))
    assert not ruling("GET /report", "/orders", STUB).is_settled_by(Stated("Server Error", is_gone=True))
    saved = ruling("POST /orders", "/orders", CAUGHT, now="Mug\nTea")
    assert saved.is_settled_by(Stated("Tea", False)) and not saved.is_settled_by(Stated("Mug", False))
    assert not ruling("POST /orders", "/orders", CAUGHT).is_settled_by(Stated("Added Tea", False))


def test_a_buttons_value_is_among_the_words_of_a_page_and_a_token_is_not():
    body = '<p>Tea &amp; cake<input value="k3" type="hidden"><input type=submit value="Unfollow"><script>n=1</script>'
    assert loaded_page("/", 200, body).text == "Tea & cake\nUnfollow"


SERVER = """
    import os, socketserver
    from http.server import BaseHTTPRequestHandler
    import shop

    orders = ["Mug"]

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            if self.path == "/":
                return self.lead_on(shop.home)
            self.answer(200, f"<p>{'<p>'.join(orders)}<form method=post><button name=Tea>Add</button></form>")

        def do_POST(self):
            item = self.rfile.read(int(self.headers["Content-Length"])).decode().rstrip("=")
            self.lead_on(lambda: shop.add(orders, item))

        def lead_on(self, work):
            try:
                self.answer(303, "", work())
            except Exception:
                self.answer(500, "Broken")

        def answer(self, status, body, location="/"):
            self.send_response(status)
            self.send_header("Content-Type", "text/html")
            self.send_header("Location", location)
            self.end_headers()
            self.wfile.write(body.encode())

    socketserver.ThreadingTCPServer(("127.0.0.1", int(os.environ["PORT"])), Handler).serve_forever()
"""


def shop(home="ordrs", add="orders.apend(item)"):
    return {"shop.py": f"def home():\n    return {home}\ndef add(orders, item):\n    {add}\n    return '/orders'\n"}


def test_curl_is_followed_to_see_whether_a_post_did_its_work(project):
    committed(project, files={"server.py": SERVER, **shop()})
    post = 'curl -d Tea= "$APP/orders"'
    project.write(shop(add="pass"))
    dropped = here(project, "look", "--gone", "Broken", "--", post, expect="pass")
    (warning,) = dropped["warnings"]
    assert dropped["proof"] == "exercised" and all(words in warning for words in ("to /orders", "--expect", "-L"))
    project.write(shop(add="if item: orders.append(item)"))
    assert here(project, "look", "--", post, expect="pass")["proof"] == "proven"


@pytest.mark.browser
def test_in_a_browser_the_entrance_leads_on_and_a_form_must_show_its_work(project):
    need_browser()
    committed(project, files={"server.py": SERVER, **shop()})
    project.write(shop(home="'/orders'", add="len(item)"))
    size = ("--viewport", "300x200")
    entrance = here(project, "look", "/", *size, expect="pass")
    assert (entrance["proof"], entrance["warnings"]) == ("proven", [])
    form = here(project, "look", "/orders", *size, "--do", "click Add", expect="pass")
    assert form["proof"] == "exercised" and "did its work" in form["warnings"][0]
