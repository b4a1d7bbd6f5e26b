"""What truepass knows of curl, with which most commands talk to the app."""

import re
from pathlib import Path

from truepass.verify.scenes.stage import Stage

_SENDS_DATA = r"\s(-\w*[XdFT]|--(request|data|form|json|upload))"
_HARMLESS = r"(curl|jq|grep|head|tail|cat|echo|sort|wc|test|\[|python3? -m json\.tool)\b"


def only_reads(line: str) -> bool:
    """Whether a shell line plainly does no more than fetch and filter."""
    parts = filter(None, map(str.strip, re.split(r"\|\|?|&&|[;\n]", re.sub(r"'[^']*'|\"[^\"`(]*\"", "x", line))))
    return all(re.match(_HARMLESS, part) for part in parts) and not re.search(rf"curl[^|]*{_SENDS_DATA}|>", line)


def last_request(line: str) -> tuple[bool, str]:
    """Return whether a line's last curl sends data, and the path that it asks for, if it is spelt out."""
    call = "curl" + line.rpartition("curl")[2]
    sends = bool(re.search(_SENDS_DATA, call)) and not re.search(r"\s(-G|--get|(-\w*X|--request)\W*GET)\b", call)
    paths = re.findall(r"""(?:\$\{?(?:APP|\w+_URL|\w*PORT)\b\}?|:\d{2,5})["']?(/[^\s"';|)]*|(?![^\s"';|)]))""", call)
    return sends, (paths[-1] or "/") if paths else ""


def for_curl(stage: Stage, line: str, *, signs_in: bool = True) -> dict[str, str]:
    """Return the variables by which curl sends the login's cookies, and leaves its last answer's head in a file."""
    if "curl" not in line or not stage.spec_copy.side.app_ports:
        return {}
    folder = headers_file(stage).parent
    folder.mkdir(exist_ok=True)
    storage = stage.signed_in() if signs_in else None
    rows = (
        "\t".join((each["domain"], "FALSE", each["path"], "FALSE", "0", each["name"], each["value"])) + "\n"
        for each in (storage["cookies"] if storage else ())
    )
    (folder / "cookies").write_text("".join(rows), encoding="utf-8")
    headers_file(stage).write_bytes(b"")
    settings = f'silent\nshow-error\ncookie = "{folder}/cookies"\ndump-header = "{headers_file(stage)}"\n'
    (folder / ".curlrc").write_text(settings, encoding="utf-8", errors="surrogateescape")
    return {"CURL_HOME": str(folder)}


def headers_file(stage: Stage) -> Path:
    return stage.spec_copy.side.copy.folder / "curl" / "headers"
