"""Running an agent many times: where, within which budget, and in a workspace that can be resumed.

The entry point is `execute.running`, whose `Runner` makes one run; `execute.each_done` makes many at once. `sites` and
`cluster` decide where a run takes place, and `workspaces`, `stored` and `traces` keep it on disk.
"""
