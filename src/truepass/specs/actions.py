"""Reading what a step does: a command, a request, a page or a restart."""

import json
import re
from collections.abc import Collection
from urllib.parse import urlencode

from truepass.core.matchers.page import Click, Fill, Page, Reload
from truepass.specs import keys
from truepass.specs.expects import plain_value
from truepass.specs.fields import Fields
from truepass.specs.problems import brief
from truepass.specs.records import Action, Http, Restart, RunAction
from truepass.specs.tree import Node, Scalar


def read_action(step: Fields, key: str, services: Collection[str]) -> Action:
    if key == "run":
        return RunAction(step.text("run"))
    if key == "restart":
        step.reference(name := step.text("restart"), step.lines["restart"], services, "service")
        return Restart(name)
    if key == "http":
        return _http(step.inner("http", keys.HTTP), services)
    return _page(step.inner("page", keys.PAGE), services)


def _service(fields: Fields, services: Collection[str]) -> str:
    if "service" not in fields and len(services) == 1:
        return next(iter(services))
    if "service" not in fields and fields.is_map:
        fields.refuse(fields.line, "missing_key.service")
    fields.reference(name := fields.text("service"), fields.lines.get("service", 0), services, "service")
    return name


def request_path(fields: Fields, key: str) -> str:
    path = fields.text(key) or "/"
    if re.match(r"\w+://|//", path) or not path.isprintable():
        fields.refuse(fields.lines[key], "wrong_type.address", key=key)
    return path if path.startswith("/") else f"/{path}"


def _http(fields: Fields, services: Collection[str]) -> Http:
    headers = fields.literals("headers")
    for name, value in headers.items():
        if not re.fullmatch(r"[A-Za-z0-9!#$%&'*+.^_`|~-]+", name) or not value.isprintable():
            fields.refuse(fields.lines["headers"], "wrong_type.header", text=brief(name))
    given = [key for key in ("json", "form", "body") if key in fields]
    if len(given) > 1:
        fields.refuse(fields.lines[given[1]], "conflict.keys", first=given[0], second=given[1])
    body, content_type = None, ""
    if "json" in fields:
        body, content_type = json.dumps(plain_value(fields.nodes["json"]), ensure_ascii=False), "application/json"
    elif "form" in fields:
        body, content_type = urlencode(fields.literals("form")), "application/x-www-form-urlencoded"
    elif "body" in fields:
        body = fields.literal("body")
    if content_type and "content-type" not in map(str.lower, headers):
        headers["Content-Type"] = content_type
    method = fields.text("method").upper() or ("POST" if given else "GET")
    if method not in keys.METHODS:
        fields.refuse(fields.lines["method"], "wrong_type.choice", key="method", choices=", ".join(keys.METHODS))
    path = request_path(fields, "path")
    return Http(_service(fields, services), method, path, headers, None if body is None else body.encode())


def _page(fields: Fields, services: Collection[str]) -> Page:
    written = fields.nodes.get("path")
    if "service" not in fields and isinstance(written, Scalar) and re.fullmatch(r"[^/:][^:]*\.html?", written.text):
        service, path = "", fields.path(written.text, written.line)
    else:
        service, path = _service(fields, services), request_path(fields, "path")
    viewport = None
    if text := fields.text("viewport"):
        if size := re.fullmatch(r"([1-9][0-9]{1,3}) ?[xX×] ?([1-9][0-9]{1,3})", text):
            viewport = (int(size[1]), int(size[2]))
        else:
            fields.refuse(fields.lines["viewport"], "wrong_type.viewport", text=brief(text))
    acts = (_act(fields, node) for node in fields.items("do"))
    return Page(service, path, viewport, fields.texts("ignore"), tuple(act for act in acts if act is not None))


def _act(page: Fields, node: Node) -> Fill | Click | Reload | None:
    if isinstance(node, Scalar):
        if node.text == "reload":
            return Reload()
    else:
        fields = Fields(node, "do", keys.PAGE_ACT, page.problems)
        if fields.nodes.keys() == {"click"}:
            return Click(fields.text("click"))
        if fields.nodes.keys() == {"fill", "with"}:
            return Fill(fields.text("fill"), fields.literal("with"))
    page.refuse(node.line, "wrong_type.act")
    return None
