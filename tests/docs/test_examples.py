"""Every example in the manual runs. A test unpacks all those of its page, so a new one fails until it is played."""

import json
import re
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

from tests.docs.manual import PAGES, commands, examples, play
from tests.project import CHECKOUT, need_program
from tests.verify import shop

# With the number of its examples, and the file that runs them since it has the set-up.
ELSEWHERE = {
    "copies": (1, "tests/verify/sides/test_postgres.py"),
}

SERVER = """
import json, os, sys
from http.server import BaseHTTPRequestHandler, HTTPServer

class Shop(BaseHTTPRequestHandler):
    def do_GET(self):
        self.answer(200, {})

    def do_POST(self):
        coupon = json.loads(self.rfile.read(int(self.headers["content-length"])))["coupon"]
        if REFUSES and os.path.exists(coupon):
            return self.answer(422, {"error": "coupon_used"})
        open(coupon, "w").close()
        self.answer(201, {})

    def answer(self, status, body):
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

print("4.50") if sys.argv[1] == "price" else HTTPServer(("127.0.0.1", int(sys.argv[2])), Shop).serve_forever()
"""


def test_every_page_with_examples_is_played():
    tests = "".join(path.read_text(encoding="utf-8") for path in CHECKOUT.glob("tests/*/test_*.py"))
    for page in (path.stem for path in PAGES if examples(path.stem)):
        count, runner = ELSEWHERE.get(page, (None, None))
        assert f'examples("{page}")' in tests if runner is None else len(examples(page)) == count, page
        assert runner is None or page in (CHECKOUT / runner).read_text(encoding="utf-8")


def test_every_link_leads_somewhere():
    for page in PAGES:
        text = re.sub(r"(?s)```.*?```|`[^`\n]*`", "``", page.read_text(encoding="utf-8"))
        for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
            target = page.parent / (name or page.name)
            assert target.exists(), (page.name, name)
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8")) if anchor else [""]
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings], (
                page,
                anchor,
            )


def test_the_index_lists_every_page_once():
    index = CHECKOUT / "docs" / "README.md"
    listed = re.findall(r"(?m)^- \[.*?\]\(([\w-]+\.md)\)", index.read_text(encoding="utf-8"))
    assert sorted(listed) == sorted(page.name for page in index.parent.glob("*.md") if page != index)


def with_a_fix(project):
    """The fix of an order of 50, with a test of it for each way of running one."""
    package = {"scripts": {"test": "python -m unittest"}}
    script = "import shop, sys; print(shop.shipping(int(sys.argv[1])))"
    project.commit({**shop.BEFORE, "package.json": json.dumps(package), "cli.py": script})
    project.write(shop.FIX)


def test_the_readmes(project):
    def bare(example):
        return [line.partition("#")[0].strip() for line in commands(example)]

    assert list(map(bare, examples("README"))) == list(map(bare, examples("README.ko")))
    # The skill's commands are played with the other examples for skills.
    start, set_up, by_hand, _skill = examples("README")
    # `.ci/run` calls the last, and `make installs` installs and runs the demo outside the checkout.
    assert bare(start) == ['pipx install ".[pages]"', "truepass demo", "make test"]
    project.commit(shop.BEFORE)
    (project.home / ".claude").mkdir()
    # With no terminal to ask on, `init` only shows its lines.
    found, _installed = play(project, set_up, exits=[4, 0])
    assert "check = " in found and (project.root / ".claude").is_dir()
    project.write(shop.FIX)
    with_a_transcript(project)
    # This shop has no app. The tutorial's has one.
    verified, looked, audited = play(project, by_hand, exits=[0, 5, 1])
    assert "test_exactly_50" in verified and "truepass init" in looked and "unbacked" in audited


def test_verify_and_sabotage(project):
    need_program("npm")
    shell, python = examples("verify")
    (sabotage,) = examples("sabotage")
    with_a_fix(project)
    assert all("truepass: pass" in printed for printed in play(project, shell + sabotage))
    assert project.run(sys.executable, "-c", python).out == ""
    project.write({"shop.py": shop.STILL_BUGGY})
    assert "fails" in project.run(sys.executable, "-c", python).out


_ROWS = [
    {"type": "user", "message": {"role": "user", "content": "Fix the shipping."}},
    {
        "type": "assistant",
        "message": {"content": [{"type": "tool_use", "id": "1", "name": "Write", "input": {"file_path": "shop.py"}}]},
    },
    {"type": "user", "message": {"content": [{"type": "tool_result", "tool_use_id": "1", "content": "Done"}]}},
    {"type": "assistant", "message": {"content": [{"type": "text", "text": "Fixed."}]}},
]
TRANSCRIPT = "".join(json.dumps(row | {"sessionId": "s"})[:-1] + ', "cwd": %(cwd)s}\n' for row in _ROWS)


def with_a_transcript(project):
    text = TRANSCRIPT % {"cwd": json.dumps(str(project.root))}
    folder = re.sub(r"[^A-Za-z0-9]", "-", str(project.root))
    project.write({f"../home/.claude/projects/{folder}/s.jsonl": text})
    return text


def test_audit(project):
    (example,) = examples("audit")
    project.write(dict.fromkeys(["session.jsonl", "logs/another.jsonl"], with_a_transcript(project)))
    assert all("unbacked" in printed for printed in play(project, example, exits=1))


def test_gate(project):
    (example,) = examples("gate")
    (project.home / ".claude").mkdir()
    _installed, examined, _uninstalled = play(project, example)
    assert "Claude Code" in examined and project.git("status", "--porcelain") == ""


def test_issues(project):
    (example,) = examples("issues")
    test = "import jobs\n\ndef test_restart():\n    assert jobs.load() == ['backup']\n"
    project.commit({"jobs.py": "def load():\n    return []\n", "conftest.py": ""})
    opening, note, *rest = commands(example)
    item = re.search(r"U-\w+", play(project, [opening, note])[1])[0]
    project.write({"jobs.py": "def load():\n    return ['backup']\n", "tests/test_restart.py": test})
    assert "losed" in play(project, [re.sub(r"U-\w+", item, line) for line in rest])[-1]


def test_specs(project):
    example, spec = examples("specs")
    draft, lint, approve, verify = commands(example)
    project.commit({"shop.py": f"REFUSES = False{SERVER}", "PLAN.md": "# Coupons\n\n- A coupon works only once\n"})
    play(project, draft)
    (drafted,) = project.root.glob(".truepass/specs/*")
    drafted.unlink()
    project.write({".truepass/specs/coupons.yaml": spec})
    play(project, [lint, approve])
    project.write({"shop.py": f"REFUSES = True{SERVER}"})
    assert "2 scenes passed" in play(project, verify)[0]


def test_pages(project):
    # That module needs the extra `pages`, which the other examples do not.
    from tests.pages.test_scenes import FORGETFUL, KEEPING

    need_program("chromium")
    example, scene = examples("pages")
    page = b"<link rel=icon href=data:,><h1>Your order</h1><p>Two teas</p>"
    project.write(
        {"design/order.html": page, "dist/order.html": page + b"<p class=clock>12:00</p>", "order/index.html": page}
    )
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=project.root)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        live, exported = commands(example.replace(":3000", f":{server.server_port}"))
        play(project, live)
        server.shutdown()
    shot = ("--headless", "--no-sandbox", "--disable-background-networking", "--force-device-scale-factor=2")
    project.run("chromium", *shot, "--screenshot=design/order@2x.png", "--window-size=800,600", "design/order.html")
    play(project, exported)

    service = "{web: {start: python -m http.server --bind 127.0.0.1 $PORT, ready: /}}"
    spec = f"title: The profile\nservices: {service}\nscenes:\n{scene}"
    project.commit({"profile/index.html": FORGETFUL})
    project.write({"profile/index.html": KEEPING, ".truepass/specs/profile.yaml": spec})
    play(project, "truepass verify profile --runs 1")


def test_ci(project):
    """The action's and pre-commit's own tests take the other two."""
    _workflow, example, _hooks = examples("ci")
    with_a_fix(project)
    project.git("update-ref", "refs/remotes/origin/main", "HEAD")
    project.commit()
    told = {"TARGET_BRANCH_NAME": "main", "TITLE": "fix: free shipping at 50", "LABELS": "shop,urgent"}
    project.env |= {f"CI_MERGE_REQUEST_{name}": value for name, value in told.items()}
    play(project, example)
    assert "pass" in (project.root / "summary.md").read_text() and (project.root / "junit.xml").exists()
