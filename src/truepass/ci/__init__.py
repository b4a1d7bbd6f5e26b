"""Verifying a pull request by the rules of its base branch, since its own files cannot be trusted to set them.

The entry point is `api.verify_proposal`.
"""
