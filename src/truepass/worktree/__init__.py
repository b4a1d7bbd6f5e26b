"""The user's files as content: fingerprints, snapshots and disposable copies. Their files and `.git` are only read."""
