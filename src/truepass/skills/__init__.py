"""Whether a skill fires when it should, and whether it helps."""
