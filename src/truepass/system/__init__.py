"""The operating system: processes and their confinement, parallel jobs, and reading and writing files.

`process.supervised.run` runs a user's command, `confinement.sandbox.Sandbox` confines it, `jobs.run_jobs` runs many
things at once, and `saving.replace_file` writes a file whole or not at all.
"""
