"""Specs: the format, the lint that they must pass before anything runs, drafts and approvals."""

FOLDER = ".truepass/specs"
"""Where specs live by default, relative to the repository root."""

APPROVALS = ".truepass/approvals"

ENDINGS = (".yaml", ".yml")
PLAN_ENDINGS = (".md", ".markdown", ".feature")
BY_PRODUCTS = ("._", ".#")
"""How the names start of what macOS and Emacs leave beside a file."""

LARGEST = 512 * 2**10
"""The bytes of a spec or a plan."""
