"""Putting the gate into the agents' settings, taking it out, and checking that it works.

The entry points are `install.install`, `install.uninstall` and `doctor.examine`.
"""
