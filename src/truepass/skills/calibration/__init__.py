"""Measuring a judge against a file of labels. The entry point is `api.calibrate_judge`.

The figures are computed in `judge.calibration`. This folder is under `skills` because a label may name a stored run.
"""
