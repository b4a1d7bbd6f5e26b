"""Running a suite with a skill and without it, and deciding whether the skill helps.

The entry point is `api.evaluate_skill`. Its stages are `planning`, `execution`, `grading` and `analysis`, and `report`
shows the result. `storage` writes and reads an iteration: the folder that holds the runs of one evaluation.

An arm is one side of the experiment. The subject is the arm under test, and the baseline is what it must beat.
"""
