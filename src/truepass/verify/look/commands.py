"""Seeing a command on one side: what it prints, or the picture that it writes."""

import re
from collections.abc import Sequence
from urllib.parse import urljoin

from truepass.core.errors import InputError
from truepass.core.matchers.page import route_of
from truepass.core.messages import say
from truepass.core.textfile import read_bytes
from truepass.pages.browser.sources import LARGEST_FILE
from truepass.pages.signs import is_apology, is_login
from truepass.repo.app_settings import APP
from truepass.repo.reading import text_in
from truepass.system.process.supervised import Finished
from truepass.testruns.records import Results
from truepass.testruns.summary import strip_escapes
from truepass.verify import obstacles
from truepass.verify.app.curl import for_curl, headers_file, last_request, only_reads
from truepass.verify.attempts import Attempt, StepResult, timed_out
from truepass.verify.look.landings import loaded_page
from truepass.verify.look.outputs import lines_of
from truepass.verify.look.records import Hop, Printed, Seen
from truepass.verify.look.request import Look
from truepass.verify.records import CannotRun
from truepass.verify.runs import CommandRun
from truepass.verify.scenes.stage import Stage

_CRASH = re.compile(
    r"^Traceback \(most recent call last\):\n(?:[ \t].*\n)+(.+)|^(\w*(?:Error|Exception)\b.*)\n\s+at \S"
    r"|^((?:Syntax|Indentation)Error: .*)|^(curl: \((?:18|52|56)\) .*)"
    r"|^(panic: .*)|^(thread '.*'.* panicked at .*)|(Segmentation fault)",
    re.MULTILINE,
)
_UNKNOWN_PATH = "/unknown"
"""Stands for a path that the command does not spell out, which may not be taken for `/`."""
_TRACE = re.compile(r"^Traceback \(most recent call last\):\n([ \t].*\n)+|^[ \t]+at \S.*:\d+\)?$", re.MULTILINE)


def see_command(stage: Stage, look: Look) -> Attempt:
    side, line = stage.spec_copy.side, look.shell_line
    shot = side.copy.temporary / "shot.png"
    shot.unlink(missing_ok=True)
    env = stage.services.environment() | {"PWD": str(side.cwd)} | ({"SHOT": str(shot)} if look.capture else {})
    env |= for_curl(stage, line, signs_in=look.signs_in)
    seconds = min(side.preparation.timeout, stage.spec_copy.limit)
    with side.launch(side.shell(line), env=env, cwd=side.cwd, split_stderr=True) as process:
        process.wait(seconds)
    finished = side.with_users_paths(process.result())
    run = CommandRun(finished._replace(output=finished.output + finished.stderr, stderr=""), Results())
    if finished.timed_out:
        return Attempt(steps=(timed_out(say("scenes.what.command", command=line[:80]), seconds, run.tail),))
    head = text_in(headers_file(stage))
    login = next(filter(is_login, re.findall(r"(?im)^location: *(/\S*|http\S+)", head)), "")
    printed = _printed(stage, run, finished, head)._replace(is_excuse=bool(login) or is_apology(finished.output))
    texts = (run.finished.output, "\n".join(printed.lines))
    is_down = bool(printed.crash) or printed.status >= 500
    seen = Seen(texts, printed=printed, is_down=is_down, status=printed.status, login_page=route_of(login))
    if hops := _hops(stage, line, head):
        page = loaded_page(hops[-1].url, printed.status, finished.output)
        is_one_write = hops[0].method != "GET" and only_reads(line.rpartition("curl")[0])
        seen = seen._replace(hops=hops, page=page, is_one_write=is_one_write)
    if look.capture and shot.is_file():
        seen = _with_picture(seen, read_bytes(shot, limit=LARGEST_FILE))
    elif look.capture:
        seen = seen._replace(failure=say("look.failed.no_shot", code=printed.exit_code), has_crashed=True, is_down=True)
    step = StepResult(run=run, output=run.tail, missing_name=printed.lacks_a_name)
    return Attempt(steps=(step,), views={line: seen})


def _hops(stage: Stage, line: str, head: str) -> tuple[Hop, ...]:
    """Return the request that curl made last, and each address to which it was sent on."""
    if not (head and (own := stage.spec_copy.side.app_ports)):
        return ()
    sends, path = last_request(line)
    cookies = tuple(re.findall(r"(?im)^set-cookie: *(.*\S)", head))
    hops = [Hop("POST" if sends else "GET", path or _UNKNOWN_PATH, cookies)]
    origin = rf"^http://(localhost|127\.0\.0\.1):{own.by_name[APP]}(/|$)"
    for answer in re.split(r"(?m)^(?=HTTP/)", head):
        if found := re.match(r"(?is)HTTP/\S+ 3\d\d.*?\nlocation: *(\S+)", answer):
            hops.append(Hop("GET", re.sub(origin, "/", urljoin(hops[-1].url, found[1]))))
    return tuple(hops)


def _printed(stage: Stage, run: CommandRun, finished: Finished, head: str) -> Printed:
    streams = [_without_own_places(strip_escapes(text), stage) for text in (finished.output, finished.stderr)]
    crash = _CRASH.search("\n".join(streams))
    statuses = re.findall(r"(?m)^HTTP/\S+ (\d{3})", head)
    return Printed(
        # Of a stack trace only the error is worth comparing.
        lines=tuple(line for text in streams for line in lines_of(_TRACE.sub("", text))),
        exit_code=finished.exit_code or 0,
        status=int(statuses[-1]) if statuses else 0,
        crash=crash[crash.lastindex or 0] if crash else "",
        lacks_a_name=run.red and (obstacles.is_missing_something(run) or _lacks_new_file(stage, run)),
    )


def _lacks_new_file(stage: Stage, run: CommandRun) -> bool:
    return bool(obstacles.lacking_file(run.finished.output[-20_000:], stage.spec_copy.context.added))


def _without_own_places(text: str, stage: Stage) -> str:
    """Each side has ports and folders of its own, which are no difference."""
    side = stage.spec_copy.side
    places: Sequence[tuple[str, str]] = (
        *(
            (f":{port}", f":${name.upper()}_PORT")
            for name, port in (side.app_ports.by_name if side.app_ports else {}).items()
        ),
        (str(side.copy.temporary), "$TMPDIR"),
        (side.copy.name, "$TRUEPASS_COPY"),
    )
    for own, common in places:
        text = text.replace(own, common)
    return text


def _with_picture(seen: Seen, png: bytes) -> Seen:
    from truepass.pages.contrast.api import sight_of_picture

    try:
        return seen._replace(sight=sight_of_picture(png))
    except InputError as error:
        raise CannotRun(say("look.cannot.bad_shot", error=error), say("look.do.write_shot")) from error
