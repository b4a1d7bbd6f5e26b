"""Keeping a command from the user's files and servers, and knowing when it was refused something.

`rules` says what is allowed. `sandbox` has the operating system enforce it, in the best way that `probe` found to hold.
"""
