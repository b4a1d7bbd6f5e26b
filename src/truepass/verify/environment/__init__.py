"""What a check needs around the code: packages and builds. `api` has the two entry points.

Before the runs, `builds` finds the builds that the check evidently uses. After them, `missing` looks for what a copy
lacks, `bumps` for packages that the sides should not have shared, and `stale_builds` for a build that they shared.
"""
