"""Tests that the change rewrote, skipped or deleted. If the old version fails on the new code, a person decides."""
