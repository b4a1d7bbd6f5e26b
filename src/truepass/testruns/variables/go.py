"""`go test` takes its flags from GOFLAGS."""

import re
from collections.abc import Mapping

from truepass.repo.reading import text_in
from truepass.testruns.variables.request import ProbeRequest, within_limits


def variables(request: ProbeRequest, env: Mapping[str, str]) -> dict[str, str]:
    # With `test.` in front, flags reach `go test` alone. Without a count, Go would replay an earlier pass.
    flags = [*own_go_flags(env), "-test.v=true", "-test.count=1"]
    wanted = (case for case in request.only if (case.file or "").endswith("_test.go"))
    if names := within_limits({case.id.partition("::")[2].partition("/")[0] for case in wanted}):
        flags.append(f"-test.run=^({'|'.join(names)})$")
    if request.fail_fast:
        flags.append("-test.failfast=true")
    return {"GOFLAGS": " ".join(flags)}


def own_go_flags(env: Mapping[str, str]) -> list[str]:
    """Return the user's own flags. Setting GOFLAGS hides those that `go env -w` stored, so they are repeated."""
    if env.get("GOFLAGS"):
        return [env["GOFLAGS"]]
    home = env.get("HOME", "")
    folders = (env.get("XDG_CONFIG_HOME") or f"{home}/.config", f"{home}/Library/Application Support")
    for file in [env["GOENV"]] if env.get("GOENV") else [f"{folder}/go/env" for folder in folders]:
        if stored := text_in(file):
            return re.findall(r"(?m)^GOFLAGS=(.+)", stored)
    return []
