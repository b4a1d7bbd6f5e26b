"""Comparing two captured screens. Pure: nothing here needs a browser."""
