"""Whether a skill fires when it should, and only then."""
