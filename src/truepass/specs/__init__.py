"""Specs: YAML files of scenes that `verify` runs. Start at `api.lint_specs`, or at `loading.load` for a run.

| Job | Modules |
|---|---|
| The format, from YAML nodes to records | `reader`, `actions`, `expects`, `fields`, `keys`, `records` |
| Lint: could each scene fail? | `lint`, `falsifiability`, `commandlines`, `advice`, `problems`, `report` |
| Approvals | `approving`, `approvals`, `pins`, `approval_report` |
| Finding specs, and those of the current work | `places`, `active` |
| Markdown plans and drafts | `plans/` |
"""

FOLDER = ".truepass/specs"
"""Where specs live by default, relative to the repository root."""

APPROVALS = ".truepass/approvals"

ENDINGS = (".yaml", ".yml")
PLAN_ENDINGS = (".md", ".markdown", ".feature")
BY_PRODUCTS = ("._", ".#")
"""The prefixes of the files that macOS and Emacs leave beside a real one."""

LARGEST = 512 * 2**10
"""The most bytes that a spec or a plan may have."""
