"""The variables through which each runner is reached, in a module for each.

A module's `variables(request, env)` returns what to add to the environment, and writes what that points at into the
request's scratch folder.

Runners are probed through the environment because a command may hide its runner behind any wrapper, so that it cannot
be rewritten.
"""
