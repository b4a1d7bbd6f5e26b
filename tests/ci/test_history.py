"""The base, for each event and each way of checking out."""

import base64
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tests.ci.hub import BUGGY, COMMAND, FIX, REFACTOR
from tests.project import Project
from truepass.ci.github import proposal_in
from truepass.ci.history import GitHistory
from truepass.ci.records import Made, Proposal
from truepass.repo.git import find_repository
from truepass.verify.records import CannotRun

pytestmark = pytest.mark.usefixtures("judge")


def commits(hub, **env):
    """The base, and the commit whose settings count."""
    base, rules = GitHistory(find_repository(hub.clone.root)).commits_for(proposal_in(hub.env | env))
    return base.rev, rules


def grow(hub, branch, count):
    ref = f"refs/heads/{branch}"
    commit = f"commit {ref}\ncommitter T <t@example.com> 1 +0000\ndata {len(branch)}\n{branch}\n"
    assert hub.origin.run("git", "fast-import", stdin=f"{commit}from {ref}^0\n{commit * (count - 1)}").code == 0
    return hub.origin.git("rev-parse", branch)


def test_a_checkout_of_the_head_is_compared_with_where_it_last_met_the_base_branch(hub):
    git = hub.origin.git
    git("branch", "topic")
    first = git("rev-parse", "main")
    met, side = grow(hub, "main", 3), grow(hub, "topic", 1)
    head = git("commit-tree", "main^{tree}", "-p", side, "-p", met, "-m", "Merge main")
    git("branch", "-f", "topic", head)
    # By this merge, the first commit is near the tip too, and is found long before the true merge base.
    tip = git("commit-tree", "main^{tree}", "-p", grow(hub, "main", 40), "-p", first, "-m", "Merge an old branch")
    git("update-ref", "refs/heads/main", tip)
    request = {"base": {"ref": "main", "sha": first}, "head": {"sha": head}}
    hub.happens("pull_request", {"pull_request": request}, "refs/pull/1/merge", "f" * 40)
    hub.check_out(head)
    assert commits(hub) == (met, tip)
    hub.clone.git("remote", "set-url", "origin", hub.folder / "gone")
    assert commits(hub) == (met, tip)


def test_a_whole_clone_stays_whole_and_a_checkout_without_the_pull_request_is_refused(hub):
    head = hub.open(FIX)
    tip = grow(hub, "main", 2)
    hub.check_out(head, "--quiet")
    GitHistory(find_repository(hub.clone.root)).commits_for(Proposal("", made=Made(head, tip)))
    assert hub.clone.git("rev-parse", "--is-shallow-repository") == "false"
    hub.check_out(tip)
    with pytest.raises(CannotRun, match="does not contain the pull request"):
        commits(hub, GITHUB_REF="refs/heads/main", GITHUB_SHA=tip)


def test_events_that_are_no_pull_request(hub):
    first, second, third = hub.origin.git("rev-parse", "main"), hub.origin.commit(), hub.origin.commit()
    hub.origin.git("branch", "topic")
    fourth, fifth = grow(hub, "topic", 1), grow(hub, "topic", 1)
    queued = {"merge_group": {"base_sha": fourth, "head_sha": fifth, "base_ref": "refs/heads/main"}}
    for name, event, branch, commit, expected in (
        ("push", {"before": first}, "main", third, (first, third)),
        ("push", {"before": "e" * 40, "forced": True}, "main", third, (second, third)),
        ("schedule", {}, "main", third, (third, third)),
        ("push", {"before": "0" * 40}, "main", first, (first, first)),
        ("push", {"before": fourth}, "topic", fifth, (third, third)),
        ("merge_group", queued, "gh-readonly-queue/main/pr-1", fifth, (fourth, fourth)),
    ):
        if commit != getattr(hub, "commit", None):
            hub.check_out(commit)
        hub.happens(name, event, f"refs/heads/{branch}", commit)
        assert commits(hub) == expected, (name, event)
    hub.happens("push", {"before": fourth}, "refs/heads/release", fifth)
    assert commits(hub, GITHUB_REF_PROTECTED="true") == (fourth, fifth)
    # A workflow that runs on the default branch may check out anything.
    hub.happens("issue_comment", {}, "refs/heads/main", second)
    assert commits(hub) == (third, third)


def test_the_base_of_a_submodule_is_fetched_too(hub, tmp_path):
    library = Project.create(tmp_path / "library")
    old, _new = library.commit({"a.sh": ""}), library.commit({"b.sh": ""})
    allowed = ("-c", "protocol.file.allow=always", "submodule", "-q")
    hub.origin.git(*allowed, "add", library.root.as_uri(), "lib")
    hub.origin.git("-C", "lib", "checkout", "-q", old)
    hub.origin.commit()
    hub.origin.git("-C", "lib", "checkout", "-q", "main")
    hub.open({})
    hub.check_out()
    hub.clone.git(*allowed, "update", "--init", "--depth=1")
    commits(hub)
    assert hub.clone.git("-C", "lib", "cat-file", "-t", old) == "commit"


@pytest.fixture
def private(hub):
    """The address of a server that gives the repository to the holder of `a-token` alone."""

    class Git(BaseHTTPRequestHandler):
        def do_GET(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            if self.headers["Authorization"] != "Basic " + base64.b64encode(b"x-access-token:a-token").decode():
                self.wfile.write(b'HTTP/1.0 401 No\r\nWWW-Authenticate: Basic realm="git"\r\n\r\n')
                return
            path, _, query = self.path.partition("?")
            env = {"GIT_PROJECT_ROOT": str(hub.folder), "GIT_HTTP_EXPORT_ALL": "1", "PATH_INFO": path}
            env |= {"QUERY_STRING": query, "REQUEST_METHOD": self.command}
            env |= {"CONTENT_TYPE": self.headers.get("Content-Type", "")}
            env |= {"GIT_PROTOCOL": self.headers.get("Git-Protocol", "")}
            done = subprocess.run(["git", "http-backend"], env=hub.origin.env | env, input=body, capture_output=True)
            self.wfile.write(b"HTTP/1.0 200 OK\r\n" + done.stdout)

        do_POST = do_GET

    with HTTPServer(("127.0.0.1", 0), Git) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_private_partial_clone_without_credentials_is_completed_with_the_token(hub, private):
    hub.origin.git("config", "uploadpack.allowFilter", "true")
    hub.origin.git("config", "--global", "credential.helper", "store")
    hub.open(REFACTOR)
    hub.check_out(None, "--depth=1", "--filter=blob:none")
    hub.clone.git("remote", "set-url", "origin", f"{private}/{hub.origin.root.name}")
    job = hub.run_action({"command": COMMAND, "token": "a-token"}, env={"GITHUB_SERVER_URL": private})
    assert (job.ran.code, job.outputs["verdict"]) == (0, "pass"), job.ran
    assert hub.clone.git("show", f"{job.outputs['base']}:ship.sh") == BUGGY.strip()
    assert hub.clone.run("grep", "-r", "a-token", ".", hub.clone.home).code == 1
