import os

import pytest

from tests.specs.playing import verdicts, verify, write_spec

# As plain a server as can be: it does not ask to reuse its address.
SERVER = """
    import os, socket, sys

    GREETING = "hello"
    if "PIDS" in os.environ:
        print(os.getpid(), file=open(os.environ["PIDS"], "a"))
    print("listening with password=hunter2hunter2")
    server = socket.socket()
    server.bind(("127.0.0.1", int(os.environ["PORT"])))
    server.listen()
    while True:
        with server.accept()[0] as client:
            request = client.recv(9999).decode()
            if "/crash" in request:
                sys.exit("out of coffee")
            status = 500 if "/error" in request else 200
            head = f"HTTP/1.0 {status} X\\r\\nSet-Cookie: seen=1\\r\\nX-Greeting: {GREETING}\\r\\n\\r\\n"
            if request:
                client.sendall(f"{head}{GREETING} {os.environ.get('PEER')} {request}".encode())
"""
APP = {"app": {"start": "python -S server.py", "ready": "/"}}
HELLO = {"http": {"service": "app"}, "expect": {"body": {"contains": "hello"}}}
GUARD = {"guard": True}


@pytest.fixture
def served(project):
    project.commit({"server.py": SERVER.replace("hello", "bye")})
    project.write({"server.py": SERVER})
    return project


def test_requests_cookies_restarts_and_logs(served):
    get, pids = {"http": {}}, served.witness() / "pids"
    scenes = {
        "header": get | {"expect": {"status": 200, "headers": {"x-greeting": "hello"}}},
        "cookie": GUARD | {"steps": [get, {"restart": "app"}, get], "expect": {"body": {"contains": "seen=1"}}},
        "no cookie from another scene": GUARD | get | {"expect": {"body": {"not_contains": "seen=1"}}},
        "error page": GUARD | {"http": {"path": "/error"}, "expect": {"body": {"not_contains": "secret"}}},
        "crash": GUARD | {"http": {"path": "/crash"}, "expect": {"status": 200}},
    }
    write_spec(served, scenes, services=APP, env={"PIDS": str(pids)})
    result = verify(served, expect="code_defect", env={"http_proxy": "http://127.0.0.1:9"})
    assert list(verdicts(result).values()) == ["pass", "pass", "pass", "code_defect", "code_defect"]
    crash = result["scenes"]["crash"]
    assert "out of coffee" in crash["output"]
    assert "password=[masked]" in (served.root / crash["logs"][0]).read_text()
    for pid in pids.read_text().split():
        with pytest.raises(ProcessLookupError):
            os.kill(int(pid), 0)


def test_a_path_and_headers_in_korean_travel_as_utf_8(served):
    served.write({"server.py": SERVER.replace("hello", "안녕")})
    echoed = r"(?s)GET /%EA%B0%80%20b\?q=1 .*X-Name: 치킨"
    scene = {
        "http": {"path": "/가 b?q=1", "headers": {"X-Name": "치킨"}},
        "expect": {
            "headers": {"x-greeting": "안녕"},
            "body": {"matches": echoed},
        },
    }
    write_spec(served, {"korean": scene}, services=APP)
    assert verdicts(verify(served, expect="pass")) == {"korean": "pass"}


@pytest.mark.parametrize(
    ("service", "verdict", "words"),
    [
        ({"start": "python -S server.py", "ready": {"run": "false"}, "timeout": "300ms"}, "cannot_run", "not ready"),
        ({"start": "PORT=x python -S server.py"}, "code_defect", "ended as it started"),
        ({"start": "no-such-server $PORT"}, "cannot_run", "no-such-server"),
        ({"start": "python -S server.py", "build": "python -S -c 1/0"}, "code_defect", "does not build"),
    ],
    ids=["never ready", "crash", "missing program", "build"],
)
def test_a_service_that_does_not_start(served, service, verdict, words):
    write_spec(served, {"hello": HELLO}, services={"app": service})
    assert words in verify(served, expect=verdict)["scenes"]["hello"]["reason"]


def test_a_sandbox_that_refuses_sockets_stops_only_the_scenes_that_need_them(served):
    served.commit({"two.py": "print(2)\n"})
    served.write({"server.py": SERVER.replace("coffee", "tea")})
    write_spec(served, {"hello": HELLO, "two": GUARD | {"run": "python two.py", "expect": {"stdout": 2}}}, services=APP)
    sandboxed = (
        "import sys, truepass\n"
        "def refuse(event, _arguments):\n"
        "    if event == 'socket.__new__':\n"
        "        raise PermissionError(1, 'Operation not permitted')\n"
        "sys.addaudithook(refuse)\n"
        "for scene in truepass.verify_specs().scenes: print(scene.verdict, scene.reason)"
    )
    hello, two = served.run("python", "-c", sandboxed).out.splitlines()
    assert (hello, two.split()[0]) == ("cannot_run A sandbox refuses the sockets that this check needs.", "pass")


def test_services_start_in_order_build_once_a_side_and_are_stopped(served):
    log = served.temp / "log"
    services = {
        "app": {"start": "test -f built && python -S server.py", "build": f"touch built; echo build >> {log}"}
        | {"needs": ["data-store"]},
        "data-store": {"start": "python -S server.py $PORT", "stop": f"echo stop >> {log}"},
    }
    scene = GUARD | {"http": {"service": "app"}, "expect": {"body": {"matches": r" http://127.0.0.1:\d+/x "}}}
    keys = {"env": {"PEER": "$DATA_STORE_URL/x"}, "setup": f"echo setup >> {log}", "teardown": f"echo down >> {log}"}
    write_spec(served, {"first": scene, "second": scene}, services=services, **keys)
    verify(served, expect="pass")
    assert log.read_text().split() == ["setup", "build", "stop", "down", "setup", "stop", "down"] * 2


def test_a_new_service_is_no_control_for_a_scene_that_does_not_use_it(project):
    project.commit({"two.py": "print(2)\n"})
    project.write({"server.py": SERVER})
    two = {"run": "python -S two.py", "expect": {"stdout": 2}}
    write_spec(project, {"hello": HELLO, "two": two, "guard": two | GUARD}, services=APP)
    result = verify(project, "--no-sabotage", expect="spec_defect")
    assert verdicts(result) == {"hello": "pass", "two": "spec_defect", "guard": "pass"}
    assert result["scenes"]["hello"]["control"] == "weak"


def test_within_waits_for_a_workers_effect(project):
    worker = "import time\ntime.sleep(0.3)\nopen('beat.txt', 'w').write('1')\ntime.sleep(60)\n"
    project.commit({"worker.py": worker})
    project.write({"worker.py": worker + "# unchanged\n"})
    scene = GUARD | {"expect": {"files": {"beat.txt": "1"}}, "within": "20s"}
    write_spec(project, {"beat": scene}, services={"worker": {"start": "python -S worker.py"}})
    verify(project, expect="pass")
