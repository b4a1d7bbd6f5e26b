"""The automatic control: an agent's passing tests, run by the gate itself on the files as they were at the prompt.

The hook calls `events`. That starts `worker`, which asks `due` what is worth running, has `answers` run it with
`verify`, and stores the answer in the ledger. `commands` says which commands may be replayed at all.

There is no queue: the ledger's commands say what is due, and a lock says whether a worker runs, so a repository has one
control at a time. An answer counts only on the files that it ran on, and an objection only until the next request. An
issue counts only the checks that were run for it.
"""
