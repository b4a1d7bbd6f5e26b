"""Every Ruby process loads `inject/ruby/probe.rb`, which finds RSpec or Minitest in it."""

import shutil
from collections.abc import Mapping

from truepass.testruns.variables.request import INJECT, ProbeRequest


def variables(request: ProbeRequest, env: Mapping[str, str]) -> dict[str, str]:
    # RUBYOPT has no quoting, and truepass may be installed under a path with a space.
    link = request.scratch / "truepass_probe.rb"
    if not shutil.which("ruby", path=env.get("PATH")) or len(str(link).split()) > 1:
        return {}
    link.unlink(missing_ok=True)
    link.symlink_to(INJECT / "ruby" / "probe.rb")
    _write_in_lines(request)
    return {"RUBYOPT": f"{env.get('RUBYOPT', '')} -r{link}".strip()}


def _write_in_lines(request: ProbeRequest) -> None:
    """Loading Ruby's JSON would mend code that forgot to, and may fix the gem's version before Bundler does."""
    lines = [str(request.root), request.stopping]
    for case in request.only:
        lines += [case.file or "", case.id]
    (request.scratch / "request.txt").write_text("".join(f"{line}\n" for line in lines), "utf-8", "surrogateescape")
