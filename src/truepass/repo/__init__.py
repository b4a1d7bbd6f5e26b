"""The user's repository: its settings, git, snapshots, disposable copies and what each file is for.

The entry point is `project.open_project`. The user's files and their `.git` are only read.
"""
