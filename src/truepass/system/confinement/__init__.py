"""Keeping a command from the user's files and servers, and knowing when it was refused something.

`rules` says what is allowed. `sandbox.Sandbox` has the operating system enforce it, by the best method that
`probe.available` found to work. `seccomp`, `landlock` and `seatbelt` are the systems' own interfaces. With seccomp,
`watcher` rules on each call as it happens; with the others, `complaints` finds refusals in the output afterwards.

seccomp's notifications are used and not namespaces, which most containers and a default Ubuntu forbid. Landlock alone
cannot say that it refused something, protect a file's mode, or tell two hosts apart. The watcher also learns which
files a run wrote, which spares a walk of the copy after each.
"""
