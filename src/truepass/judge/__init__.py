"""A model as a judge, inside procedures that catch its mistakes. Its failure is never a pass, a fail or a zero.

The entry point is `api.consulting`, which opens a `session.Judge`. The procedures are `grader` (checks in prose),
`rubrics` (scores), `pairs` (which of two is better) and `calibration` (how often it is right). `evidence` prepares what
the judge is shown, `over_http` and `over_cli` reach the model, and `budget` limits what is spent.
"""
