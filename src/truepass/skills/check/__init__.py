"""`skill check`: every skill of a repository, with one plan, one budget and one verdict.

Start at `api.check_skills`. `discovery` finds the skills, `branch` what differs from the base, and `changes` what that
means for each skill. `linting` and `planning` cost nothing, and `findings` rules on what was run.
"""
