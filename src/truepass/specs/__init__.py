"""Specs: the format, the lint that they must pass before anything runs, drafts and approvals."""

FOLDER = ".truepass/specs"
"""Where specs live by default, relative to the repository root."""

APPROVALS = ".truepass/approvals"

ENDINGS = (".yaml", ".yml")
