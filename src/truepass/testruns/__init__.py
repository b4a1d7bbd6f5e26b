"""Reading test runners: which tests ran, and how each ended.

`summary.read_summary` reads the closing count from any output. `probe.Probe` also learns each test's outcome, for a
command that truepass runs itself.

To add a runner:

1. Add its closing lines to `runners.RUNNERS`. That is enough for its counts to be believed.
2. Add its program to `Purpose.TEST` in `shell.catalogue`, so that a run is known for a test even without output.
3. If it reports single tests neither as TAP nor as JUnit XML, add a reader to `formats` and call it in `read_printed`.
4. If it must be asked for them, or can be narrowed, add a module to `variables` and its code to `inject`.
"""
