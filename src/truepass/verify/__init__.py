"""Is a pass worth anything? Runs a check on the current files and on the code before the change.

The entry point is `api.run_verify`. It chooses a `base`; `engine` runs a `command/` or the `scenes/` of a spec on both
`sides/`, and `verdict` decides. `inplace` is `truepass run`, which has no base.
"""
