"""The services of one attempt: started from the copy on free ports, awaited, logged and always stopped."""

import re
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import replace
from http.client import HTTPConnection, HTTPException
from urllib.parse import quote

from truepass.core.matchers.page import Page
from truepass.core.messages import say
from truepass.repo.app_settings import APP
from truepass.specs import records
from truepass.specs.records import Http, Service
from truepass.system.process.signals import uninterrupted
from truepass.system.process.supervised import Finished, Process
from truepass.testruns.records import Results
from truepass.verify import obstacles
from truepass.verify.attempts import StepResult
from truepass.verify.records import CannotRun
from truepass.verify.runs import CommandRun
from truepass.verify.scenes.spec_copy import SpecCopy
from truepass.verify.sides import ports
from truepass.verify.sides.configuration import expanded

_READY_SECONDS = 30.0
_DAEMON_SECONDS = 5.0
"""How long a start command that ended well may leave its port closed, unless the service has a `stop`."""
_SETTLING_SECONDS = 0.2
"""How long a service that gives no sign of being ready is watched for a crash."""
_DROPPED = -1
"""The server took the request and hung up, as one does whose handler throws."""
_LOG_BYTES = 2**20
_PORT_TAKEN = r"(?i)address already in use|port\b.{0,12} is (already )?in use|EADDRINUSE|port is already allocated"


class Services:
    def __init__(self, spec_copy: SpecCopy) -> None:
        self.start_failures: dict[str, StepResult] = {}
        """Why each service that is not up failed to start."""
        self.is_app_port_blocked = False
        """A process of the app failed to start on a port that a closed connection of its last start still held."""
        self._spec_copy = spec_copy
        self._services = spec_copy.context.spec.services
        actions = (step.action for step in spec_copy.context.spec.steps) if self._services else ()
        self._asked = {action.service for action in actions if isinstance(action, Http | Page)}
        self._app = spec_copy.side.app_ports
        self._ports: dict[str, int] = {}
        self._hosts: dict[str, str] = {}
        self._running: dict[str, Process] = {}
        self._logs: dict[str, str] = {}

    def start(self) -> None:
        if self._services and obstacles.can_listen():
            self._ports = dict(zip(self._services, ports.free_ports(len(self._services)), strict=True))
            self._ports |= self._app.by_name if self._app else {}
        for name, service in self._services.items():
            inherited = next(
                (self.start_failures[other] for other in service.needs if other in self.start_failures), None
            )
            failure = inherited or self._spec_copy.stuck.get(name)
            # Servers complain of a blocked port in any words, or move to another, so only the port itself can tell.
            is_blocked = not failure and self._is_of_app(name) and not ports.is_bindable(self._ports.get(name, 0))
            if failure := failure or self._start(service):
                self.start_failures[name] = failure
                self.is_app_port_blocked |= is_blocked

    def restart(self, name: str) -> StepResult:
        """Stop a service and start it on the same files. It keeps its port, unless that is blocked and it is alone."""
        if crash := self._crash(name):
            return crash
        self._stop(name)
        if len(self._ports) == 1 and not self._app and not ports.is_bindable(self._ports[name]):
            self._ports[name] = ports.free_ports(1)[0]
        failure = self._start(self._services[name])
        # The other processes know it by its port, so it cannot move.
        if failure and name in self._ports and re.search(_PORT_TAKEN, failure.output):
            port = self._ports[name]
            if not ports.is_bindable(port) and ports.becomes_bindable(port, self._spec_copy.limit):
                failure = self._start(self._services[name])
        return failure or StepResult()

    def stop(self) -> None:
        with uninterrupted():
            for name in reversed(list(self._running)):
                self._stop(name)

    def url(self, name: str) -> str:
        """Return the service's address, without a closing slash."""
        if self._app and self._is_of_app(name):
            return self._app.url(name)
        return f"http://{self._hosts.get(name, ports.LOOPBACK)}:{self._ports[name]}"

    @property
    def are_only_the_app_and_up(self) -> bool:
        return bool(self._running) and all(map(self._is_of_app, self._services)) and not self._is_any_down()

    def has_port(self, port: int) -> bool:
        return port in self._ports.values()

    def environment(self, own: str | None = None) -> dict[str, str]:
        """Return the variables for the commands of the service `own`, or for a step. They name the services' ports."""
        side = self._spec_copy.side
        listeners = [name for name, service in self._services.items() if self._listens(service)]
        if not own and len(listeners) == 1:
            # With one server, a step's `$PORT` can only mean that one's.
            own = listeners[0]
        if not own and self._app:
            own = APP
        known = ports.variables(self._ports, own)
        written, of_app = side.preparation.env, ports.variables(self._app.by_name if self._app else {}, None)
        env = known | side.environment()
        # A service's variables replace those that the user's shell has, but not those that the settings or spec set.
        env |= {name: value for name, value in known.items() if name not in written and name not in of_app}
        for name in written:
            env[name] = expanded(env[name], known)
        if "PORT" in known:
            env["PORT"] = known["PORT"]
        # A proxy could not reach this machine's loopback.
        if known and any(name.lower() in ("http_proxy", "all_proxy") for name in env):
            exempt = ",".join(filter(None, [env.get("no_proxy") or env.get("NO_PROXY"), ports.LOOPBACK, "localhost"]))
            env |= {"no_proxy": exempt, "NO_PROXY": exempt}
        return env

    def crashes(self) -> Iterator[tuple[str, StepResult]]:
        return ((name, crash) for name in self._running if (crash := self._crash(name)))

    def tail(self, name: str) -> str:
        return self._as_run(self._running[name]).tail if name in self._running else ""

    def tails(self) -> str:
        return "\n".join(filter(None, map(self.tail, self._running)))

    def logs(self) -> dict[str, str]:
        """Return the output of each service so far."""
        running = {
            name: self._logs.get(name, "") + self._as_run(each).finished.output for name, each in self._running.items()
        }
        return {name: text for name, text in (self._logs | running).items() if text}

    def _is_of_app(self, name: str) -> bool:
        return self._app is not None and name in self._app.by_name

    def _is_any_down(self) -> bool:
        return bool(self.start_failures) or any(self.crashes())

    def _start(self, service: Service) -> StepResult | None:
        """Start a service and wait until it is ready. Return why it is not, or None."""
        side = self._spec_copy.side
        if not self._ports and self._listens(service):
            return StepResult(obstacle=CannotRun(say("verify.cannot.sockets"), say("verify.do.leave_sandbox")))
        env = {"PYTHONUNBUFFERED": "1", **self.environment(service.name)}
        process = side.launch(side.shell(service.start), env=env, limit=_LOG_BYTES)
        self._running[service.name] = process
        seconds = min(service.timeout or _READY_SECONDS, self._spec_copy.limit)
        if self._await(service, process, seconds):
            if self._app and service.name == APP and self._refuses_its_name(self._app.host, seconds):
                self._app.host = ports.LOOPBACK
            return None
        has_ended = process.wait(0)
        self._stop(service.name)
        run = self._as_run(process)
        use_port = say("app.do.use_port" if self._is_of_app(service.name) else "scenes.do.use_port")
        if has_ended and re.search(_PORT_TAKEN, run.finished.output):
            reason = say("scenes.cannot.port_taken", name=service.name)
            return StepResult(obstacle=CannotRun(reason, use_port), output=run.tail)
        if has_ended and (run.red or not service.stop):
            fault = say("scenes.code.start", name=service.name, code=run.finished.exit_code)
            fault = side.with_likely_cause(fault, run.tail)
            failure = StepResult(fault=fault, run=run, output=run.tail, missing_name=self._spec_copy.lacks_a_name(run))
            return replace(failure, is_start_of_app=self._is_of_app(service.name))
        reason = say("scenes.cannot.not_ready", name=service.name, seconds=f"{seconds:.3g}")
        stuck = StepResult(obstacle=CannotRun(reason, use_port), timed_out=True, output=run.tail)
        self._spec_copy.stuck[service.name] = stuck
        return stuck

    def _await(self, service: Service, process: Process, seconds: float) -> bool:
        """Return whether the service became ready in time. A start command may end well and leave a daemon."""
        if service.ready is None and not self._listens(service):
            return not process.wait(_SETTLING_SECONDS) or process.result().exit_code == 0
        started = time.monotonic()
        deadline, has_ended = started + seconds, False
        while not self._is_ready(service, max(deadline - time.monotonic(), 0.5)):
            if not has_ended and process.wait(0):
                has_ended = True
                if process.result().exit_code != 0:
                    return False
                deadline = deadline if service.stop else min(deadline, time.monotonic() + _DAEMON_SECONDS)
            if time.monotonic() > deadline:
                return False
            time.sleep(min(0.01 + (time.monotonic() - started) / 20, 0.5))
        return True

    def _is_ready(self, service: Service, seconds: float) -> bool:
        if isinstance(service.ready, records.RunAction):
            return self._command(service, service.ready.command, seconds).exit_code == 0
        port = self._ports[service.name]
        host = ports.listening_host(port)
        if not host:
            return False
        self._hosts[service.name] = host
        if service.ready is None:
            return True
        status = _status_of(host, port, service.ready, seconds)
        # The base may lack the path and be up all the same, and an app's first page may be the one at fault.
        return 0 < status < 500 or (status in (500, _DROPPED) and self._is_of_app(service.name))

    def _refuses_its_name(self, name: str, seconds: float) -> bool:
        """Whether the app takes only its number for a host, as Django does with 127.0.0.1 alone in `ALLOWED_HOSTS`."""
        port = self._ports[APP]
        # One that also listens on IPv6 is meant to be asked by name, and may take long to compile a page for us.
        if name == ports.LOOPBACK or ports.listening_host(port, only_ipv6=True):
            return False
        return _status_of(name, port, "/", seconds) == 400 and _status_of(ports.LOOPBACK, port, "/", seconds) != 400

    def _listens(self, service: Service) -> bool:
        is_asked = service.name in self._asked or self._is_of_app(service.name)
        return is_asked or isinstance(service.ready, str) or bool(re.search(r"\$\{?PORT\b", service.start))

    def _crash(self, name: str) -> StepResult | None:
        """Return the failure of a service that has exited. A signal is none, since a scene may kill it on purpose."""
        process = self._running.get(name)
        if process and process.wait(0) and 0 < (code := process.result().exit_code or 0) < 128:
            run = self._as_run(process)
            fault = say("scenes.code.crash", name=name, code=code)
            return StepResult(fault=fault, run=run, output=run.tail, missing_name=self._spec_copy.lacks_a_name(run))
        return None

    def _stop(self, name: str) -> None:
        if (process := self._running.pop(name, None)) is None:
            return
        service, stop_output = self._services[name], ""
        with process:
            if service.stop:
                stop_output = self._command(service, service.stop, service.timeout or _READY_SECONDS).output
                process.wait(_SETTLING_SECONDS)
        self._logs[name] = self._logs.get(name, "") + self._as_run(process).finished.output + stop_output

    def _command(self, service: Service, line: str, seconds: float) -> Finished:
        side, env = self._spec_copy.side, self.environment(service.name)
        return side.run(side.shell(line), env=env, timeout=seconds)

    def _as_run(self, process: Process) -> CommandRun:
        return CommandRun(self._spec_copy.side.with_users_paths(process.result()), Results())


def _status_of(host: str, port: int, path: str, seconds: float) -> int:
    """Return the status of the answer to a GET, 0 if there is none, or `_DROPPED`."""
    connection = HTTPConnection(host.strip("[]"), port, timeout=seconds)
    with closing(connection), suppress(OSError, HTTPException):
        connection.request("GET", quote(path, safe="/?&=%:+,@"))
        try:
            return connection.getresponse().status
        except ConnectionResetError:
            return _DROPPED
    return 0
