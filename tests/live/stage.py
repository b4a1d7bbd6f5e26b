"""The real agent CLIs, set up to talk to a scripted model and to nothing else.

They are the copies that `make test` installs from npm. Each run has the project's bare environment, its temporary
home, a dummy key and no telemetry. Where the system allows it, it also has a network that holds only the model.
"""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

from tests.live.cursor import Cursor
from tests.live.wires import COPILOT_MODEL, OPENCODE_MODEL
from tests.project import TOOLS, Ran, need_node_modules, need_program

AGENTS = ("claude", "codex", "gemini")
ALL_AGENTS = (*AGENTS, "copilot", "opencode")
DUMMY_KEY = "dummy-key"

_HEADLESS = {
    "claude": "-p --model claude-opus-5-6 --output-format stream-json --verbose --permission-mode dontAsk"
    " --allowedTools Bash,Edit,Write,Skill,Agent",
    "codex": "exec --json --sandbox workspace-write",
    "gemini": "--model gemini-2.5-pro --output-format stream-json --approval-mode yolo",
    "copilot": "--output-format json --allow-all-tools --trust-folder --disable-builtin-mcps",
    "opencode": "run --format json --auto",
}
_BEFORE_PROMPT = {"gemini": "--prompt", "copilot": "--prompt"}

_CODEX_CONFIG = """\
model_provider = "scripted"
approval_policy = "never"
check_for_update_on_startup = false
allow_login_shell = false
analytics.enabled = false
features = {{plugins = false, apps = false}}
# Codex puts an empty `.git` into each folder that its sandbox may write to. Other tests would find one in /tmp.
sandbox_workspace_write.exclude_slash_tmp = true

[model_providers.scripted]
name = "scripted"
base_url = "{url}/v1"
env_key = "SCRIPTED_API_KEY"
wire_api = "responses"

[projects.{root}]
trust_level = "trusted"
"""

_GEMINI_SETTINGS = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "privacy": {"usageStatisticsEnabled": False},
    "telemetry": {"enabled": False},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
}

# In the place of the list of all models that comes with opencode, which takes it a second to read.
_OPENCODE_MODEL = {"id": OPENCODE_MODEL, "name": "Scripted", "release_date": "2025-09-29", "tool_call": True}
_OPENCODE_MODEL |= {"cost": {"input": 3, "output": 15}, "limit": {"context": 200_000, "output": 32_000}}
_OPENCODE_PROVIDER = {"id": "anthropic", "name": "Anthropic", "env": [], "npm": "@ai-sdk/anthropic"}
_OPENCODE_MODELS = {"anthropic": _OPENCODE_PROVIDER | {"models": {OPENCODE_MODEL: _OPENCODE_MODEL}}}


def _opencode_config(url):
    provider = {"options": {"baseURL": f"{url}/v1", "apiKey": DUMMY_KEY}}
    return {"model": f"anthropic/{OPENCODE_MODEL}", "provider": {"anthropic": provider}, "share": "disabled"}


@cache
def _can_cut_network():
    return (
        bool(shutil.which("unshare")) and subprocess.run(["unshare", "-n", "true"], capture_output=True).returncode == 0
    )


class Stage:
    """A project in which the agents are on PATH and answered by a script."""

    def __init__(self, project):
        need_program("node")
        self.project = project
        self.bin = need_node_modules("agents") / ".bin"
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self._port = probe.getsockname()[1]
        url = f"http://127.0.0.1:{self._port}"
        self.env = project.env | {
            "PATH": os.pathsep.join([str(self.bin), project.env["PATH"]]),
            "SHELL": "/bin/bash",
            "ANTHROPIC_BASE_URL": url,
            "ANTHROPIC_API_KEY": DUMMY_KEY,
            "DISABLE_TELEMETRY": "1",
            "DISABLE_AUTOUPDATER": "1",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "SCRIPTED_API_KEY": DUMMY_KEY,
            "GOOGLE_GEMINI_BASE_URL": url,
            "GEMINI_API_KEY": DUMMY_KEY,
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
            "GEMINI_CLI_NO_RELAUNCH": "true",
            "COPILOT_OFFLINE": "true",
            "COPILOT_AUTO_UPDATE": "false",
            "COPILOT_PROVIDER_TYPE": "anthropic",
            "COPILOT_PROVIDER_BASE_URL": url,
            "COPILOT_PROVIDER_API_KEY": DUMMY_KEY,
            "COPILOT_MODEL": COPILOT_MODEL,
            # Copilot unpacks 235 MB of itself into each new home otherwise.
            "COPILOT_PKG_CACHE_HOME": str(TOOLS / "agents" / "unpacked"),
            "OPENCODE_DISABLE_AUTOUPDATE": "true",
            "OPENCODE_DISABLE_MODELS_FETCH": "true",
            "OPENCODE_DISABLE_LSP_DOWNLOAD": "true",
            # opencode waits for `npm install` in each folder of plugins. This makes that fail at once.
            "npm_config_offline": "true",
            # Optimising code costs the agents that run on Bun more than it saves in so short a run.
            "BUN_JSC_useDFGJIT": "0",
        }
        self.codex_config = project.home / ".codex" / "config.toml"
        settings = {
            self.codex_config: _CODEX_CONFIG.format(url=url, root=json.dumps(str(project.root))),
            project.home / ".gemini" / "settings.json": json.dumps(_GEMINI_SETTINGS),
            project.home / ".config" / "opencode" / "opencode.json": json.dumps(_opencode_config(url)),
            project.home / ".cache" / "opencode" / "models.json": json.dumps(_OPENCODE_MODELS),
        }
        for path, text in settings.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")
        # opencode downloads ripgrep to this place. Codex brings one.
        downloaded = project.home / ".cache" / "opencode" / "bin" / "rg"
        if not downloaded.exists():
            downloaded.parent.mkdir(parents=True, exist_ok=True)
            downloaded.symlink_to(next(self.bin.parent.glob("@openai/codex-*/vendor/*/*/rg")))

    def ask(self, agent, prompt, model, *flags):
        """One headless turn. The output is the agent's stream of JSON events."""
        ending = [_BEFORE_PROMPT.get(agent, "--"), prompt]
        return self.run([self.bin / agent, *_HEADLESS[agent].split(), *flags, *ending], model)

    def converse(self, agent, prompt, model):
        """One turn that a hook can send back. The output has what the person is shown."""
        if agent == "cursor":
            return Cursor(self.project, model).turn(prompt)
        if agent == "opencode":
            return self.run([sys.executable, Path(__file__).with_name("opencode_session.py"), prompt], model)
        # Copilot's stream of JSON leaves out what a hook shows.
        return self.ask(agent, prompt, model, *(["--output-format", "text"] if agent == "copilot" else []))

    def run(self, argv, model, *, timeout=180):
        """Run any command, such as one of truepass's that starts agents itself, while the model answers."""
        process, listener = self._start(argv, stdin=subprocess.DEVNULL)
        try:
            with model.serving(listener):
                out, err = process.communicate(timeout=timeout)
        finally:
            _end(process)
        return Ran(process.returncode, out, err)

    def trust_codex_hooks(self):
        """What a person does in Codex's `/hooks`. Gives the hooks as Codex listed them."""
        process, listener = self._start([self.bin / "codex", "app-server"], stdin=subprocess.PIPE)
        calls = [
            {"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "test", "version": "1"}}},
            {"id": 2, "method": "hooks/list", "params": {"cwds": [str(self.project.root)]}},
        ]
        with listener, process:
            try:
                for call in calls:
                    print(json.dumps(call), file=process.stdin, flush=True)
                    answer = next(row for row in map(json.loads, process.stdout) if row.get("id") == call["id"])
            finally:
                _end(process)
        hooks = answer["result"]["data"][0]["hooks"]
        with self.codex_config.open("a", encoding="utf-8") as config:
            for hook in hooks:
                config.write(f'\n[hooks.state.{json.dumps(hook["key"])}]\ntrusted_hash = "{hook["currentHash"]}"\n')
        return hooks

    def _start(self, argv, *, stdin):
        """The process, and the socket at which it will look for the model."""
        options = {"cwd": self.project.root, "env": self.env, "stdin": stdin, "start_new_session": True}
        options |= {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8", "errors": "replace"}
        if not _can_cut_network():
            listener = socket.create_server(("127.0.0.1", self._port))
            return subprocess.Popen(argv, **options), listener
        ours, theirs = socket.socketpair()
        with ours:
            with theirs:
                script = [sys.executable, "-I", Path(__file__).with_name("offline.py"), theirs.fileno(), self._port]
                command = [str(word) for word in ("unshare", "-n", *script, *argv)]
                process = subprocess.Popen(command, pass_fds=[theirs.fileno()], **options)
            handed = socket.recv_fds(ours, 1, 1)[1]
        assert handed, process.communicate()
        return process, socket.socket(fileno=handed[0])


def _end(process):
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()
