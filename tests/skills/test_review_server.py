"""What the review page's server and `--import` take and refuse. No browser is needed."""

import json
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from tests.skills.serving import served
from tests.skills.workspaces import workspace
from tests.stored.origin import lay
from truepass.skills.evals.analysis.verdict import analyse
from truepass.skills.evals.storage.corrections import set_label
from truepass.skills.evals.storage.loading import read_iteration
from truepass.skills.review import trend
from truepass.skills.review.identity import identity

pytestmark = pytest.mark.usefixtures("in_process")

RUN = "eval-0/with_skill/run-1"
TEXT = {"what": "text", "run": RUN, "text": "x", "at": 1}


def ask(url, route, body=None, **headers):
    """Return the status and the text of the answer."""
    address = urlsplit(url)
    connection = HTTPConnection(address.netloc)
    headers = {"Origin": f"http://{address.netloc}", "Content-Type": "application/json"} | headers
    connection.request("POST" if body else "GET", address.path + route, body and json.dumps(body), headers)
    with connection.getresponse() as reply:
        found = reply.status, reply.read().decode()
    connection.close()
    return found


def test_the_server_gives_no_outside_file_and_takes_no_foreign_write(tmp_path):
    folder = workspace(tmp_path / "notes-workspace/iteration-1", [("1", "0")])
    (secret := tmp_path / "secret.json").write_text('{"token": "TOP-SECRET"}')
    (folder / RUN / "outputs/link.txt").symlink_to(secret)
    (folder / RUN / "outputs/up").symlink_to(tmp_path)
    own = f"?iteration={identity(folder, None)}"
    with served(folder) as url, served(folder) as second:
        replies = [ask(url, route + own) for route in ("", "cases/0", "cases/1", "../../secret.json")]
        assert [status for status, _text in replies] == [200, 200, 404, 404] and "TOP-SECRET" not in str(replies)

        requests = [("", None), ("summary", None), ("entries", None), ("cases/0", None), ("save", TEXT)]
        origin, token = url[:-1].rsplit("/", 1)
        for start in ("/", f"/{token[:-1]}/", f"/{token}0/", "/%C3%A9/", urlsplit(second).path):
            replies = [ask(origin + start, route + own, body) for route, body in requests]
            assert {status for status, _text in replies} == {403}
            assert token not in str(replies) and "notes" not in str(replies)
        for name in ("", "?iteration=other"):
            assert {ask(url, route + name, body)[0] for route, body in requests[1:]} == {409}

        assert ask(url, "", Host="other.test")[0] == 403
        foreign = ({"Origin": "http://other.test"}, {"Origin": "null"}, {"Content-Type": "text/plain"})
        assert [ask(url, f"save{own}", TEXT, **headers)[0] for headers in foreign] == [403] * 3
        unknown = (
            TEXT | {"run": "../.."},
            TEXT | {"at": 10**30},
            {"what": "label", "run": RUN, "check": "none", "passed": True},
            {"what": "choice", "a": RUN, "b": "..", "choice": "A"},
        )
        assert [ask(url, f"save{own}", body)[0] for body in unknown] == [400] * 4
        assert list(folder.glob("*.json")) == []

        assert ask(url, f"save{own}", TEXT)[0] == 200
        (folder / "feedback.json").unlink()
        (folder / "feedback.json").symlink_to(secret)
        status, text = ask(url, "")
        assert status == 409 and "TOP-SECRET" not in text


def test_an_import_keeps_all_that_an_earlier_release_stored_and_refuses_what_is_not_its_own(project):
    lay(project, "workspace-1", ".")
    folder = project.root / "notes-workspace/iteration-1"
    labels = json.loads((folder / "labels.json").read_bytes())["labels"]
    (folder / "labels.json").touch()
    late = {"timestamp": "2999-01-01T00:00:00Z"}
    old_text = {"run_id": "eval-standup-with_skill-run-1", "feedback": "Older", "timestamp": "2020-01-01T00:00:00Z"}
    downloads = {
        "labels.json": {
            "labels": [labels[1] | late | {"passed": True}, labels[0] | {"passed": False, "timestamp": "2020-01-01"}]
        },
        "feedback.json": {"reviews": [old_text], "status": "in_progress"},
        "other.json": {"labels": [], "iteration": "other"},
        "unknown.json": {"labels": [labels[0] | late | {"run": "eval-x"}]},
        "choices.json": {"choices": [{"a": RUN, "choice": "C"}]},
        "list.json": [],
    }
    project.write({name: json.dumps(document) for name, document in downloads.items()})

    def imported(*names):
        return project.truepass("skill", "review", "notes", *(f"--import={name}.json" for name in names))

    problems = {"other": "another iteration", "unknown": "eval-x", "choices": "A, B or tie", "list": "expected the"}
    for name, problem in (problems | {"missing": "missing.json"}).items():
        ran = imported("labels", name)
        assert ran.code == 2 and problem in ran.err, ran
    assert json.loads((folder / "labels.json").read_bytes())["labels"] == labels

    assert imported("labels", "feedback").code == imported("feedback").code == 0
    now = json.loads((folder / "labels.json").read_bytes())["labels"]
    assert {row["run"]: row["passed"] for row in now} == {row["run"]: place < 2 for place, row in enumerate(labels)}
    feedback = json.loads((folder / "feedback.json").read_bytes())
    first = feedback["reviews"][0]
    assert (first["feedback"], first["other_versions"]) == ("담당자가 없습니다", ["Older"])
    assert (feedback["status"], len(feedback["reviews"])) == ("complete", 4)


def test_of_several_models_the_latest_is_shown_and_the_others_are_named(bench):
    bench.set([{"prompt": "Minute it", "assertions": ["contains 'notes'"]}])
    bench.eval("--runs", "1", "--model", "large", "--model", "small")
    manifest = bench.project.root / "notes-workspace/model-large/iteration-1/truepass.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_bytes()) | {"started": "2020-01-01T00:00:00Z"}))
    ran = bench.project.truepass("skill", "review", "notes", "--export", "page.html")
    assert ran.code == 0 and "skill review notes-workspace/model-large/iteration-1" in ran.err, ran
    assert "<h1>notes · iteration-1 · small</h1>" in (bench.project.root / "page.html").read_text(encoding="utf-8")


def test_the_trend_reads_an_earlier_iteration_again_only_when_it_has_changed(tmp_path, monkeypatch):
    first, last = (workspace(tmp_path / f"iteration-{number}", [("1 1", "0")]) for number in (1, 2))
    chart, now, read = trend.Trend(), read_iteration(last), []
    monkeypatch.setattr(trend, "read_sibling", lambda folder, _now: read.append(folder) or read_iteration(folder))

    def rates():
        return [point["rates"] for point in chart.up_to(now, analyse(now))]

    assert rates() == rates() == [[1, 0], [1, 0]] and read == [first]
    set_label(first, "eval-0/with_skill/run-1", "check 0", False, "")
    assert rates() == [[0.5, 0], [1, 0]]
