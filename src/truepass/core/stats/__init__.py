"""Statistics for the small samples that tests, agents and judges give. SciPy is the reference in the tests.

`counts` has exact tests, `intervals.proportion` gives a share with its interval, and `lift.lift` compares two arms.
`designs` says how long to run them.
"""
