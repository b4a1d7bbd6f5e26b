"""Disposable copies of the project, with the user's dependencies and no way back to the user's files."""
