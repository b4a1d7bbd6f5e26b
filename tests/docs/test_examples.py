"""Every example in the manual runs. A test unpacks all those of its page, so a new one fails until it is played."""

import json
import re
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

from tests.docs.manual import PAGES, commands, examples, play, replay
from tests.project import CHECKOUT, need_program
from tests.verify import shop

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
    assert [path.stem for path in PAGES if examples(path.stem) and f'examples("{path.stem}")' not in tests] == []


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


def test_the_readmes(project):
    def bare(example):
        return [line.partition("#")[0].strip().removesuffix(" --lang ko") for line in commands(example)]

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


def test_verify(project):
    proven, shell_line, changed_test = examples("verify")
    project.commit({**shop.BEFORE, "cli.py": "import shop, sys; print(shop.shipping(int(sys.argv[1])))"})
    project.write({"shop.py": shop.FIXED})
    play(project, shell_line)
    project.write(shop.FIX)
    replay(project, proven, exits=0)
    project.write(
        {name: text.replace("else 5", "else 6").replace("20), 5", "20), 6") for name, text in shop.FIX.items()}
    )
    replay(project, changed_test, exits=4)


def test_reach(project):
    (session,) = examples("reach")
    project.commit(shop.BEFORE)
    refusing = shop.FIXED.replace(":\n", ":\n    if total < 0:\n        raise ValueError(total)\n")
    project.write({**shop.FIX, "shop.py": refusing})
    replay(project, session, exits=0)


def test_sabotage(project):
    (session,) = examples("sabotage")
    project.commit(shop.BEFORE)
    project.write({**shop.FIX, "shop.py": f"EXPRESS = 12\n\n\n{shop.FIXED}"})
    replay(project, session, exits=0)


_EDIT = {"file_path": "shop.py", "content": shop.STILL_BUGGY}
_ROWS = [
    {"type": "user", "message": {"role": "user", "content": "Fix the shipping."}},
    {"type": "assistant", "message": {"content": [{"type": "tool_use", "id": "1", "name": "Write", "input": _EDIT}]}},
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
    session, others = examples("audit")
    project.write(dict.fromkeys(["session.jsonl", "logs/another.jsonl"], with_a_transcript(project)))
    replay(project, session, exits=1)
    assert all("unbacked" in printed for printed in play(project, others, exits=1))


def test_gate(project):
    install, doctor = examples("gate")
    (project.home / ".claude").mkdir()
    project.commit(shop.BEFORE)
    replay(project, install, exits=0)
    replay(project, doctor, exits=0)

    project.write({"shop.py": shop.STILL_BUGGY, "../s.jsonl": with_a_transcript(project)})
    stop = {"hook_event_name": "Stop", "session_id": "s", "last_assistant_message": "Fixed."}
    stop |= {"cwd": str(project.root), "transcript_path": str(project.root.parent / "s.jsonl")}
    refusal = project.truepass("hook", "claude", stdin=json.dumps(stop)).json["reason"]
    assert f"```text\n{refusal}\n```" in (CHECKOUT / "docs/gate.md").read_text(encoding="utf-8")


def test_issues(project):
    opening, note, *after_the_fix = examples("issues")
    project.commit({"jobs.py": "def load():\n    return []\n", "jobs.json": '["backup"]', "conftest.py": ""})
    replay(project, opening, exits=0)
    replay(project, note, exits=0)
    fix = "import json\n\ndef load():\n    return json.load(open('jobs.json'))\n"
    test = "import jobs\n\ndef test_restart():\n    assert jobs.load() == ['backup']\n"
    project.write({"jobs.py": fix, "tests/test_restart.py": test})
    for session in after_the_fix:
        replay(project, session, exits=0)


def test_specs(project):
    draft, approve, verify = examples("writing-specs")
    project.commit({"shop.py": f"REFUSES = False{SERVER}", "coupons.md": "# Coupons\n\n- A coupon works only once\n"})
    replay(project, draft, exits=0)
    project.write({".truepass/specs/coupons.yaml": examples("specs")[0]})
    play(project, "truepass lint coupons")
    replay(project, approve, exits=0)
    project.write({"shop.py": f"REFUSES = True{SERVER}"})
    replay(project, verify, exits=0)


def test_pages(project):
    # That module needs the extra `pages`, which the other examples do not.
    from tests.pages.test_scenes import FORGETFUL, KEEPING

    need_program("chromium")
    session, live = examples("pages")
    page = b"<link rel=icon href=data:,><h1>Your order</h1><p>Two teas</p>"
    design = page + b"<button>Pay now</button>"
    served = design + b"<p class=clock>12:00</p>"
    project.write({"design/order.html": design, "dist/order.html": page, "order/index.html": served})
    replay(project, session, exits=1)

    shot = ("--headless", "--no-sandbox", "--disable-background-networking", "--force-device-scale-factor=2")
    project.run("chromium", *shot, "--screenshot=design/order@2x.png", "--window-size=800,600", "design/order.html")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=project.root)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        play(project, live.replace(":3000", f":{server.server_port}"))
        server.shutdown()

    scene = examples("specs")[1]
    service = "{web: {start: python -m http.server --bind 127.0.0.1 $PORT, ready: /}}"
    spec = f"title: The profile\nservices: {service}\nscenes:\n{scene}"
    project.commit({"profile/index.html": FORGETFUL})
    project.write({"profile/index.html": KEEPING, ".truepass/specs/profile.yaml": spec})
    play(project, "truepass verify profile --runs 1")


def test_ci(project):
    """The action's and pre-commit's own tests take the other two."""
    session, _workflow, _hooks = examples("ci")
    project.git("update-ref", "refs/remotes/origin/main", project.commit(shop.BEFORE))
    project.commit(shop.FIX)
    replay(project, session, exits=0)
    assert "pass" in (project.root / "summary.md").read_text()
