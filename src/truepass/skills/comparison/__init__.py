"""A judge's blind comparison of two arms or two iterations. The entry point is `api.compare_runs`."""
