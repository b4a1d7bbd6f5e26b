"""Settling what an evaluation will run before anything is spent. The entry point is `planner.make_plan`."""
